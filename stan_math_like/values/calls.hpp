// Stan's operators, and its element-wise functions, which are rows of the table of primitives.
//
// Long or lazy operands give a lazy result. Short stored ones are computed at once.
#pragma once

#include <initializer_list>
#include <span>

#include "stan_math_like/rev/elementwise.hpp"
#include "stan_math_like/support/rng.hpp"
#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

/// Whether an operation on these should build graph nodes.
bool runs_lazily(const tensor& x);
bool runs_lazily(std::span<const arg> operands);

/// The row on each element. At least one operand is a tensor, and all that are have the same sizes.
tensor map_row(const primitive& row, std::span<const arg> operands);

/// An element-wise function: a real if all operands are scalars, else a tensor. As an object it can be given a name,
/// such as `exp`, whose calls then look for no overload in the public library.
template <typename Row>
inline constexpr auto call = []<typename... T>(const T&... x) {
  if constexpr (has_tensor<T...>) {
    const arg operands[] = {x...};
    return map_row(primitive_of<Row>, operands);
  } else {
    return real(apply_to_scalars<Row>(var(real(x))...));
  }
};

// For distributions, whose tensors need only agree in length: the sum, the product, and a draw for each element.
summands sum_row(const primitive& row, std::span<const arg> operands, kept_terms kept);
real multiply_row_out(const primitive& row, std::span<const arg> operands);
using sampler = double (*)(rng&, std::span<const double>);
tensor draw_each(std::string_view family, sampler one, rng& random, std::span<const arg> parameters);

// The operators, where at least one operand is a tensor. Scalars use C++'s own.
tensor add(const arg& a, const arg& b);
tensor subtract(const arg& a, const arg& b);
tensor elt_multiply(const arg& a, const arg& b);
tensor elt_divide(const arg& a, const arg& b);
tensor minus(const tensor& x);
tensor transpose(const tensor& x);
/// With a scalar on one side. Division by a matrix is `mdivide_right`.
tensor divide(const arg& a, const arg& b);
/// Every product but a row vector times a vector, which is `dot_product`.
tensor multiply(const arg& a, const arg& b);

[[noreturn]] void bad_division(int a, int b);

/// `a / b` and `a %/% b` on ints. Division by zero, or a quotient that no int holds, is a std::domain_error.
inline int quotient(int a, int b) {
  if (b == 0 || (b == -1 && a == unset_int)) [[unlikely]] {
    bad_division(a, b);
  }
  return a / b;
}

/// `a % b`.
inline int modulus(int a, int b) {
  if (b == 0) [[unlikely]] {
    bad_division(a, b);
  }
  return b == -1 ? 0 : a % b;
}

}  // namespace stan_math_like::detail::lang
