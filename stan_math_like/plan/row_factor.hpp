// The triangular factor R of some rows of data D, for which |R c| = |D c|, and how far its rounding can be trusted.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace stan_math_like::detail {

template <typename Number>
struct column_table {
  column_table(std::size_t height, std::size_t width) : rows(height), cols(width), values(height * width) {}

  Number* column(std::size_t j) { return values.data() + j * rows; }
  const Number* column(std::size_t j) const { return values.data() + j * rows; }

  std::size_t rows;
  std::size_t cols;
  std::vector<Number> values;
};

/// Writes some rows of one column of D.
template <typename Number>
using column_source = std::function<void(std::size_t column, std::span<const std::uint32_t> rows, Number* into)>;

/// A column that depends on earlier ones adds no row. For `double` and `long double`.
template <typename Number>
column_table<Number> factor_rows(const column_source<Number>& source, std::size_t cols,
                                 std::span<const std::uint32_t> rows);

/// Estimates how far, in posterior standard deviations, the rounding of the factors of all groups moves the mode of a
/// regression on them. Each column of R is off by a few roundings of its norm, so the shift is about
/// epsilon * sum(|c_j| |D_j|) / s, with s the size of one residual.
template <typename Number>
class shift_estimate {
 public:
  /// `response` has the coefficients of the last columns, which are constants.
  explicit shift_estimate(std::vector<double> response) : response_(std::move(response)) {}

  void add(const column_table<Number>& factor, std::size_t rows);
  /// Not finite if the data are not, or if they fit exactly.
  double total() const;

 private:
  std::vector<double> response_;
  long double squared_shifts_ = 0;  // Over the square of the relative error.
  // A group that fits exactly says nothing about s, so it is judged by the residuals of all.
  long double squared_exact_fits_ = 0;
  long double squared_residuals_ = 0;
  std::size_t rows_ = 0;
};

}  // namespace stan_math_like::detail
