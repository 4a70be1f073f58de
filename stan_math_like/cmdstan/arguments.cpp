#include "stan_math_like/cmdstan/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

const argument_row* find_argument(std::string_view parent, std::string_view name) {
  for (const argument_row& row : argument_table()) {
    if (row.name() == name && row.parent() == parent) return &row;
  }
  return nullptr;
}

const argument_row& argument_at(std::string_view path) {
  for (const argument_row& row : argument_table()) {
    if (row.path == path) return row;
  }
  throw std::logic_error(concat("no argument has the path ", path));
}

bool is_option(const argument_row& row) {
  return !row.parent().empty() && argument_at(row.parent()).kind == argument_kind::choice;
}

std::string options_of(const argument_row& choice) {
  std::string names;
  for (const argument_row& row : argument_table()) {
    if (row.parent() != choice.path) continue;
    names += concat(names.empty() ? "" : ", ", row.name());
  }
  return names;
}

/// The words that open the scope `path`, such as `method=sample adapt`.
std::string words_opening(std::string_view path) {
  const argument_row& row = argument_at(path);
  if (row.parent().empty()) return std::string(row.name());
  return concat(words_opening(row.parent()), is_option(row) ? '=' : ' ', row.name());
}

[[noreturn]] void refuse_misplaced(std::string_view word, std::string_view key) {
  std::string homes;
  for (const argument_row& row : argument_table()) {
    if (row.name() != key || row.parent().empty()) continue;
    homes += concat(homes.empty() ? "'" : " or '", words_opening(row.parent()), '\'');
  }
  if (homes.empty()) throw std::invalid_argument(concat("unknown argument '", word, "'. 'help' lists the arguments."));
  throw std::invalid_argument(concat('\'', word, "' is misplaced: it belongs directly under ", homes));
}

std::string indent_of(const argument_row& row) {
  return std::string(2 * std::count(row.path.begin(), row.path.end(), '.'), ' ');
}

}  // namespace

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> entries;
  std::istringstream rest(text);
  for (std::string entry; std::getline(rest, entry, ',');) entries.push_back(entry);
  return entries;
}

arguments::arguments(std::span<const std::string> words) {
  std::string_view scope;
  for (const std::string& word : words) read_word(word, scope);
}

void arguments::read_word(std::string_view word, std::string_view& scope) {
  const std::size_t equals = word.find('=');
  const bool has_value = equals != std::string_view::npos;
  const std::string_view key = word.substr(0, equals);
  std::string_view value = has_value ? word.substr(equals + 1) : "";

  const argument_row* row = find_argument(scope, key);
  while (row == nullptr && !scope.empty()) {
    scope = argument_at(scope).parent();
    row = find_argument(scope, key);
  }
  if (row == nullptr) row = find_argument("method", key);
  if (row == nullptr) refuse_misplaced(word, key);

  if (row->kind == argument_kind::choice) {
    const argument_row* option = find_argument(row->path, value);
    if (option == nullptr)
      throw std::invalid_argument(concat('\'', word, "': ", key, " must be one of ", options_of(*row)));
    row = option;
  } else if (has_value == (row->kind == argument_kind::group)) {
    throw std::invalid_argument(concat('\'', word, "': ", key, has_value ? " takes no value" : " needs =VALUE"));
  }
  if (row->kind != argument_kind::group) {
    store(*row, value);
    return;
  }
  if (is_option(*row)) store(argument_at(row->parent()), row->name());
  scope = row->path;
}

void arguments::store(const argument_row& row, std::string_view value) {
  const auto refuse = [&](std::string_view wanted) {
    throw std::invalid_argument(concat('\'', row.name(), '=', value, "': ", row.name(), " must be ", wanted));
  };
  std::string stored(value);
  if (row.kind == argument_kind::flag) {
    if (value != "0" && value != "1" && value != "false" && value != "true") refuse("0, 1, false or true");
    stored = value == "1" || value == "true" ? "true" : "false";
  } else if (row.kind == argument_kind::integer || row.kind == argument_kind::real) {
    const double number = parse_number(value).value_or(std::nan(""));
    const bool whole_enough = row.kind == argument_kind::real || number == std::floor(number);
    const std::string_view any = row.kind == argument_kind::real ? "a finite number" : "an integer";
    if (!(number >= row.range.least && number <= row.range.most && whole_enough)) {
      refuse(row.range.in_words.empty() ? any : row.range.in_words);
    }
    stored = concat(number);
  }
  if (given(row.path) && text(row.path) != stored) refuse(concat("given once, and is already ", text(row.path)));
  values_[row.path] = stored;
}

bool arguments::given(std::string_view path) const { return values_.contains(argument_at(path).path); }

std::string arguments::text(std::string_view path) const {
  const auto found = values_.find(path);
  return found != values_.end() ? found->second : std::string(argument_at(path).fallback);
}

double arguments::real(std::string_view path) const { return parse_number(text(path)).value(); }
int arguments::integer(std::string_view path) const {
  return static_cast<int>(std::clamp(real(path), -most_int_argument, most_int_argument));
}
bool arguments::flag(std::string_view path) const { return text(path) == "true"; }
void arguments::settle(std::string_view path, std::string value) { values_[argument_at(path).path] = std::move(value); }

std::vector<const argument_row*> arguments::rows_in_force() const {
  std::vector<const argument_row*> rows;
  for (const argument_row& row : argument_table()) {
    const std::string_view parent = row.parent();
    const auto above = std::find_if(rows.rbegin(), rows.rend(), [&](const auto* each) { return each->path == parent; });
    if (!parent.empty() && above == rows.rend()) continue;
    if (!parent.empty() && (*above)->kind == argument_kind::choice && text(parent) != row.name()) continue;
    if (row.is_extension && !given(row.path)) continue;
    rows.push_back(&row);
  }
  return rows;
}

std::string arguments::listing() const {
  std::string lines;
  const std::vector<const argument_row*> rows = rows_in_force();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const argument_row& row = *rows[i];
    if (row.kind != argument_kind::group) {
      const std::string value = text(row.path);
      lines += concat(indent_of(row), row.name(), " = ", value, value == row.fallback ? " (Default)\n" : "\n");
    } else if (i + 1 < rows.size() && rows[i + 1]->parent() == row.path) {
      lines += concat(indent_of(row), row.name(), '\n');
    }
  }
  return lines;
}

std::string argument_help(std::string_view program) {
  constexpr std::size_t help_column = 34;
  std::string text =
      concat("Usage: ", program, " METHOD [ARGUMENT...]\n\n",                                    //
             "  ", program, " sample num_chains=4 data file=data.json output file=draws.csv\n",  //
             "  ", program, " sample adapt delta=0.95 data file=data.json random seed=1\n",      //
             "  ", program, " optimize jacobian=1 data file=data.json output file=mode.csv\n",   //
             "  ", program, " log_prob unconstrained_params=point.json data file=data.json\n",   //
             "  ", program, " info\n\nArguments, with their defaults. Each follows the word it is under.\n\n");
  for (const argument_row& row : argument_table()) {
    std::string line =
        concat(indent_of(row), row.name(), row.kind == argument_kind::group ? "" : "=", row.fallback, "  ");
    line.resize(std::max(line.size(), help_column), ' ');
    text += concat(line, row.help, '\n');
  }
  return text;
}

}  // namespace stan_math_like::detail
