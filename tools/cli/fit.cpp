#include "tools/cli/fit.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "stan_math_like/cmdstan/jobs.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {

std::vector<std::string> chain_files_in(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (!std::filesystem::is_directory(path)) {
      files.push_back(path);
      continue;
    }
    const std::size_t before = files.size();
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      if (is_table_name(entry.path().native()) && entry.path().stem() != "profile") files.push_back(entry.path());
    }
    if (files.size() == before)
      throw std::invalid_argument(concat("the folder '", path, "' holds no CSV file and no Arrow file"));
    // So chain_2 comes before chain_10.
    std::sort(files.begin() + before, files.end(), [](const std::string& a, const std::string& b) {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    });
  }
  return files;
}

std::string stan_spelling(std::string_view column) {
  if (const std::size_t colon = column.find(':'); colon != std::string_view::npos) {
    return concat(stan_spelling(column.substr(0, colon)), '.', stan_spelling(column.substr(colon + 1)));
  }
  std::string name(column);
  const std::size_t dot = name.find('.');
  if (dot == std::string::npos) return name;
  std::replace(name.begin(), name.end(), '.', ',');
  name[dot] = '[';
  return name + ']';
}

std::string listed_in_words(std::vector<std::string> parts) {
  constexpr std::size_t most = 6;
  if (parts.size() > most) {
    parts[most - 1] = concat(parts.size() - most + 1, " more");
    parts.resize(most);
  }
  std::string text;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    text += concat(k == 0 ? "" : k + 1 < parts.size() ? ", " : " and ", parts[k]);
  }
  return text;
}

std::span<const double> sampler_column(const chain_draws& chain, std::string_view name) {
  const auto found = std::find(chain.names.begin(), chain.names.end(), name);
  if (found == chain.names.end()) return {};
  return chain.columns[found - chain.names.begin()];
}

std::vector<std::size_t> chosen_columns(const std::vector<std::string>& names,
                                        const std::vector<std::string>& variables) {
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < names.size() && variables.empty(); ++i) {
    if (names[i] == "lp__" || !names[i].ends_with("__")) columns.push_back(i);
  }
  for (const std::string& variable : variables) {
    const std::size_t before = columns.size();
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (variable_of(names[i]) == variable || stan_spelling(names[i]) == variable) columns.push_back(i);
    }
    if (columns.size() == before) throw std::invalid_argument(concat("the draws have no variable '", variable, '\''));
  }
  return columns;
}

fit read_fit(const std::vector<std::string>& paths, std::size_t most_columns,
             const std::vector<std::string>& variables) {
  fit run;
  const std::vector<std::string>& files = run.files = chain_files_in(paths);
  run.chains.resize(files.size());
  run_jobs(files.size(), thread_limit(), [&](std::size_t i, const auto& /*failed*/) {
    run.chains[i] = read_draws(files[i], most_columns, variables);
  });

  const std::vector<std::string>& names = run.chains.front().names;
  run.length = run.chains.front().draw_count();
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (run.chains[i].names != names) {
      throw std::invalid_argument(concat('\'', files[i], "' and '", files[0], "' have different columns"));
    }
    if (run.chains[i].draw_count() == 0)
      throw std::invalid_argument(concat('\'', files[i], "' holds no draws after the warm-up"));
    run.length = std::min(run.length, run.chains[i].draw_count());
  }
  return run;
}

fit summarise_fit(const std::vector<std::string>& paths, const std::vector<std::string>& variables,
                  std::size_t most_columns) {
  fit run = read_fit(paths, most_columns, variables);
  const std::vector<std::string>& names = run.chains.front().names;
  const std::vector<std::size_t> columns = chosen_columns(names, variables);
  const summariser summarise(run.chains.size(), run.length,
                             {summary_probabilities.begin(), summary_probabilities.end()});
  run.rows.resize(columns.size());
  run_jobs(columns.size(), thread_limit(), [&](std::size_t i, const auto& /*failed*/) {
    std::vector<double> draws;
    draws.reserve(run.chains.size() * run.length);
    for (const chain_draws& chain : run.chains) {
      const std::vector<double>& column = chain.columns[columns[i]];
      draws.insert(draws.end(), column.begin(), column.begin() + run.length);
    }
    run.rows[i] = {stan_spelling(names[columns[i]]), summarise(draws)};
  });
  return run;
}

}  // namespace stan_math_like::detail::cli
