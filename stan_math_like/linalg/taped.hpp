// How a routine on plain matrices joins the tape: its operands, its results, and one callback for its adjoint.
#pragma once

#include <string_view>
#include <utility>

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/rev/stored.hpp"

namespace stan_math_like::detail {

/// The forced values of an array, kept alive. A transpose or a reshape is read in place, through its steps.
class taped_matrix : public matrix_ref {
 public:
  explicit taped_matrix(const array& x);
  /// A result: new variables if `differentiable`, else constants.
  taped_matrix(dense values, bool differentiable);

  bool is_differentiable() const { return stored_.is_differentiable(); }
  /// The array that holds the elements. For a result it has their shape too.
  const array& stored() const { return stored_; }
  /// The adjoints of a result, in the reverse sweep.
  matrix_ref adjoint() const { return laid_over(adjoints_of(stored_)); }

  /// Calls `add(matrix_ref)`, which adds to this operand's adjoint; or nothing if it is constant.
  template <typename Add>
  void accumulate(Add add) const {
    if (!is_differentiable()) return;
    if (stored_->ids == nullptr) return add(adjoint());
    const dense increments(size(), 1);
    add(laid_over(increments.data));
    add_adjoints(stored_, increments.data);
  }

  void add_adjoint(double factor, matrix_ref increments) const {
    accumulate([&](matrix_ref into) { add_scaled(factor, increments, into); });
  }

 private:
  matrix_ref laid_over(double* elements) const { return {elements, rows, cols, row_step, col_step}; }

  array stored_;
};

/// Makes `values` the result of an operation. `reverse(result, adjoint)` runs in each sweep that reaches it, so a
/// result that goes unused sends no NaN back.
template <typename Reverse>
array taped_result(dense values, bool differentiable, Reverse reverse) {
  taped_matrix result(std::move(values), differentiable);
  array stored = result.stored();
  if (!result.is_differentiable()) return stored;
  reverse_pass_callback([result = std::move(result), reverse = std::move(reverse)] {
    if (!is_zero(result.adjoint())) reverse(result, result.adjoint());
  });
  return stored;
}

/// The same for a scalar, with `reverse(adjoint)`.
template <typename Reverse>
var taped_scalar(double value, bool differentiable, Reverse reverse) {
  if (!differentiable) return constant(value);
  const var result(value);
  reverse_pass_callback([result, reverse = std::move(reverse)] {
    if (result.adj() != 0) reverse(result.adj());
  });
  return result;
}

/// Names an argument in messages.
struct argument_name {
  std::string_view function;
  std::string_view argument;
};

/// These two throw std::invalid_argument.
void check_square(argument_name name, const array& x);
void check_multiplicable(std::string_view function, const array& a, const array& b);

/// Throws std::domain_error, unless a deferred check from earlier in the program fails first.
[[noreturn]] void reject_argument(argument_name name, std::string_view complaint);
/// Stan's.
inline constexpr double symmetry_tolerance = 1e-8;
/// NaN is not symmetric.
void check_symmetric(argument_name name, matrix_ref x);
void check_lower_triangular(argument_name name, matrix_ref x);
void check_elements(argument_name name, matrix_ref x, const rule& allowed);
void check_scalar(argument_name name, double x, const rule& allowed);

}  // namespace stan_math_like::detail
