// The Cholesky factor of a sparse precision whose pattern stays while its values change, and the entries of its
// inverse on that pattern (Takahashi, Fagan and Chin, 1973).
//
// The columns that fill in, as those of crossed effects do, come last and are one dense matrix, the *tail*. So nearly
// all the work of a large factor is that of gemm.hpp.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/replay/sparse_hessian.hpp"

namespace stan_math_like::detail {

class precision_factor {
 public:
  /// Throws std::length_error if the factor would have more than 2^28 entries.
  explicit precision_factor(const sparse_hessian& pattern);

  bool has_pattern_of(const sparse_hessian& hessian) const {
    return hessian.starts == pattern_starts_ && hessian.rows == pattern_rows_;
  }
  /// The side of the tail.
  std::size_t dense_columns() const { return order_.size() - head_; }

  /// Of `-hessian`, with `damping * (1 + |d|)` added to each diagonal entry d. False unless that is positive definite.
  bool factor(const sparse_hessian& hessian, double damping = 0);

  double log_determinant() const;
  /// Multiplies by the inverse.
  void solve(std::span<double> x);
  /// Turns standard normals into a draw whose covariance is the inverse.
  void correlate(std::span<double> x);
  /// As the pattern's values lie.
  std::vector<double> inverse_on_pattern();

 private:
  /// An entry of the head below the diagonal, as its row lists it.
  struct row_entry {
    std::uint32_t place, end_of_column;
  };

  void choose_order(const sparse_hessian& pattern);
  void list_head(const sparse_hessian& pattern);
  matrix_ref tail_of(std::vector<double>& values) const;
  std::size_t diagonal_place(std::size_t j) const;
  bool factor_head();
  void solve_transposed(std::span<double> x);

  std::vector<int> pattern_starts_, pattern_rows_;
  std::vector<std::uint32_t> order_;  // The coordinate of each column.
  std::size_t head_ = 0;
  // The head's columns. Each starts with its diagonal, and its rows rise.
  std::vector<std::uint32_t> starts_, rows_;
  std::vector<std::vector<row_entry>> left_of_;  // By row of the head.
  std::vector<std::uint32_t> places_;            // In `values_`, of each entry of the pattern.
  std::vector<double> values_;                   // The head, then the tail.
  std::vector<double> work_, inverse_;
};

}  // namespace stan_math_like::detail
