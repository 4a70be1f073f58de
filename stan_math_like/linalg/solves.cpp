// Cholesky factors, linear systems, inverses and determinants, with their adjoints (Giles, 2008).
#include <algorithm>
#include <cmath>
#include <limits>

#include "stan_math_like/linalg/algebra.hpp"
#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/linalg/resident.hpp"
#include "stan_math_like/linalg/small.hpp"
#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/rev/elementwise.hpp"

namespace stan_math_like::detail {
namespace {

dense solved_with_lower(matrix_ref lower, bool transpose, matrix_ref b) {
  dense x(b);
  solve_triangular(transpose ? lower.transposed() : lower, transpose ? triangle::upper : triangle::lower, x);
  return x;
}

array solve_lower(const array& a, bool transpose, const array& b) {
  if (is_small_and_traced(a.size() * b.cols() / 2, a, b)) return small_lower_solve(a, transpose, b);
  if (array solution = resident_solve(a, transpose, b)) return solution;
  const taped_matrix lower(a);
  const taped_matrix right(b);
  const auto reverse = [lower, right, transpose](matrix_ref x, matrix_ref adjoint) {
    const dense pulled = solved_with_lower(lower, !transpose, adjoint);
    right.add_adjoint(1, pulled);
    lower.accumulate([&](matrix_ref into) {
      add_product(-1, transpose ? x : matrix_ref(pulled), transpose ? pulled.transposed() : x.transposed(), into,
                  triangle::lower);
    });
  };
  return taped_result(solved_with_lower(lower, transpose, right),
                      lower.is_differentiable() || right.is_differentiable(), reverse);
}

array solve_general(const array& a, const array& b) {
  if (is_small_and_traced(3 * a.size() * (a.cols() + b.cols()), a, b)) return small_general_solve(a, b);
  const taped_matrix left(a);
  const taped_matrix right(b);
  lu_factors factors(left);
  dense solution = factors.solve(right);
  return taped_result(std::move(solution), left.is_differentiable() || right.is_differentiable(),
                      [left, right, factors = std::move(factors)](matrix_ref x, matrix_ref adjoint) {
                        const dense pulled = factors.solve_transposed(adjoint);
                        right.add_adjoint(1, pulled);
                        left.accumulate([&](matrix_ref into) { add_product(-1, pulled, x.transposed(), into); });
                      });
}

array identity_like(const array& a) { return dense::identity(a.rows()).release(); }

/// The matrix of cofactors, which is the slope of the determinant even where there is no inverse.
dense cofactors(matrix_ref a) {
  const singular_factors factors = decompose_singular(a);
  const double sign = lu_factors(factors.u).determinant() * lu_factors(factors.v).determinant();
  const dense others(a.rows, a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) {
    others(i, i) = sign;
    for (std::size_t k = 0; k < a.rows; ++k) others(i, i) *= k == i ? 1 : factors.values(k, 0);
  }
  return factors.u * others * factors.v.transposed();
}

}  // namespace

array cholesky(std::string_view function, std::string_view argument, const array& a) {
  check_square({function, argument}, a);
  if (is_small_and_traced(a.size() * a.rows() / 4, a))
    return check_symmetric({function, argument}, a), small_cholesky(a);
  if (array factor = resident_cholesky(a)) return factor;
  const taped_matrix x(a);
  check_symmetric({function, argument}, x);
  dense factor(x, triangle::lower);
  if (!factor_cholesky(factor)) reject_argument({function, argument}, "is not positive definite");
  return taped_result(std::move(factor), x.is_differentiable(), [x](matrix_ref lower, matrix_ref adjoint) {
    const dense work = dense::uninitialized(x.rows, x.rows);
    for (std::size_t j = 0; j < x.rows; ++j) std::copy_n(&adjoint(j, j), x.rows - j, &work(j, j));
    reverse_cholesky(lower, work);
    x.accumulate([&](matrix_ref into) {
      for (std::size_t j = 0; j < x.rows; ++j) {
        into(j, j) += 0.5 * work(j, j);
        for (std::size_t i = j + 1; i < x.rows; ++i) into(i, j) += work(i, j);
      }
    });
  });
}

array lazy_log_diagonal_sum(const array& a) {
  return sum_all(map<log_row>(view(a, a.rows(), 1, {0, static_cast<std::int32_t>(a.rows()) + 1, 0})));
}

var log_diagonal_sum(const array& a) {
  if (is_resident(a)) return evaluate(lazy_log_diagonal_sum(a));
  var sum;
  for (std::size_t i = 0; i < a.rows(); ++i) sum += log(element(a, i * a.rows() + i));
  return sum;
}

array solve(std::string_view function, system_matrix kind, const array& a, const array& b) {
  check_square({function, "A"}, a);
  check_multiplicable(function, a, b);
  if (kind == system_matrix::general) return solve_general(a, b);
  if (kind != system_matrix::positive_definite) return solve_lower(a, kind == system_matrix::lower_transposed, b);
  const array factor = cholesky(function, "A", a);
  return solve_lower(factor, true, solve_lower(factor, false, b));
}

array solve_right(std::string_view function, system_matrix kind, const array& b, const array& a) {
  check_square({function, "A"}, a);
  check_multiplicable(function, b, a);
  if (kind == system_matrix::general) return transposed(solve_general(transposed(a), transposed(b)));
  return transposed(
      solve(function, kind == system_matrix::lower ? system_matrix::lower_transposed : kind, a, transposed(b)));
}

array invert(std::string_view function, system_matrix kind, const array& a) {
  if (kind == system_matrix::positive_definite) return invert_from_cholesky(function, cholesky(function, "A", a));
  return solve(function, kind, a, identity_like(a));
}

array invert_from_cholesky(std::string_view function, const array& factor) {
  check_square({function, "L"}, factor);
  if (!is_resident_factor(factor)) check_lower_triangular({function, "L"}, factor);
  return self_product(solve_lower(factor, true, identity_like(factor)));
}

array pseudo_inverse(const array& a) {
  const taped_matrix x(a);
  check_elements({"generalized_inverse", "G"}, x, rules::finite);
  const singular_factors factors = decompose_singular(x);
  for (std::size_t k = 0; k < factors.values.rows; ++k) {
    const double noise = factors.values(0, 0) * std::numeric_limits<double>::epsilon() * std::max(x.rows, x.cols);
    const double reciprocal = factors.values(k, 0) > noise ? 1 / factors.values(k, 0) : 0;
    for (std::size_t i = 0; i < x.cols; ++i) factors.v(i, k) *= reciprocal;
  }
  // Golub and Pereyra's derivative, which holds while the rank is constant.
  return taped_result(factors.v * factors.u.transposed(), x.is_differentiable(), [x](matrix_ref p, matrix_ref adjoint) {
    const dense left = adjoint.transposed() * (p * p.transposed());
    const dense right = p.transposed() * (p * adjoint.transposed());
    x.accumulate([&](matrix_ref into) {
      add_product(-1, p.transposed(), adjoint * p.transposed(), into);
      add_scaled(1, left, into);
      add_product(-1, x, p * left, into);
      add_scaled(1, right, into);
      add_product(-1, right, p * x, into);
    });
  });
}

var determinant_of(const array& a) {
  check_square({"determinant", "m"}, a);
  if (is_small_and_traced(8 * a.size() * a.cols(), a)) return small_determinant(a);
  const taped_matrix x(a);
  lu_factors factors(x);
  const double value = factors.determinant();
  return taped_scalar(value, x.is_differentiable(), [x, value, factors = std::move(factors)](double adjoint) {
    if (value == 0) return x.add_adjoint(adjoint, cofactors(x));
    x.add_adjoint(adjoint * value, factors.solve_transposed(dense::identity(x.rows)));
  });
}

var log_abs_determinant(const array& a) {
  check_square({"log_determinant", "m"}, a);
  const taped_matrix x(a);
  lu_factors factors(x);
  const double value = factors.log_abs_determinant();
  return taped_scalar(value, x.is_differentiable(), [x, factors = std::move(factors)](double adjoint) {
    x.add_adjoint(adjoint, factors.solve_transposed(dense::identity(x.rows)));
  });
}

var log_determinant_positive(const array& a) { return 2.0 * log_diagonal_sum(cholesky("log_determinant_spd", "m", a)); }

}  // namespace stan_math_like::detail
