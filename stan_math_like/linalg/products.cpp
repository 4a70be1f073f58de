// Products of matrices and functions made of them, with their adjoints.
#include <algorithm>
#include <stdexcept>

#include "stan_math_like/linalg/algebra.hpp"
#include "stan_math_like/linalg/exponential.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/linalg/resident.hpp"
#include "stan_math_like/linalg/small.hpp"
#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/rev/operations.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

dense plus_own_transpose(matrix_ref x) {
  dense sum(x);
  add_scaled(1, x.transposed(), sum);
  return sum;
}

/// A dense product has no tangent, but one that is narrow from either side can run as a sweep. Null if it is not.
array swept_product(const array& a, const array& b) {
  array product;
  if (is_skinny_product(a, b)) {
    product = skinny_product(a, b);
  } else if (is_skinny_product(transposed(b), transposed(a))) {
    product = transposed(skinny_product(transposed(b), transposed(a)));
  }
  if (product) store(product);
  return product;
}

}  // namespace

array dense_product(const array& a, const array& b) {
  check_multiplicable("multiply", a, b);
  if (is_small_and_traced(a.size() * b.cols(), a, b)) return small_product(a, b);
  if ((is_traced(a) || is_traced(b)) && recording::current().has_tangents()) {
    if (array product = swept_product(a, b)) return product;
  }
  if (array product = resident_product(a, b)) return product;
  const taped_matrix left(a);
  const taped_matrix right(b);
  return taped_result(left * right, left.is_differentiable() || right.is_differentiable(),
                      [left, right](matrix_ref /*product*/, matrix_ref adjoint) {
                        left.accumulate([&](matrix_ref into) { add_product(1, adjoint, right.transposed(), into); });
                        right.accumulate([&](matrix_ref into) { add_product(1, left.transposed(), adjoint, into); });
                      });
}

array self_product(const array& a) {
  if (is_small_and_traced(a.size() * a.rows(), a)) return small_lower(small_product(a, transposed(a)), true);
  if (array product = resident_self_product(a)) return product;
  const taped_matrix x(a);
  dense product(x.rows, x.rows);
  add_product(1, x, x.transposed(), product, triangle::lower);
  mirror_lower(product);
  return taped_result(std::move(product), x.is_differentiable(), [x](matrix_ref /*product*/, matrix_ref adjoint) {
    x.accumulate([&](matrix_ref into) { add_product(1, plus_own_transpose(adjoint), x, into); });
  });
}

array lower_triangle(const array& a) {
  if (is_small_and_traced(a.size(), a)) return small_lower(a, false);
  const taped_matrix x(a);
  return taped_result(dense(x, triangle::lower), x.is_differentiable(), [x](matrix_ref /*lower*/, matrix_ref adjoint) {
    x.add_adjoint(1, dense(adjoint, triangle::lower));
  });
}

array mirrored_lower(const array& a) {
  check_square({"symmetrize_from_lower_tri", "m"}, a);
  if (is_small_and_traced(a.size(), a)) return small_lower(a, true);
  const taped_matrix x(a);
  dense mirrored(x);
  mirror_lower(mirrored);
  return taped_result(std::move(mirrored), x.is_differentiable(), [x](matrix_ref /*mirrored*/, matrix_ref adjoint) {
    const dense folded(plus_own_transpose(adjoint), triangle::lower);
    for (std::size_t i = 0; i < folded.rows; ++i) folded(i, i) = adjoint(i, i);
    x.add_adjoint(1, folded);
  });
}

array quadratic_form(const array& a, const array& b, bool symmetric) {
  const std::string_view function = symmetric ? "quad_form_sym" : "quad_form";
  check_square({function, "A"}, a);
  check_multiplicable(function, a, b);
  if (symmetric) check_symmetric({function, "A"}, a);
  const array inner = dense_product(a, b);
  const array form = dense_product(transposed(b), inner);
  return symmetric ? mirrored_lower(form) : form;
}

var product_trace(std::string_view function, const array& a, const array& b) {
  check_multiplicable(function, a, b);
  check_multiplicable(function, b, a);
  const taped_matrix left(a);
  const taped_matrix right(b);
  double sum = 0;
  for (std::size_t j = 0; j < right.cols; ++j) {
    for (std::size_t i = 0; i < right.rows; ++i) sum += left(j, i) * right(i, j);
  }
  return taped_scalar(sum, left.is_differentiable() || right.is_differentiable(), [left, right](double adjoint) {
    left.add_adjoint(adjoint, right.transposed());
    right.add_adjoint(adjoint, left.transposed());
  });
}

var quadratic_trace(const array& a, const array& b) {
  constexpr std::string_view function = "trace_quad_form";
  check_square({function, "A"}, a);
  check_multiplicable(function, a, b);
  return product_trace(function, transposed(b), dense_product(a, b));
}

array matrix_exponential(const array& a) {
  check_square({"matrix_exp", "A"}, a);
  if (is_small_and_traced(8 * a.size() * a.rows(), a)) return small_exponential(a);
  const taped_matrix x(a);
  return taped_result(exponential(x), x.is_differentiable(), [x](matrix_ref /*result*/, matrix_ref adjoint) {
    x.accumulate([&](matrix_ref into) { add_exponential_slope(x.transposed(), adjoint, into); });
  });
}

array integer_power(const array& a, int exponent) {
  check_square({"matrix_power", "M"}, a);
  if (exponent < 0) throw std::invalid_argument(concat("matrix_power: n is ", exponent, ", but must be nonnegative"));
  check_elements({"matrix_power", "M"}, a, rules::finite);
  if (exponent == 0) return dense::identity(a.rows()).release();
  array result;
  for (array square = a;; square = dense_product(square, square)) {
    if (exponent % 2 == 1) result = result ? dense_product(result, square) : square;
    exponent /= 2;
    if (exponent == 0) return result;
  }
}

}  // namespace stan_math_like::detail
