#include "stan_math_like/draws/draw_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <set>
#include <stdexcept>

#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::string_view without_padding(std::string_view text) {
  constexpr std::string_view padding = " \t\r\"";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(padding)));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

void split_fields(std::string_view line, std::size_t most, std::vector<std::string_view>& fields) {
  fields.clear();
  for (std::size_t start = 0; start <= line.size() && (most == 0 || fields.size() < most);) {
    const std::size_t end = std::min(line.find(',', start), line.size());
    fields.push_back(line.substr(start, end - start));
    start = end + 1;
  }
}

void read_comment(std::string_view text, chain_draws& chain) {
  if (text.ends_with("seconds (Total)") || text.ends_with("seconds (Generated Quantities)")) chain.finished = true;
  if (const std::size_t unit = text.find("seconds (Sampling)"); unit != std::string_view::npos) {
    chain.sampling_seconds = parse_number(without_padding(text.substr(0, unit))).value_or(0);
  }
  const std::size_t equals = text.find('=');
  if (!chain.names.empty() || equals == std::string_view::npos) return;
  const std::string_view value = text.substr(equals + 1);
  chain.settings[std::string(without_padding(text.substr(0, equals)))] =
      without_padding(value.substr(0, value.find("(Default)")));
}

double saved_warmup_rows(chain_draws& chain) {
  const bool saved = chain.settings["save_warmup"] == "true" || chain.settings["save_warmup"] == "1";
  if (!saved || chain.settings["algorithm"] == "fixed_param") return 0;
  return std::ceil(chain.number("num_warmup", 0) / std::max(1.0, chain.number("thin", 1)));
}

/// Returns what is wrong with the row, or nothing.
std::string read_row(const std::vector<std::string_view>& fields, const std::vector<std::size_t>& columns,
                     chain_draws& chain) {
  if (fields.size() != chain.names.size()) {
    return concat("the row has ", fields.size(), " fields, but the header has ", chain.names.size());
  }
  for (const std::size_t i : columns) {
    auto value = parse_number(fields[i]);
    if (!value) value = parse_number(without_padding(fields[i]));
    if (!value) return concat(chain.names[i], " is '", fields[i].substr(0, 40), "', which is not a number");
    chain.columns[i].push_back(*value);
  }
  return "";
}

/// Draws have `lp__`, except those of `laplace` and `generate_quantities`.
bool holds_draws(const chain_draws& chain) {
  const auto method = chain.settings.find("method");
  if (method != chain.settings.end() && method->second == "generate_quantities") return !chain.names.empty();
  return std::ranges::any_of(chain.names, [](const auto& name) { return name == "lp__" || name == "log_p__"; });
}

/// With `wanted`, reads every row of those columns; without, all columns after the warm-up.
chain_draws read_table(const std::string& path, const std::set<std::string_view>* wanted, std::size_t most_columns) {
  std::ifstream file(path, std::ios::binary);
  chain_draws chain;
  std::vector<std::string_view> fields;
  std::vector<std::size_t> columns;
  double warmup_left = 0;
  std::size_t line_number = 0;
  for (std::string text; std::getline(file, text);) {
    std::string_view line = text;
    if (++line_number == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    line = without_padding(line);
    if (line.starts_with('#')) read_comment(line.substr(1), chain);
    if (line.empty() || line.starts_with('#') || file.eof()) continue;
    split_fields(line, most_columns, fields);
    if (chain.names.empty()) {
      for (const std::string_view name : fields) chain.names.emplace_back(without_padding(name));
      chain.columns.resize(fields.size());
      chain.unread_columns = std::count(line.begin(), line.end(), ',') + 1 - fields.size();
      for (std::size_t i = 0; i < fields.size(); ++i) {
        if (i == 0 || wanted == nullptr || wanted->contains(chain.names[i])) columns.push_back(i);
      }
      if (wanted != nullptr) continue;
      warmup_left = saved_warmup_rows(chain);
      if (!holds_draws(chain)) break;
    } else if (warmup_left > 0) {
      --warmup_left;
    } else if (const std::string fault = read_row(fields, columns, chain); !fault.empty()) {
      throw std::invalid_argument(concat('\'', path, "', line ", line_number, ": ", fault));
    }
  }
  if (!file.is_open() || file.bad())
    throw std::invalid_argument(concat("cannot read '", path, "': ", std::strerror(errno)));
  return chain;
}

}  // namespace

double chain_draws::number(std::string_view key, double fallback) const {
  const auto found = settings.find(key);
  return found == settings.end() ? fallback : parse_number(found->second).value_or(fallback);
}

chain_draws read_draws(const std::string& path, std::size_t most_columns) {
  chain_draws chain = read_table(path, nullptr, most_columns);
  if (holds_draws(chain)) return chain;
  throw std::invalid_argument(
      concat('\'', path, "' is not a Stan CSV file: it has no header with lp__ between commas"));
}

bool is_finished_chain(const std::string& path) {
  constexpr std::string_view ending = " seconds (Total)\n# \n";
  std::string found(ending.size(), ' ');
  std::ifstream(path, std::ios::binary).seekg(-std::ssize(found), std::ios::end).read(found.data(), std::ssize(found));
  return found == ending;
}

chain_draws read_columns(const std::string& path, const std::vector<std::string>& wanted) {
  const std::set<std::string_view> names(wanted.begin(), wanted.end());
  return read_table(path, &names, 0);
}

}  // namespace stan_math_like::detail
