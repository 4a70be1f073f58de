// Builds the text of one JSON object.
#pragma once

#include <concepts>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "stan_math_like/support/strided.hpp"

namespace stan_math_like::detail {

/// Numbers read back exactly. Those that JSON lacks are spelt `NaN` and `Infinity`, as in CmdStan's files.
class json_writer {
 public:
  /// An `indent` of 0 still breaks the lines.
  explicit json_writer(unsigned indent = 2);
  ~json_writer();

  void member(std::string_view key, std::string_view text);
  void member(std::string_view key, double number);
  void member(std::string_view key, std::span<const double> numbers);
  /// As a list of rows.
  void matrix(std::string_view key, strided<double*> values);
  template <std::integral Whole>
  void member(std::string_view key, Whole value) {
    literal(key, std::same_as<Whole, bool> ? (value ? "true" : "false") : std::to_string(value));
  }
  /// `value` is JSON already.
  void literal(std::string_view key, std::string_view value);

  /// `fill` writes the object's members. Inside a list the key is empty.
  void object(std::string_view key, const auto& fill) {
    open(key, false);
    fill();
    close(false);
  }
  void list(std::string_view key, const auto& fill) {
    open(key, true);
    fill();
    close(true);
  }
  /// A list with an object for each item, whose members `fill(item)` writes.
  void objects(std::string_view key, const auto& items, const auto& fill) {
    list(key, [&] {
      for (const auto& item : items) object("", [&] { fill(item); });
    });
  }

  std::string finish();

 private:
  void open(std::string_view key, bool is_list);
  void close(bool is_list);

  struct output;
  std::unique_ptr<output> out_;
};

}  // namespace stan_math_like::detail
