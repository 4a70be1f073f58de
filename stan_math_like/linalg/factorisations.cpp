#include "stan_math_like/linalg/factorisations.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stan_math_like/linalg/gemm.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_unblocked = 12;

bool factor_cholesky_unblocked(matrix_ref a) {
  for (std::size_t j = 0; j < a.rows; ++j) {
    if (!(a(j, j) > 0 && std::isfinite(a(j, j)))) return false;
    const double root = std::sqrt(a(j, j));
    a(j, j) = root;
    for (std::size_t i = j + 1; i < a.rows; ++i) a(i, j) /= root;
    for (std::size_t k = j + 1; k < a.rows; ++k) {
      const double weight = a(k, j);
      for (std::size_t i = k; i < a.rows; ++i) a(i, k) -= weight * a(i, j);
    }
  }
  return true;
}

/// The steps of `reverse_cholesky` with a first block of one row.
void reverse_cholesky_unblocked(matrix_ref factor, matrix_ref work) {
  for (std::size_t j = factor.rows; j-- > 0;) {
    const double reciprocal = 1 / factor(j, j);
    double diagonal = work(j, j);
    for (std::size_t i = j + 1; i < factor.rows; ++i) {
      double entry = work(i, j);
      for (std::size_t k = j + 1; k < factor.rows; ++k) entry -= work(k, i) * factor(k, j);
      entry *= reciprocal;
      work(i, j) = entry;
      work(j, i) = entry;
      diagonal -= entry * factor(i, j);
    }
    work(j, j) = diagonal * reciprocal;
  }
}

}  // namespace

bool factor_cholesky(matrix_ref a) {
  if (a.rows <= most_unblocked) return factor_cholesky_unblocked(a);
  const quadrants part(a);
  if (!factor_cholesky(part.top_left)) return false;
  solve_triangular(part.top_left, triangle::lower, part.bottom_left.transposed());
  add_product(-1, part.bottom_left, part.bottom_left.transposed(), part.bottom_right, triangle::lower);
  return factor_cholesky(part.bottom_right);
}

// As X' X, where X is the factor's inverse. Two solves, or a recursion on blocks, would lose the digits of the small
// eigenvalues, which a trace with the matrix itself magnifies. Strips skip the zeros of X.
void invert_from_cholesky(matrix_ref a) {
  constexpr std::size_t strip = 48;
  const dense x = dense::identity(a.rows);
  for (std::size_t first = 0; first < a.rows; first += strip) {
    const std::size_t rest = a.rows - first;
    solve_triangular(a.row_range(first, rest).col_range(first, rest), triangle::lower,
                     x.row_range(first, rest).col_range(first, std::min(strip, rest)));
  }
  for (std::size_t j = 0; j < a.cols; ++j) {
    for (std::size_t i = j; i < a.rows; ++i) a(i, j) = 0;
  }
  for (std::size_t first = 0; first < a.rows; first += strip) {
    const std::size_t end = std::min(first + strip, a.rows);
    const matrix_ref rows = x.row_range(first, end - first).col_range(0, end);
    add_product(1, rows.transposed(), rows, a.row_range(0, end).col_range(0, end), triangle::lower);
  }
  mirror_lower(a);
}

void reverse_cholesky(matrix_ref factor, matrix_ref work) {
  if (factor.rows <= most_unblocked) return reverse_cholesky_unblocked(factor, work);
  const quadrants value(factor);
  const quadrants adjoint(work);
  reverse_cholesky(value.bottom_right, adjoint.bottom_right);
  add_product(-1, adjoint.bottom_right, value.bottom_left, adjoint.bottom_left);
  solve_triangular(value.top_left.transposed(), triangle::upper, adjoint.bottom_left.transposed());
  copy_elements(adjoint.bottom_left.transposed(), adjoint.top_right);
  add_product(-1, adjoint.top_right, value.bottom_left, adjoint.top_left, triangle::lower);
  reverse_cholesky(value.top_left, adjoint.top_left);
}

lu_factors::lu_factors(matrix_ref a) : upper_(a), lower_(dense::identity(a.rows)), pivots_(a.rows) {
  if (a.rows > 0) eliminate(0, a.rows);
}

void lu_factors::swap_rows(matrix_ref b, std::size_t first, std::size_t end) const {
  for (std::size_t j = 0; j < b.cols; ++j) {
    for (std::size_t i = first; i < end; ++i) std::swap(b(i, j), b(pivots_[i], j));
  }
}

void lu_factors::eliminate_column(std::size_t j) {
  double* column = &upper_(0, j);
  const auto smaller = [](double x, double y) { return std::fabs(x) < std::fabs(y); };
  pivots_[j] = std::max_element(column + j, column + upper_.rows, smaller) - column;
  std::swap(column[j], column[pivots_[j]]);
  for (std::size_t i = j + 1; i < upper_.rows; ++i) lower_(i, j) = column[j] != 0 ? column[i] / column[j] : column[i];
}

/// Factors `count` columns, from the diagonal down. Their row exchanges reach no other column.
void lu_factors::eliminate(std::size_t first, std::size_t count) {
  if (count == 1) return eliminate_column(first);
  const std::size_t left = split_point(count);
  const std::size_t middle = first + left;
  const std::size_t below = upper_.rows - middle;
  const matrix_ref right = upper_.col_range(middle, count - left);
  eliminate(first, left);
  swap_rows(right, first, middle);
  if (left > 1) solve_triangular(lower_.block(first, first, left, left), triangle::lower, right.row_range(first, left));
  add_product(-1, lower_.block(middle, first, below, left), right.row_range(first, left),
              right.row_range(middle, below));
  eliminate(middle, count - left);
  swap_rows(lower_.col_range(first, left), middle, first + count);
}

dense lu_factors::solve(matrix_ref b) const {
  dense x(b);
  swap_rows(x, 0, x.rows);
  solve_triangular(lower_, triangle::lower, x);
  solve_triangular(upper_, triangle::upper, x);
  return x;
}

dense lu_factors::solve_transposed(matrix_ref b) const {
  dense x(b);
  solve_triangular(upper_.transposed(), triangle::lower, x);
  solve_triangular(lower_.transposed(), triangle::upper, x);
  for (std::size_t j = 0; j < x.cols; ++j) {
    for (std::size_t i = x.rows; i-- > 0;) std::swap(x(i, j), x(pivots_[i], j));
  }
  return x;
}

double lu_factors::determinant() const {
  double product = 1;
  for (std::size_t i = 0; i < upper_.rows; ++i) product *= pivots_[i] == i ? upper_(i, i) : -upper_(i, i);
  return product;
}

double lu_factors::log_abs_determinant() const {
  double sum = 0;
  for (std::size_t i = 0; i < upper_.rows; ++i) sum += std::log(std::fabs(upper_(i, i)));
  return sum;
}

}  // namespace stan_math_like::detail
