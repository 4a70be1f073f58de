// A command line in CmdStan's grammar: a word belongs to the innermost open scope that knows it, and closes the scopes
// inside that one.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/cmdstan/argument_table.hpp"
#include "stan_math_like/support/number_text.hpp"

namespace stan_math_like::detail {

std::vector<std::string> split_at_commas(const std::string& text);

/// Values are looked up by their path in argument_table.cpp.
class arguments {
 public:
  /// Throws std::invalid_argument for a word that is unknown, misplaced or out of range.
  explicit arguments(std::span<const std::string> words);

  bool given(std::string_view path) const;
  std::string text(std::string_view path) const;
  double real(std::string_view path) const;
  int integer(std::string_view path) const;
  bool flag(std::string_view path) const;

  /// Records a value that the program chose, so that the run can be repeated from its output.
  void settle(std::string_view path, std::string value);

  /// The rows that apply under the choices made, in the table's order.
  std::vector<const argument_row*> rows_in_force() const;
  /// Those rows as indented `key = value` lines.
  std::string listing() const;

 private:
  void read_word(std::string_view word, std::string_view& scope);
  void store(const argument_row& row, std::string_view value);

  std::map<std::string_view, std::string> values_;
};

/// What a built model prints for `help`.
std::string argument_help(std::string_view program);

}  // namespace stan_math_like::detail
