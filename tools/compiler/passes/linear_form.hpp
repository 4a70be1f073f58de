// An integer expression as a constant plus multiples of its other parts, so that two indices can be compared.
#pragma once

#include <cstdint>
#include <utility>

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

struct linear_form {
  explicit linear_form(std::int64_t number = 0) : constant(number) {}
  /// `e` must have no effect.
  explicit linear_form(const expr& e);

  /// This plus `times` the other.
  linear_form plus(const linear_form& other, std::int64_t times = 1) const;
  linear_form minus(const linear_form& other) const { return plus(other, -1); }

  bool is_constant() const { return parts.empty(); }
  /// Removes the part that is just this variable, and returns its factor.
  std::int64_t take(const variable* v);
  expr spelt(location at) const;

  std::int64_t constant = 0;
  /// No factor is zero, and no two parts are spelt alike.
  std::vector<std::pair<expr, std::int64_t>> parts;
};

/// A call of the library with its type, on operands that have theirs. It is a lane if one of them is.
expr make_typed_call(std::string_view name, const type& of, location at, std::vector<expr> operands);

}  // namespace stan_math_like::detail::compiler
