// Reads the text that R's `dump` and RStan's `stan_rdump` write: assignments of numbers, vectors and arrays.
//
// Nothing is evaluated. A value that holds any other R code is skipped to its end and marked as faulty, so that a
// dump of a whole workspace serves as long as the model's own variables are plain. Start at `dump_reader::read_all`.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <utility>

#include "stan_math_like/data/data_readers.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// A few bytes such as `1:2000000000` must not take all memory.
constexpr double most_implied_values = 1 << 27;

/// Why a value cannot be used, as the rest of a sentence that starts with its name.
struct dump_fault {
  std::string reason;
};

struct dump_value {
  data_entry entry;
  std::size_t count = 0;
  bool is_scalar = true;
  std::optional<std::vector<std::size_t>> dims;

  void add(double value) {
    append_value(entry, value);
    ++count;
  }
};

bool is_quote(char letter) { return letter == '"' || letter == '\'' || letter == '`'; }

bool is_word_letter(char letter) {
  const char lower = static_cast<char>(letter | 0x20);
  return (lower >= 'a' && lower <= 'z') || (letter >= '0' && letter <= '9') || letter == '.' || letter == '_' ||
         static_cast<unsigned char>(letter) >= 0x80;
}

bool starts_as_number(std::string_view word) {
  const std::size_t first = word.starts_with('.') ? 1 : 0;
  return first < word.size() && word[first] >= '0' && word[first] <= '9';
}

std::optional<double> number_spelt(std::string_view word) {
  if (word == "TRUE" || word == "T") return 1;
  if (word == "FALSE" || word == "F") return 0;
  if (word.ends_with('L')) word.remove_suffix(1);
  const bool hexadecimal = word.starts_with("0x");
  double value = 0;
  const auto [stop, error] = std::from_chars(word.begin() + (hexadecimal ? 2 : 0), word.end(), value,
                                             hexadecimal ? std::chars_format::hex : std::chars_format::general);
  if (stop != word.end() || error == std::errc::invalid_argument) return std::nullopt;
  if (error == std::errc()) return value;
  if (word.find('-') != std::string_view::npos) return 0;
  throw dump_fault{concat("holds ", word.substr(0, 40), ", which is beyond the range of a real")};
}

/// R has the first index running fastest, and an entry has the last.
void put_last_index_fastest(data_entry& entry, std::size_t count) {
  const std::vector<std::size_t>& dims = entry.dims;
  std::vector<std::size_t> strides(dims.size(), 1), place(dims.size());
  for (std::size_t d = dims.size() - 1; d > 0; --d) strides[d - 1] = strides[d] * dims[d];
  std::vector<double> values(count);
  std::size_t at = 0;
  for (const std::vector<double>& piece : entry.pieces) {
    for (const double value : piece) {
      values[at] = value;
      for (std::size_t d = 0; d < dims.size(); ++d) {
        at += strides[d];
        if (++place[d] < dims[d]) break;
        at -= strides[d] * std::exchange(place[d], 0);
      }
    }
  }
  entry.pieces.clear();
  entry.pieces.push_back(std::move(values));
}

data_entry shaped_entry(dump_value value) {
  if (!value.dims && !value.is_scalar) value.dims = {{value.count}};
  value.entry.dims = value.dims.value_or(std::vector<std::size_t>());
  double cells = 1;
  for (const std::size_t extent : value.entry.dims) cells *= static_cast<double>(extent);
  if (cells != static_cast<double>(value.count)) {
    throw dump_fault{concat("has ", value.count, " values, but its dimensions need ", cells)};
  }
  if (value.entry.dims.size() > 1) put_last_index_fastest(value.entry, value.count);
  return std::move(value.entry);
}

class dump_reader {
 public:
  dump_reader(data_text& text, std::string_view origin) : text_(text), origin_(origin) {}

  data_entries read_all() {
    data_entries entries;
    for (skip_separators(); !text_.at_end(); skip_separators()) {
      name_ = read_assigned_name();
      const auto [at, is_new] = entries.try_emplace(name_, read_entry());
      if (!is_new) at->second.fault = "is given twice";
    }
    return entries;
  }

 private:
  [[noreturn]] void fail(std::string_view reason) const {
    throw std::invalid_argument(concat("invalid R dump in ", origin_, ", ", text_.place(), ": ", reason));
  }

  /// Outside brackets, a line's end also ends a value.
  char skip_blanks(bool across_lines) {
    for (;; text_.Take()) {
      if (text_.Peek() == '#') {
        while (!text_.at_end() && text_.Peek() != '\n' && text_.Peek() != '\r') text_.Take();
      }
      const char next = text_.Peek();
      if (next != ' ' && next != '\t' && !(across_lines && (next == '\n' || next == '\r'))) return next;
    }
  }

  void skip_separators() {
    while (skip_blanks(true) == ';') text_.Take();
  }

  bool take(char wanted) {
    if (skip_blanks(depth_ > 0) != wanted) return false;
    take_and_count();
    return true;
  }

  void take_and_count() {
    if (text_.at_end()) fail(concat("The text ends here, within the value of '", name_, "'."));
    const char taken = text_.Take();
    if ((taken == '(' || taken == '[' || taken == '{') && ++depth_ > data_depth_limit) {
      fail(concat("Brackets are nested more than ", data_depth_limit, " deep."));
    }
    if ((taken == ')' || taken == ']' || taken == '}') && depth_-- == 0) fail("This bracket closes nothing.");
  }

  [[noreturn]] void refuse_next(std::string_view wanted) const {
    throw dump_fault{concat("has '", text_.Peek(), "' at ", text_.place(), ", where ", wanted, " was expected")};
  }

  /// A name or a number; or a string, with its opening quote. Empty if neither comes next.
  std::string read_word() {
    std::string word;
    if (const char quote = skip_blanks(true); is_quote(quote)) {
      for (word += text_.Take(); text_.Peek() != quote; word += text_.Take()) {
        if (text_.Peek() == '\\') text_.Take();
        if (text_.at_end()) fail("The text ends here, within quotes.");
      }
      text_.Take();
      return word;
    }
    const auto continues_exponent = [&](char next) {
      return (next == '+' || next == '-') && starts_as_number(word) &&
             (word.back() | 0x20) == (word.starts_with("0x") ? 'p' : 'e');
    };
    while (is_word_letter(text_.Peek()) || continues_exponent(text_.Peek())) word += text_.Take();
    return word;
  }

  std::string read_assigned_name() {
    const bool is_first = name_.empty();
    std::string name = read_word();
    if (name.empty() || starts_as_number(name) || !(take('=') || (take('<') && text_.Take() == '-'))) {
      fail(concat("Expected an assignment, such as N <- 2.",
                  is_first ? R"( A data file is an R dump, or JSON such as {"N": 2}, in UTF-8.)" : ""));
    }
    return is_quote(name[0]) ? name.substr(1) : name;
  }

  data_entry read_entry() {
    try {
      dump_value value;
      read_value(read_word(), value);
      const char next = skip_blanks(false);
      const bool ends = text_.at_end() || next == '\n' || next == '\r' || next == ';';
      if (!ends) refuse_next("the end of the line");
      return shaped_entry(std::move(value));
    } catch (dump_fault& fault) {
      skip_while(
          [&](char next) { return depth_ > 0 || !(text_.at_end() || next == '\n' || next == '\r' || next == ';'); });
      return {.dims = {}, .pieces = {}, .lent = {}, .fault = std::move(fault.reason)};
    }
  }

  void skip_while(const auto& goes_on) {
    for (char next = 0; next = skip_blanks(false), goes_on(next);) {
      if (is_quote(next)) {
        read_word();
      } else {
        take_and_count();
      }
    }
  }

  /// `word` is its first word, which has been read.
  void read_value(const std::string& word, dump_value& value) {
    if (!word.empty() && take('(')) return read_call(word, value);
    const double first = read_number(word, value.count);
    if (!take(':')) return value.add(first);
    const double last = read_number(read_word(), value.count);
    if (first != std::floor(first) || last != std::floor(last)) throw dump_fault{"has a range of other than integers"};
    const std::size_t count = implied_count(std::fabs(last - first) + 1);
    for (std::size_t i = 0; i < count; ++i) value.add(first + std::copysign(i, last - first));
    value.is_scalar = false;
  }

  double read_number(std::string word, std::size_t index) {
    const bool negative = word.empty() && take('-');
    if (negative || (word.empty() && take('+'))) word = read_word();
    if (word.empty() && text_.at_end()) take_and_count();
    if (word.empty()) refuse_next("a number");
    if (const auto number = number_spelt(word)) return negative ? -*number : *number;
    const std::string element = concat("cannot be used: its value number ", index + 1, " is ");
    if (word == "NA" || word.starts_with("NA_")) {
      throw dump_fault{element + "NA. Stan has no missing values: drop the case, or write NaN"};
    }
    const std::string shown = is_quote(word[0]) ? concat("the text \"", word.substr(1, 40), '"') : word.substr(0, 40);
    throw dump_fault{concat(element, shown, ", where a number was expected")};
  }

  std::size_t implied_count(double count) {
    if (!(count >= 0 && count == std::floor(count))) throw dump_fault{concat("has ", count, " as a length")};
    if (implied_ + count > most_implied_values) {
      throw dump_fault{concat("is too long: the ranges of one file may stand for ", most_implied_values, " values")};
    }
    implied_ += count;
    return static_cast<std::size_t>(count);
  }

  /// Calls `read` with the name, if any, and the first word of each argument, and takes the closing bracket.
  void read_arguments(const auto& read) {
    if (take(')')) return;
    do {
      std::string label, word = read_word();
      if (!word.empty() && take('=')) label = std::exchange(word, read_word());
      read(label, word);
    } while (take(','));
    if (!take(')')) refuse_next("',' or ')'");
  }

  void read_call(const std::string& function, dump_value& value) {
    if (function == "c" || function == "as.integer" || function == "as.double" || function == "as.numeric") {
      read_arguments([&](const std::string& /*label*/, const std::string& word) {
        read_value(word, value);
        value.count += text_.take_further_numbers(value.entry);
      });
      value.is_scalar = false;
      value.dims.reset();
    } else if (function == "integer" || function == "double" || function == "numeric" || function == "logical") {
      read_arguments([&](const std::string& /*label*/, const std::string& word) {
        for (std::size_t left = implied_count(read_number(word, 0)); left > 0; --left) value.add(0);
      });
      value.is_scalar = false;
    } else if (function == "structure") {
      read_structure(value);
    } else {
      // A function's body may start on the line after its arguments.
      if (function == "function" && depth_ == 1) {
        skip_while([&](char /*next*/) { return depth_ > 0; });
        skip_blanks(true);
      }
      throw dump_fault{function == "list"
                           ? "is a list or a data frame. Save each column as a variable, or the whole as.matrix()"
                           : concat("calls ", function.substr(0, 40), "(). A data file holds values, not R code")};
    }
  }

  /// Attributes other than the dimensions, such as names and a factor's levels, do not change the numbers.
  void read_structure(dump_value& value) {
    read_arguments([&](const std::string& label, const std::string& word) {
      if (label.empty() || label == ".Data") return read_value(word, value);
      if (label != ".Dim" && label != "dim") {
        return skip_while([&, outer = depth_](char next) { return depth_ > outer || (next != ',' && next != ')'); });
      }
      dump_value extents;
      read_value(word, extents);
      if (extents.count > data_depth_limit) throw dump_fault{concat("has ", extents.count, " dimensions")};
      value.dims.emplace();
      for (const double extent : join_pieces(extents.entry)) {
        if (!(extent >= 0 && extent < 0x1p31 && extent == std::floor(extent))) {
          throw dump_fault{concat("has ", extent, " as a dimension")};
        }
        value.dims->push_back(static_cast<std::size_t>(extent));
      }
    });
  }

  data_text& text_;
  std::string_view origin_;
  std::string name_;
  std::size_t depth_ = 0;  // Brackets that are open.
  double implied_ = 0;
};

}  // namespace

data_entries read_dump(data_text& text, std::string_view origin) { return dump_reader(text, origin).read_all(); }

}  // namespace stan_math_like::detail
