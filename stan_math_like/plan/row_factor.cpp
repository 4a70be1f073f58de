// Blocks of rows are reduced by Householder reflections and merged in pairs, so the error depends neither on the number
// of rows nor on their order.
#include "stan_math_like/plan/row_factor.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace stan_math_like::detail {
namespace {

/// Allowed for in each column of a factor, relative to its norm. A long double counts for 64 bits even where it has
/// 113, which is more than the pairs of doubles that hold the factor afterwards.
template <typename Number>
constexpr Number column_error = 16 * std::max<Number>(std::numeric_limits<Number>::epsilon(), 0x1p-63);

/// A combination of columns of doubles that cancels by more is taken to be zero.
constexpr long double most_cancellation = 0x1p44;

/// Short runs are added in pairs, since equal terms would round the same way all along one long sum.
template <typename Number>
Number inner_product_of(const Number* a, const Number* b, std::size_t size) {
  if (size > 64)
    return inner_product_of(a, b, size / 2) + inner_product_of(a + size / 2, b + size / 2, size - size / 2);
  Number sums[4] = {};
  std::size_t i = 0;
  for (; i + 4 <= size; i += 4) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) sums[k] += a[i + k] * b[i + k];
  }
  for (; i < size; ++i) sums[0] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <typename Number>
Number norm_of(const Number* a, std::size_t size) {
  return std::sqrt(inner_product_of(a, a, size));
}

template <typename Number>
void subtract_multiple(Number factor, const Number* __restrict from, Number* __restrict into, std::size_t size) {
  std::size_t i = 0;
  for (; i + 4 <= size; i += 4) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) into[i + k] -= factor * from[i + k];
  }
  for (; i < size; ++i) into[i] -= factor * from[i];
}

/// Divides by a power of two, which it returns, so that squares neither overflow nor vanish.
template <typename Number>
double take_unit(Number* column, std::size_t size) {
  Number largest = 0x1p-1000;
  for (std::size_t i = 0; i < size; ++i) largest = std::max(largest, std::fabs(column[i]));
  const double unit = std::ldexp(1.0, std::min(std::ilogb(largest), 1000));
  std::for_each(column, column + size, [inverse = 1 / unit](Number& x) { x *= inverse; });
  return unit;
}

/// Clears column `j` below row `top`, and takes the later columns along. False if it has only rounding left there.
template <typename Number>
bool reflect_column(column_table<Number>& table, std::size_t top, std::size_t j) {
  const std::size_t size = table.rows - top;
  Number* const mirror = table.column(j) + top;
  const Number norm = norm_of(mirror, size);
  if (norm <= column_error<Number> / 4 * norm_of(table.column(j), top)) {
    std::fill_n(mirror, size, 0);
    return false;
  }
  const Number pivot = -std::copysign(norm, mirror[0]);
  mirror[0] -= pivot;
  for (std::size_t k = j + 1; k < table.cols; ++k) {
    Number* const later = table.column(k) + top;
    subtract_multiple(inner_product_of(mirror, later, size) / (-pivot * mirror[0]), mirror, later, size);
  }
  std::fill_n(mirror, size, 0);
  mirror[0] = pivot;
  return true;
}

template <typename Number>
column_table<Number> triangular_form(column_table<Number> table) {
  std::vector<double> units(table.cols);
  for (std::size_t j = 0; j < table.cols; ++j) units[j] = take_unit(table.column(j), table.rows);
  std::size_t rank = 0;
  for (std::size_t j = 0; j < table.cols && rank < table.rows; ++j) rank += reflect_column(table, rank, j) ? 1 : 0;
  column_table<Number> factor(rank, table.cols);
  for (std::size_t j = 0; j < table.cols; ++j) {
    for (std::size_t i = 0; i < rank; ++i) factor.column(j)[i] = table.column(j)[i] * units[j];
  }
  return factor;
}

/// Least squares on the columns of a factor that have been admitted so far.
template <typename Number>
class column_fit {
 public:
  /// What is left of a combination of the columns, and the sum of the norms of the terms that cancel to leave it.
  struct remainder {
    long double norm;
    long double terms;

    bool is_zero() const { return norm * most_cancellation <= terms; }
  };

  explicit column_fit(const column_table<Number>& factor)
      : factor_(factor), work_(factor.rows + factor.cols, factor.rows + 1), norms_(factor.cols) {
    for (std::size_t j = 0; j < factor.cols; ++j) {
      std::copy_n(factor.column(j), factor.rows, work_.column(0));
      norms_[j] = norm_of(work_.column(0), factor.rows);
    }
  }

  /// For the columns from `first` on, times `weights`. A remainder that is not zero is admitted.
  remainder fit(std::size_t first, std::span<const double> weights) {
    const std::size_t rows = factor_.rows;
    long double* const next = work_.column(rank_);
    std::fill_n(next, work_.rows, 0);
    for (std::size_t j = first; j < first + weights.size(); ++j) {
      const long double weight = weights[j - first];
      for (std::size_t i = 0; i < rows; ++i) next[i] += weight * factor_.column(j)[i];
      next[rows + j] = weight;
    }
    for (std::size_t k = 0; k < rank_; ++k)
      subtract_multiple(inner_product_of(work_.column(k), next, rows), work_.column(k), next, work_.rows);
    remainder left{rank_ < rows ? norm_of(next, rows) : 0, 0};
    for (std::size_t j = 0; j < factor_.cols; ++j) left.terms += std::fabs(next[rows + j]) * norms_[j];
    if (left.is_zero() || rank_ == rows) return left;
    std::for_each(next, next + work_.rows, [&](long double& x) { x /= left.norm; });
    ++rank_;
    return left;
  }

 private:
  const column_table<Number>& factor_;
  column_table<long double> work_;  // Orthonormal vectors, each above the weights that make it from the columns.
  std::vector<long double> norms_;
  std::size_t rank_ = 0;
};

}  // namespace

template <typename Number>
column_table<Number> factor_rows(const column_source<Number>& source, std::size_t cols,
                                 std::span<const std::uint32_t> rows) {
  if (rows.size() <= 256 + 8 * cols) {
    column_table<Number> block(rows.size(), cols);
    for (std::size_t j = 0; j < cols; ++j) source(j, rows, block.column(j));
    return triangular_form(std::move(block));
  }
  const column_table<Number> upper = factor_rows(source, cols, rows.first(rows.size() / 2));
  const column_table<Number> lower = factor_rows(source, cols, rows.subspan(rows.size() / 2));
  column_table<Number> both(upper.rows + lower.rows, cols);
  for (std::size_t j = 0; j < cols; ++j)
    std::copy_n(lower.column(j), lower.rows, std::copy_n(upper.column(j), upper.rows, both.column(j)));
  return triangular_form(std::move(both));
}

template <typename Number>
void shift_estimate<Number>::add(const column_table<Number>& factor, std::size_t rows) {
  rows_ += rows;
  column_fit<Number> columns(factor);
  const std::size_t predictors = factor.cols - response_.size();
  constexpr double one[] = {1};
  long double cancellation = 0;
  long double exact_fit = 0;
  // A predictor that repeats others is held by its prior. Without a response, any column may be the one that is fitted.
  for (std::size_t j = 0; j < predictors + (response_.empty() ? 0 : 1); ++j) {
    const auto left = columns.fit(j, j < predictors ? std::span<const double>(one) : response_);
    if (!left.is_zero()) {
      cancellation += left.terms / left.norm * (left.terms / left.norm);
    } else if (j == predictors || response_.empty()) {
      exact_fit = std::max(exact_fit, left.terms);
    }
    if (j + 1 == factor.cols || j == predictors) squared_residuals_ += left.norm * left.norm;
  }
  squared_shifts_ += cancellation * rows;
  squared_exact_fits_ += exact_fit * exact_fit;
}

template <typename Number>
double shift_estimate<Number>::total() const {
  const long double of_exact_fits = squared_exact_fits_ == 0 ? 0 : squared_exact_fits_ * rows_ / squared_residuals_;
  return static_cast<double>(column_error<Number> * std::sqrt(squared_shifts_ + of_exact_fits));
}

template column_table<double> factor_rows(const column_source<double>&, std::size_t, std::span<const std::uint32_t>);
template column_table<long double> factor_rows(const column_source<long double>&, std::size_t,
                                               std::span<const std::uint32_t>);
template class shift_estimate<double>;
template class shift_estimate<long double>;

}  // namespace stan_math_like::detail
