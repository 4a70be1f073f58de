// Scaling and squaring (Higham, 2005). Each squaring doubles the error, and their number follows the norm, which states
// in different units or one fast rate make huge. So the matrix is balanced first, and the diagonal is squared with
// care.
#include "stan_math_like/linalg/exponential.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like::detail {
namespace {

/// For each degree, the greatest norm at which its approximant is exact to double precision.
constexpr std::array<std::pair<int, double>, 5> pade_reach{{{3, 0.0149}, {5, 0.253}, {7, 0.95}, {9, 2.09}, {13, 5.37}}};

double largest_column_sum(matrix_ref a) {
  double largest = 0;
  for (std::size_t j = 0; j < a.cols; ++j) {
    double sum = 0;
    for (std::size_t i = 0; i < a.rows; ++i) sum += std::fabs(a(i, j));
    if (std::isnan(sum) || sum > largest) largest = sum;
  }
  return largest;
}

/// The diagonal Pade approximant of odd `degree`, less the identity.
dense pade_less_identity(matrix_ref a, int degree) {
  const dense square = a * a;
  dense power = dense::identity(a.rows);
  dense even(a.rows, a.rows);
  dense odd(a.rows, a.rows);
  double coefficient = 1;
  for (int k = 0; k <= degree; ++k) {
    if (k > 0 && k % 2 == 0) power = k == 2 ? dense(square, triangle::whole) : power * square;
    add_scaled(k % 2 == 0 ? coefficient : 2 * coefficient, power, k % 2 == 0 ? even : odd);
    coefficient *= static_cast<double>(degree - k) / ((k + 1) * (2 * degree - k));
  }
  odd = a * odd;
  add_scaled(-0.5, odd, even);
  return lu_factors(even).solve(odd);
}

/// I + x, squared so many times. A diagonal entry near 1 is carried as its excess, where a slow rate keeps its digits.
dense squared_from_identity(dense x, int times) {
  pooled_vector<double> excess(x.rows);
  for (std::size_t i = 0; i < x.rows; ++i) excess[i] = std::exchange(x(i, i), 1 + x(i, i));
  for (int k = 0; k < times; ++k) {
    dense square = x * x;
    for (std::size_t i = 0; i < x.rows; ++i) {
      if (!(std::fabs(excess[i]) < 0.5)) continue;
      excess[i] *= 2 + excess[i];
      for (std::size_t j = 0; j < x.rows; ++j) excess[i] += j == i ? 0 : x(i, j) * x(j, i);
      if (std::fabs(excess[i]) < 0.5) square(i, i) = 1 + excess[i];
    }
    x = std::move(square);
  }
  return x;
}

dense exponential_as_given(matrix_ref a) {
  const double norm = largest_column_sum(a);
  for (const auto& [degree, most] : pade_reach) {
    if (norm <= most) return squared_from_identity(pade_less_identity(a, degree), 0);
  }
  dense small(a.rows, a.rows);
  if (!std::isfinite(norm)) {
    std::fill_n(small.data, small.size(), std::numeric_limits<double>::quiet_NaN());
    return small;
  }
  const int halvings = std::ilogb(norm / pade_reach.back().second) + 1;
  add_scaled(std::ldexp(1.0, -halvings), a, small);
  return squared_from_identity(pade_less_identity(small, pade_reach.back().first), halvings);
}

/// Multiplies column i by the power of two that brings it nearest to row i, and divides that row by it. Both count as
/// at least 1, below which nothing is gained: a triangular matrix could be shrunk without end.
int balance_state(matrix_ref a, std::size_t i) {
  double column = 0;
  double row = 0;
  for (std::size_t j = 0; j < a.rows; ++j) {
    column += j == i ? 0 : std::fabs(a(j, i));
    row += j == i ? 0 : std::fabs(a(i, j));
  }
  const double least = std::max(1.0, std::fabs(a(i, i)));
  const double ratio = std::max(row, least) / std::max(column, least);
  if (!std::isnormal(ratio) || (ratio > 0.25 && ratio < 4)) return 0;
  const int exponent = std::ilogb(ratio) / 2;
  const double factor = std::ldexp(1.0, exponent);
  for (std::size_t j = 0; j < a.rows; ++j) {
    if (j == i) continue;
    a(j, i) *= factor;
    a(i, j) /= factor;
  }
  return exponent;
}

/// Changes the unit of each state by a power of two, and returns the exponents.
pooled_vector<int> balance(matrix_ref a) {
  constexpr int most_sweeps = 100;
  pooled_vector<int> exponents(a.rows);
  bool changed = true;
  for (int sweep = 0; changed && sweep < most_sweeps; ++sweep) {
    changed = false;
    for (std::size_t i = 0; i < a.rows; ++i) {
      const int exponent = balance_state(a, i);
      exponents[i] += exponent;
      changed |= exponent != 0;
    }
  }
  return exponents;
}

/// With `sign` 1 it does what `balance` did, and with -1 undoes it.
void change_units(matrix_ref a, const pooled_vector<int>& exponents, int sign) {
  for (std::size_t j = 0; j < exponents.size(); ++j) {
    for (std::size_t i = 0; i < a.rows; ++i) {
      if (exponents[i] != exponents[j]) a(i, j) = std::ldexp(a(i, j), sign * (exponents[j] - exponents[i]));
    }
  }
}

/// Empty for a matrix that needs no squaring as it is.
pooled_vector<int> balance_if_large(matrix_ref a) {
  const double norm = largest_column_sum(a);
  return norm > pade_reach.back().second && std::isfinite(norm) ? balance(a) : pooled_vector<int>();
}

}  // namespace

dense exponential(matrix_ref a) {
  const dense balanced(a);
  const pooled_vector<int> exponents = balance_if_large(balanced);
  dense result = exponential_as_given(balanced);
  change_units(result, exponents, -1);
  return result;
}

/// It is a corner of the exponential of a block matrix.
void add_exponential_slope(matrix_ref at, matrix_ref direction, matrix_ref into) {
  const std::size_t n = at.rows;
  const dense joint(2 * n, 2 * n);
  const matrix_ref balanced = joint.block(0, 0, n, n);
  copy_elements(at, balanced);
  const pooled_vector<int> exponents = balance_if_large(balanced);
  copy_elements(balanced, joint.block(n, n, n, n));

  // The derivative is linear in the direction, which is scaled down so that it does not add squarings.
  const dense along(direction);
  change_units(along, exponents, 1);
  double length = 0;
  for (std::size_t i = 0; i < along.size(); ++i) length += std::fabs(along.data[i]);
  length = std::max(length, std::numeric_limits<double>::min());
  add_scaled(1 / length, along, joint.block(0, n, n, n));

  const dense slope(n, n);
  add_scaled(length, exponential_as_given(joint).block(0, n, n, n), slope);
  change_units(slope, exponents, -1);
  add_scaled(1, slope, into);
}

}  // namespace stan_math_like::detail
