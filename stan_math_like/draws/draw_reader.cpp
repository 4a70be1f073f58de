#include "stan_math_like/draws/draw_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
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

std::vector<std::string> names_in(std::string_view line, std::size_t most) {
  std::vector<std::string> names;
  for (std::size_t start = 0; start <= line.size() && (most == 0 || names.size() < most);) {
    const std::size_t end = std::min(line.find(',', start), line.size());
    names.emplace_back(without_padding(line.substr(start, end - start)));
    start = end + 1;
  }
  return names;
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

/// Returns what is wrong with the row, or nothing. Nine bytes after `line` are there to read, and begin with no figure.
std::string read_row(std::string_view line, bool has_more, const std::vector<char>& is_wanted, chain_draws& chain) {
  const auto miscount = [&] {
    return concat("the row has ", std::ranges::count(line, ',') + 1, " fields, but the header has ",
                  chain.names.size());
  };
  const char* next = line.data();
  const char* const end = next + line.size();
  for (std::size_t i = 0; i < is_wanted.size(); ++i, ++next) {
    if (next > end) return miscount();
    const char* const first = next;
    double value = 0;
    next = is_wanted[i] != 0 ? read_plain_number(first, value) : nullptr;
    if (next == nullptr || (next != end && *next != ',')) {
      next = std::find(first, end, ',');
      if (is_wanted[i] == 0) continue;
      const std::string_view field(first, next);
      const std::optional<double> parsed = parse_number(without_padding(field));
      if (!parsed && !has_more && std::ranges::count(line, ',') + 1 != std::ssize(is_wanted)) return miscount();
      if (!parsed) return concat(chain.names[i], " is '", field.substr(0, 40), "', which is not a number");
      value = *parsed;
    }
    chain.columns[i].push_back(value);
  }
  return next > end || has_more ? "" : miscount();
}

/// Room for the rows that a file of such lines has, so that thousands of columns need not grow by turns.
void reserve_rows(const std::string& path, std::size_t line_length, const std::vector<char>& is_wanted,
                  chain_draws& chain) {
  std::error_code error;
  const std::size_t bytes = std::filesystem::file_size(path, error);
  const double announced = std::ceil(chain.number("num_samples", 0) / std::max(1.0, chain.number("thin", 1)));
  if (error || !(announced > 0)) return;
  const auto rows = static_cast<std::size_t>(std::min(announced, 2.0 * bytes / line_length));
  for (std::size_t i = 0; i < is_wanted.size(); ++i) chain.columns[i].reserve(is_wanted[i] != 0 ? rows : 0);
}

/// Draws have `lp__`, except those of `laplace` and `generate_quantities`.
bool holds_draws(const chain_draws& chain) {
  const auto method = chain.settings.find("method");
  if (method != chain.settings.end() && method->second == "generate_quantities") return !chain.names.empty();
  return std::ranges::any_of(chain.names, [](const auto& name) { return name == "lp__" || name == "log_p__"; });
}

/// Without `wanted`, reads all columns; without `rows`, stops at the header.
chain_draws read_table(const std::string& path, const std::set<std::string_view>* wanted, std::size_t most_columns,
                       std::optional<draw_rows> rows) {
  std::vector<char> buffer(std::size_t{1} << 16);
  std::ifstream file;
  file.rdbuf()->pubsetbuf(buffer.data(), std::ssize(buffer));
  file.open(path, std::ios::binary);
  chain_draws chain;
  std::vector<char> is_wanted;
  double warmup_left = 0;
  std::size_t line_number = 0;
  for (std::string text; std::getline(file, text);) {
    constexpr std::size_t padding = 9;
    text.append(padding, '\0');
    std::string_view line(text.data(), text.size() - padding);
    if (++line_number == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    line = without_padding(line);
    if (line.starts_with('#')) read_comment(line.substr(1), chain);
    if (line.empty() || line.starts_with('#') || file.eof()) continue;
    if (chain.names.empty()) {
      chain.names = names_in(line, most_columns);
      chain.columns.resize(chain.names.size());
      chain.unread_columns = std::count(line.begin(), line.end(), ',') + 1 - chain.names.size();
      for (const std::string& name : chain.names) {
        is_wanted.push_back(is_wanted.empty() || wanted == nullptr || wanted->contains(name) ? 1 : 0);
      }
      if (rows == draw_rows::after_warm_up) warmup_left = saved_warmup_rows(chain);
      if (!rows || (wanted == nullptr && !holds_draws(chain))) break;
    } else if (warmup_left > 0) {
      --warmup_left;
    } else {
      if (chain.draw_count() == 0) reserve_rows(path, line.size(), is_wanted, chain);
      const std::string fault = read_row(line, chain.unread_columns > 0, is_wanted, chain);
      if (!fault.empty()) throw std::invalid_argument(concat('\'', path, "', line ", line_number, ": ", fault));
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
  chain_draws chain = read_table(path, nullptr, most_columns, draw_rows::after_warm_up);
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

chain_draws read_settings(const std::string& path) { return read_table(path, nullptr, 0, std::nullopt); }

chain_draws read_columns(const std::string& path, const std::vector<std::string>& wanted, draw_rows rows) {
  const std::set<std::string_view> names(wanted.begin(), wanted.end());
  return read_table(path, &names, 0, rows);
}

}  // namespace stan_math_like::detail
