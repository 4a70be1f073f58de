// A matrix of second derivatives, without the entries that are zero at every point.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace stan_math_like {

/// The lower triangle, in compressed columns: column j has the entries from `starts[j]` up to `starts[j + 1]`. Its rows
/// ascend from j, which is always there. The arrays suit `Eigen::Map<Eigen::SparseMatrix<double>>`.
struct sparse_hessian {
  std::vector<int> starts{0};
  std::vector<int> rows;
  std::vector<double> values;
  /// If not, it comes from differences of the gradient, and has every entry.
  bool is_exact = false;
  /// The products with a vector that it took.
  std::size_t products = 0;

  std::size_t dimension() const { return starts.size() - 1; }

  /// Either triangle.
  double operator()(std::size_t i, std::size_t j) const {
    const auto row = static_cast<int>(std::max(i, j));
    const auto end = rows.begin() + starts[std::min(i, j) + 1];
    const auto found = std::lower_bound(rows.begin() + starts[std::min(i, j)], end, row);
    return found != end && *found == row ? values[found - rows.begin()] : 0;
  }
};

}  // namespace stan_math_like
