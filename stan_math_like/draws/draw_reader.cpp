#include "stan_math_like/draws/draw_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <stdexcept>

#include "stan_math_like/draws/arrow_reader.hpp"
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

struct table_request {
  /// Of the columns after the first. Empty for all.
  std::function<bool(std::string_view)> wants = {};
  std::size_t most_columns = 0;
  /// Nothing to stop at the header.
  std::optional<draw_rows> rows = draw_rows::after_warm_up;
  /// Whether to stop there too if the table holds no draws.
  bool needs_draws = false;
  /// Whether `wants` goes by whole variables, and the others may be left out of the names too.
  bool skips_variables = false;

  std::vector<char> wanted_among(const std::vector<std::string>& names) const {
    std::vector<char> is_wanted(names.size(), 1);
    for (std::size_t i = 1; wants && i < names.size(); ++i) is_wanted[i] = wants(names[i]) ? 1 : 0;
    return is_wanted;
  }
  bool stops_at_header(const chain_draws& chain) const { return !rows || (needs_draws && !holds_draws(chain)); }
  double rows_to_skip(chain_draws& chain) const { return rows == draw_rows::all ? 0 : saved_warmup_rows(chain); }
};

chain_draws read_csv_table(const std::string& path, const table_request& request) {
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
      chain.names = names_in(line, request.most_columns);
      chain.columns.resize(chain.names.size());
      chain.unread_columns = std::count(line.begin(), line.end(), ',') + 1 - chain.names.size();
      is_wanted = request.wanted_among(chain.names);
      warmup_left = request.rows_to_skip(chain);
      if (request.stops_at_header(chain)) break;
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

void read_comments(std::string_view lines, chain_draws& chain) {
  while (!lines.empty()) {
    const std::size_t end = std::min(lines.find('\n'), lines.size() - 1);
    read_comment(without_padding(lines.substr(0, lines.find('\n'))), chain);
    lines.remove_prefix(end + 1);
  }
}

/// The wanted columns of one variable of an Arrow file.
struct arrow_columns {
  std::size_t variable, size;
  /// Each column, and its place among the variable's values in one draw.
  std::vector<std::pair<std::size_t, std::size_t>> places = {};
  std::size_t end_of_places = 0;
};

std::vector<arrow_columns> wanted_arrow_columns(const arrow_reader& file, const std::vector<std::size_t>& named,
                                                const std::vector<char>& is_wanted) {
  std::vector<arrow_columns> wanted;
  for (std::size_t i = 0, first = 0; first < is_wanted.size(); first += file.variables()[named[i++]].size()) {
    const arrow_variable& variable = file.variables()[named[i]];
    arrow_columns of{named[i], variable.size()};
    const std::span<const char> own = std::span(is_wanted).subspan(first, std::min(of.size, is_wanted.size() - first));
    if (std::ranges::count(own, 1) == 0) continue;
    const std::vector<std::size_t> places = variable.places();
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (own[k] == 0) continue;
      of.places.emplace_back(first + k, places[k]);
      of.end_of_places = std::max(of.end_of_places, places[k] + 1);
    }
    wanted.push_back(std::move(of));
  }
  return wanted;
}

chain_draws read_arrow_table(const std::string& path, const table_request& request) {
  arrow_reader file(path);
  chain_draws chain;
  read_comments(file.comments(), chain);
  std::vector<std::size_t> named;
  for (std::size_t i = 0; i < file.variables().size(); ++i) {
    if (i > 0 && request.skips_variables && !request.wants(file.variables()[i].name)) continue;
    file.variables()[i].append_column_names(chain.names);
    named.push_back(i);
  }
  if (request.most_columns > 0 && request.most_columns < chain.names.size()) {
    chain.unread_columns = chain.names.size() - request.most_columns;
    chain.names.resize(request.most_columns);
  }
  chain.columns.resize(chain.names.size());
  if (request.stops_at_header(chain)) return chain;
  const std::vector<char> is_wanted = request.wanted_among(chain.names);
  const std::vector<arrow_columns> wanted = wanted_arrow_columns(file, named, is_wanted);
  reserve_rows(path, sizeof(double) * (chain.names.size() + chain.unread_columns), is_wanted, chain);
  double warmup_left = request.rows_to_skip(chain);
  std::vector<double> values;
  while (const std::optional<arrow_reader::batch> batch = file.next_batch()) {
    read_comments(batch->comments, chain);
    const auto skipped = static_cast<std::size_t>(std::clamp<double>(warmup_left, 0, batch->draws));
    const std::size_t draws = batch->draws - skipped;
    warmup_left -= static_cast<double>(skipped);
    for (const arrow_columns& of : wanted) {
      // Of a long variable that is cut off, each draw is read by itself.
      const std::size_t width = of.size - of.end_of_places > 1000 ? of.end_of_places : of.size;
      values.resize(draws * width);
      for (std::size_t row = 0, step = width == of.size ? draws : 1; row < draws; row += step) {
        file.read(*batch, of.variable, (skipped + row) * of.size, std::span(values).subspan(row * width, step * width));
      }
      for (const auto& [column, place] : of.places) {
        for (std::size_t row = 0; row < draws; ++row) chain.columns[column].push_back(values[row * width + place]);
      }
    }
  }
  return chain;
}

chain_draws read_table(const std::string& path, const table_request& request) {
  return is_arrow_file(path) ? read_arrow_table(path, request) : read_csv_table(path, request);
}

void keep_wanted_columns(const std::vector<char>& is_wanted, chain_draws& chain) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < is_wanted.size(); ++i) {
    if (is_wanted[i] == 0) continue;
    chain.names[kept].swap(chain.names[i]);
    chain.columns[kept++].swap(chain.columns[i]);
  }
  chain.names.resize(kept);
  chain.columns.resize(kept);
}

}  // namespace

double chain_draws::number(std::string_view key, double fallback) const {
  const auto found = settings.find(key);
  return found == settings.end() ? fallback : parse_number(found->second).value_or(fallback);
}

bool is_table_name(std::string_view path) { return path.ends_with(".csv") || path.ends_with(arrow_extension); }

chain_draws read_draws(const std::string& path, std::size_t most_columns, const std::vector<std::string>& variables) {
  const auto whole = [](std::string_view name) {
    return name.substr(
        0, std::ranges::find_if(name, [](char c) { return c == '.' || c == ':' || c == '['; }) - name.begin());
  };
  const auto wants = [&](std::string_view column) {
    return variables.empty() || column.ends_with("__") || std::ranges::count(variables, whole(column), whole) > 0;
  };
  const table_request request{
      .wants = wants, .most_columns = most_columns, .needs_draws = true, .skips_variables = true};
  chain_draws chain = read_table(path, request);
  keep_wanted_columns(request.wanted_among(chain.names), chain);
  if (holds_draws(chain)) return chain;
  throw std::invalid_argument(
      concat('\'', path, "' is not a Stan CSV file: it has no header with lp__ between commas"));
}

bool is_finished_chain(const std::string& path) {
  const std::string_view ending = is_arrow_file(path) ? arrow_magic : " seconds (Total)\n# \n";
  std::string found(ending.size(), ' ');
  std::ifstream(path, std::ios::binary).seekg(-std::ssize(found), std::ios::end).read(found.data(), std::ssize(found));
  return found == ending;
}

chain_draws read_settings(const std::string& path) { return read_table(path, {.rows = std::nullopt}); }

chain_draws read_columns(const std::string& path, const std::vector<std::string>& wanted, draw_rows rows) {
  const std::set<std::string_view> names(wanted.begin(), wanted.end());
  return read_table(path, {.wants = [&](std::string_view name) { return names.contains(name); }, .rows = rows});
}

}  // namespace stan_math_like::detail
