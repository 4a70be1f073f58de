// Reads Stan's JSON data format as a stream: neither the text nor a document tree is ever held.
//
// RapidJSON splits the text and std::from_chars converts the numbers, since it rounds correctly and knows no locale.
// Start at `json_collector`, which turns the parser's events into rectangular arrays.
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "stan_math_like/data/data_readers.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t unknown_extent = ~std::size_t{0};

/// What is known so far of a variable, or of one part of its tuples.
struct json_variable {
  data_entry entry;  // Its `dims` leave out those of enclosing arrays of tuples until the end.
  const json_variable* owner = nullptr;
  std::optional<std::size_t> rank;
  std::size_t objects = 0;       // Tuples seen in this variable.
  std::size_t owner_object = 0;  // Which of the owner's tuples named this part last.
};

/// An array or object that is still open.
struct json_level {
  bool is_object;
  json_variable* variable;
  const std::string* name;
  std::size_t depth;  // Arrays of this variable that enclose it.
  std::size_t count = 0;
  bool is_column = false;  // An object with the keys "0", "1", ..., which is how pandas writes a column.
};

class json_collector : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, json_collector> {
 public:
  explicit json_collector(data_text& text) : text_(text) {}

  bool Null() {
    return begin_value() && reject("is null", ". Stan has no missing values: drop the case, or write NaN");
  }
  bool Bool(bool value) { return number(value ? 1.0 : 0.0); }

  bool RawNumber(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    double value = 0;
    if (std::from_chars(text, text + length, value).ec == std::errc()) return number(value) && further_numbers();
    const std::string_view digits(text, length);
    const auto exponent = digits.find_first_of("eE");
    if (exponent != std::string_view::npos && digits[exponent + 1] == '-') return number(0.0);
    return begin_value() && reject(concat("is ", digits.substr(0, 40), ", beyond the range of a real"));
  }

  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    const std::string_view word(text, length);
    double value = 0;
    const auto parsed = std::from_chars(text + (word.starts_with('+') ? 1 : 0), text + length, value);
    if (parsed.ptr == text + length && !std::isfinite(value)) return number(value);
    return begin_value() && reject(concat("is the text \"", word.substr(0, 40), "\", where a number was expected"));
  }

  bool StartArray() {
    if (!begin_value()) return false;
    refuse_within_column();
    if (sound()) {
      if (variable_->rank && depth_ >= *variable_->rank) reject("is an array, unlike the elements before it");
      if (variable_->entry.dims.size() <= depth_) variable_->entry.dims.push_back(unknown_extent);
    }
    const bool opened = open(false);
    ++depth_;
    return opened;
  }

  bool EndArray(rapidjson::SizeType /*count*/) {
    const std::size_t count = close();
    if (!sound()) return true;
    std::size_t& extent = variable_->entry.dims[depth_];
    if (extent == unknown_extent) extent = count;
    if (extent == count) return true;
    return reject(concat("has length ", count, ", where those before it have length ", extent));
  }

  bool StartObject() {
    if (levels_.empty()) return open(true);
    refuse_within_column();
    if (begin_element(true) && sound()) ++variable_->objects;
    return open(true);
  }

  bool EndObject(rapidjson::SizeType /*count*/) {
    const bool is_column = levels_.back().is_column;
    const std::size_t count = close();
    if (is_column) variable_->entry.dims = {count};
    return true;
  }

  bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    const std::string_view key(text, length);
    if (levels_.size() == 1) {
      const bool is_new = enter(std::string(key));
      whole_ = &variable_->entry;
      if (!is_new) whole_->fault = "is given twice";
    } else if (sound() && !continues_column(key)) {
      enter_part(key);
    }
    return true;
  }

  /// Why the parse was stopped.
  std::string_view complaint() const { return complaint_; }

  data_entries finish() {
    data_entries entries;
    // A part's name sorts after its owner's, so the owner's dimensions are complete by then.
    for (auto& [name, variable] : variables_) {
      auto& dims = variable.entry.dims;
      if (const auto* owner = variable.owner)
        dims.insert(dims.begin(), owner->entry.dims.begin(), owner->entry.dims.end());
    }
    for (auto& [name, variable] : variables_) entries.emplace(name, std::move(variable.entry));
    return entries;
  }

 private:
  bool sound() const { return whole_->fault.empty(); }

  bool enter(std::string name) {
    const auto [at, is_new] = variables_.try_emplace(std::move(name));
    name_ = &at->first;
    variable_ = &at->second;
    depth_ = 0;
    return is_new;
  }

  /// A tuple's keys start at 1, so a variable whose first key is 0 can only be a column.
  bool continues_column(std::string_view key) {
    json_level& level = levels_.back();
    if (levels_.size() == 2 && level.count == 0 && key == "0") {
      level.is_column = true;
      whole_->is_tuple = false;
      variable_->rank = depth_ = 1;
    }
    if (level.is_column && key != concat(level.count)) {
      whole_->fault = concat("has the index \"", key.substr(0, 40), "\" where \"", level.count,
                             "\" was expected, so the order of its values is unclear. ", pandas_advice);
    }
    return level.is_column;
  }

  void refuse_within_column() {
    if (!sound() || !levels_.back().is_column) return;
    whole_->fault = concat("is a table with numbered keys, which may be its rows or its columns. ", pandas_advice);
  }

  void enter_part(std::string_view key) {
    if (key.empty() || key.front() == '0' || key.find_first_not_of("0123456789") != std::string_view::npos) {
      whole_->fault = concat(
          "holds a JSON object with the key \"", key.substr(0, 40),
          "\". Write an array as [...]; an object is a tuple, with the keys \"1\", \"2\" and so on. ", pandas_advice);
      return;
    }
    const json_level& tuple = levels_.back();
    enter(concat(*tuple.name, '.', key));
    if (variable_->owner_object == tuple.variable->objects) whole_->fault = concat("gives part ", key, " twice");
    variable_->owner = tuple.variable;
    variable_->owner_object = tuple.variable->objects;
  }

  bool open(bool is_object) {
    levels_.push_back({is_object, variable_, name_, depth_});
    if (levels_.size() <= data_depth_limit) return true;
    complaint_ = concat("Arrays and objects are nested more than ", data_depth_limit, " deep.");
    return false;
  }

  std::size_t close() {
    const json_level level = levels_.back();
    levels_.pop_back();
    variable_ = level.variable;
    name_ = level.name;
    depth_ = level.depth;
    return level.count;
  }

  bool begin_value() {
    if (levels_.empty()) {
      complaint_ = concat(R"(The data must be one object, such as {"N": 2, "y": [1, 0]}. )", pandas_advice, '.');
      return false;
    }
    ++levels_.back().count;
    return true;
  }

  /// Starts a number or a tuple. All those of a variable must be of one kind, at one depth.
  bool begin_element(bool is_tuple) {
    if (!begin_value()) return false;
    data_entry& entry = variable_->entry;
    if (!variable_->rank) {
      variable_->rank = entry.dims.size();
      entry.is_tuple = is_tuple;
    }
    if (depth_ == *variable_->rank && is_tuple == entry.is_tuple) return true;
    return reject(concat("is ", is_tuple ? "an object" : "a number", ", unlike the elements before it"));
  }

  bool number(double value) {
    if (!begin_element(false)) return false;
    if (sound()) append_value(variable_->entry, value);
    return true;
  }

  /// The parser would scan and copy each number of a long array before we convert it, at three times the cost.
  bool further_numbers() {
    if (sound() && !levels_.back().is_object) levels_.back().count += text_.take_further_numbers(variable_->entry);
    return true;
  }

  /// Marks the variable as faulty at the current element, unless it already is. Parsing goes on.
  bool reject(std::string_view what, std::string_view advice = "") {
    if (!sound()) return true;
    std::string place;
    for (const json_level& level : levels_) {
      if (!level.is_object || level.is_column) place += concat(place.empty() ? "[" : ", ", level.count);
    }
    whole_->fault = concat("cannot be used: ", *name_, place, place.empty() ? " " : "] ", what, advice);
    return true;
  }

  data_text& text_;
  std::map<std::string, json_variable> variables_;
  std::vector<json_level> levels_;
  data_entry* whole_ = nullptr;  // The top-level variable being read, which takes the faults of its parts.
  json_variable* variable_ = nullptr;
  const std::string* name_ = nullptr;
  std::size_t depth_ = 0;
  std::string complaint_;
};

/// What people write at the place where the parser stopped.
std::string_view likely_cause(const data_text& text) {
  const char next = text.Peek();
  if (text.at_end()) return " The text ends here.";
  if (next == ']' || next == '}') return " A comma may not stand before a closing bracket.";
  if (next == '/' || next == '#') return " JSON has no comments.";
  if (next == '\'') return " JSON has only double quotes.";
  if (next == 'T' || next == 'F') return " JSON spells true and false in small letters.";
  if (next == '{') return " The data must be one object, not one for each row.";
  return text.Tell() == 0 ? " The file must be JSON, in UTF-8." : "";
}

}  // namespace

data_entries read_json(data_text& text, std::string_view origin) {
  json_collector collector(text);
  constexpr unsigned flags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(text, collector);
  if (!result.IsError() && text.at_end()) return collector.finish();

  std::string_view reason = collector.complaint();
  if (reason.empty()) reason = result.IsError() ? rapidjson::GetParseError_En(result.Code()) : "A zero byte.";
  const std::string_view note = collector.complaint().empty() ? likely_cause(text) : "";
  throw std::invalid_argument(concat("invalid JSON in ", origin, ", ", text.place(), ": ", reason, note));
}

}  // namespace stan_math_like::detail
