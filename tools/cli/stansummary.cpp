#include "tools/cli/stansummary.hpp"

#include <getopt.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <map>
#include <numeric>
#include <stdexcept>

#include "stan_math_like/cmdstan/arguments.hpp"
#include "stan_math_like/cmdstan/jobs.hpp"
#include "stan_math_like/draws/csv_writer.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/cli/fit.hpp"
#include "tools/cli/summary.hpp"
#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr std::string_view stansummary_usage =
    "Usage: stansummary [FLAGS] FILE.csv...\n"
    "  -p, --percentiles=5,50,95    the quantiles to give\n"
    "  -s, --sig_figs=2             significant digits; the CSV file has 6 by default\n"
    "  -i, --include_param=NAME     list only this variable; may be repeated\n"
    "  -c, --csv_filename=FILE      also write the table to a new file\n";

struct stansummary_request {
  std::vector<std::string> files;
  std::vector<std::string> variables;
  std::vector<double> percentiles{5, 50, 95};
  int digits = 0;
  std::string csv_path;
  bool wants_help = false;
};

double number_within(std::string_view flag, std::string_view text, double least, double most) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  const double value = parse_number(text).value_or(NAN);
  if (value >= least && value <= most) return value;
  throw std::invalid_argument(concat(flag, " has '", text, "', but takes numbers from ", least, " to ", most));
}

stansummary_request read_stansummary_flags(std::vector<std::string> words) {
  static constexpr std::array<option, 6> flags{{{"percentiles", required_argument, nullptr, 'p'},
                                                {"sig_figs", required_argument, nullptr, 's'},
                                                {"include_param", required_argument, nullptr, 'i'},
                                                {"csv_filename", required_argument, nullptr, 'c'},
                                                {"help", no_argument, nullptr, 'h'}}};
  words.insert(words.begin(), "stansummary");
  std::vector<char*> pointers(words.size());
  std::transform(words.begin(), words.end(), pointers.begin(), [](std::string& word) { return word.data(); });
  stansummary_request request;
  const int count = static_cast<int>(pointers.size());
  for (int flag = 0; (flag = ::getopt_long(count, pointers.data(), ":p:s:i:c:h", flags.data(), nullptr)) != -1;) {
    if (flag == 'p') {
      request.percentiles.clear();
      for (const std::string_view item : compiler::split(optarg, ',')) {
        request.percentiles.push_back(number_within("--percentiles", item, 0, 100));
      }
    } else if (flag == 's') {
      request.digits = static_cast<int>(number_within("--sig_figs", optarg, 1, 18));
    } else if (flag == 'i') {
      request.variables.emplace_back(optarg);
    } else if (flag == 'c') {
      request.csv_path = optarg;
    } else if (flag == 'h') {
      request.wants_help = true;
    } else {
      const std::string name =
          flag == '?' && optopt != 0 ? concat('-', static_cast<char>(optopt)) : pointers[optind - 1];
      throw std::invalid_argument(
          concat("the stansummary flag ", name, flag == ':' ? " needs a value" : " is not supported by stanfuse"));
    }
  }
  request.files.assign(pointers.begin() + optind, pointers.end());
  return request;
}

double median_of(std::vector<double>& values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 == 1 ? *middle : std::midpoint(*std::max_element(values.begin(), middle), *middle);
}

/// Scaled to equal the standard deviation of a normal distribution.
double median_deviation(std::vector<double> draws) {
  if (std::any_of(draws.begin(), draws.end(), [](double draw) { return std::isnan(draw); })) return NAN;
  const double centre = median_of(draws);
  if (std::isinf(centre)) return NAN;
  for (double& draw : draws) draw = std::fabs(draw - centre);
  return 1.4826 * median_of(draws);
}

/// A file has the first index of a variable running fastest, and the table has the last.
void sort_by_indices(std::vector<std::size_t>& columns, const std::vector<std::string>& names) {
  std::map<std::string, int> variables;
  std::vector<std::vector<int>> keys(names.size());
  for (const std::size_t column : columns) {
    std::string name = names[column];
    std::replace(name.begin(), name.end(), ':', '.');
    const int place = variables.emplace(name.substr(0, name.find('.')), variables.size()).first->second;
    keys[column].push_back(place);
    for (const std::string_view index : compiler::split(name, '.')) {
      keys[column].push_back(static_cast<int>(parse_number(index).value_or(0)));
    }
  }
  std::stable_sort(columns.begin(), columns.end(), [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
}

struct figure_table {
  std::vector<std::string> heading;
  std::vector<std::pair<std::string, std::vector<double>>> rows;
};

figure_table tabulate(const fit& run, const stansummary_request& request) {
  const std::vector<std::string>& names = run.chains.front().names;
  std::vector<std::size_t> columns(names.size());
  std::iota(columns.begin(), columns.end(), 0);
  if (!request.variables.empty()) columns = chosen_columns(names, request.variables);
  sort_by_indices(columns, names);

  figure_table table{{"name", "Mean", "MCSE", "StdDev", "MAD"}, {}};
  std::vector<double> probabilities;
  for (const double percentile : request.percentiles) {
    table.heading.push_back(concat(percentile, '%'));
    probabilities.push_back(percentile / 100);
  }
  table.heading.insert(table.heading.end(), {"ESS_bulk", "ESS_tail", "ESS_bulk/s", "R_hat"});
  double seconds = 0;
  for (const chain_draws& chain : run.chains) seconds += chain.sampling_seconds;

  const summariser summarise(run.chains.size(), run.length, probabilities);
  table.rows.resize(columns.size());
  run_jobs(columns.size(), thread_limit(), [&](std::size_t i, const auto& /*failed*/) {
    std::vector<double> draws;
    for (const chain_draws& chain : run.chains) {
      std::copy_n(chain.columns[columns[i]].begin(), run.length, std::back_inserter(draws));
    }
    const variable_summary found = summarise(draws);
    std::vector figures{found.mean, found.mean_error, found.sd, median_deviation(std::move(draws))};
    figures.insert(figures.end(), found.quantiles.begin(), found.quantiles.end());
    figures.insert(figures.end(),
                   {found.bulk_ess, found.tail_ess, seconds > 0 ? found.bulk_ess / seconds : NAN, found.r_hat});
    table.rows[i] = {stan_spelling(names[columns[i]]), std::move(figures)};
  });
  return table;
}

std::string table_as_csv(const figure_table& table, int digits) {
  std::string text = compiler::join(table.heading, ",") + '\n';
  for (const auto& [name, figures] : table.rows) {
    text += csv_field(name);
    for (const double figure : figures) text += concat(',', number_text(figure, digits));
    text += '\n';
  }
  return text;
}

std::vector<std::vector<std::string>> table_for_reading(const figure_table& table, int digits) {
  std::vector<std::vector<std::string>> lines{table.heading};
  for (const auto& [name, figures] : table.rows) {
    std::vector<std::string>& cells = lines.emplace_back(1, name);
    for (const double figure : figures) {
      const bool is_long = std::fabs(figure) >= std::pow(10, digits - 1) && std::fabs(figure) < 1e9;
      cells.push_back(is_long ? fixed_text(figure, 0) : number_text(figure, digits));
    }
    // Two digits could not tell a good R-hat from a bad one.
    cells.back() = fixed_text(figures.back(), std::max(3, digits - 1));
  }
  return lines;
}

}  // namespace

void run_stansummary(const std::vector<std::string>& words) {
  const stansummary_request request = read_stansummary_flags(words);
  if (request.wants_help) {
    std::cout << stansummary_usage;
    return;
  }
  if (request.files.empty()) throw std::invalid_argument("stansummary needs Stan CSV files; see --help");
  if (std::error_code missing; std::filesystem::file_size(request.csv_path, missing) > 0 && !missing) {
    throw std::invalid_argument(concat("--csv_filename names '", request.csv_path, "', which exists already"));
  }
  const fit run = read_fit(request.files);
  const figure_table table = tabulate(run, request);
  std::cout << "Chains: " << run.chains.size() << ". Draws of each: " << run.length << ".\n\n";
  print_aligned(table_for_reading(table, request.digits > 0 ? request.digits : 2), std::cout);
  if (request.csv_path.empty()) return;
  write_text_file(request.csv_path, table_as_csv(table, request.digits > 0 ? request.digits : 6));
}

void run_diagnose(const std::vector<std::string>& words) {
  if (words.empty()) throw std::invalid_argument("diagnose needs Stan CSV files");
  for (const std::string& word : words) {
    if (word.starts_with('-')) throw std::invalid_argument(concat("diagnose takes only files, not the flag ", word));
  }
  bool troubled = false;
  for (const std::string& paragraph : advise(summarise_fit(words, {}))) {
    std::cout << paragraph << "\n\n";
    troubled |= !paragraph.starts_with("No ") && !paragraph.starts_with("The warm-up chose ");
  }
  // Scripts look for CmdStan's closing words.
  std::cout << (troubled ? "Processing complete.\n" : "Processing complete, no problems detected.\n");
}

}  // namespace stan_math_like::detail::cli
