#include "stan_math_like/linalg/sparse_cholesky.hpp"

#include <Eigen/SparseCholesky>
#include <algorithm>
#include <cmath>
#include <limits>

namespace stan_math_like::detail {
namespace {

using compressed_columns = Eigen::SparseMatrix<double>;

struct ordered_factor : Eigen::SimplicialLDLT<compressed_columns> {
  /// Known before the work.
  std::size_t terms() const { return static_cast<std::size_t>(m_nonZerosPerCol.cast<std::int64_t>().sum()); }
  std::uint32_t coordinate(Eigen::Index place) const {
    return static_cast<std::uint32_t>(permutationPinv().indices()[place]);
  }
};

double& diagonal_entry(compressed_columns& lower, Eigen::Index j) { return lower.valuePtr()[lower.outerIndexPtr()[j]]; }

/// Raises the diagonal at each pivot that is not clearly positive, so that the pivot changes sign. False if none is.
bool repair_pivots(const ordered_factor& factor, compressed_columns& precision) {
  constexpr double least_share = 1e-12;
  const Eigen::VectorXd pivots = factor.vectorD();
  bool has_repaired = false;
  for (Eigen::Index k = 0; k < pivots.size(); ++k) {
    double& entry = diagonal_entry(precision, factor.coordinate(k));
    if (pivots[k] > least_share * std::fabs(entry)) continue;
    entry += 2 * std::fabs(pivots[k]) + 2 * least_share * std::fabs(entry);
    has_repaired = true;
  }
  return has_repaired;
}

sparse_factor as_basis(const ordered_factor& factor) {
  const Eigen::VectorXd pivots = factor.vectorD();
  sparse_factor result{{}, std::vector<double>(pivots.size())};
  sparse_basis& basis = result.basis;
  for (Eigen::Index k = 0; k < pivots.size(); ++k) {
    result.precisions[factor.coordinate(k)] = pivots[k];
    for (compressed_columns::InnerIterator term(factor.matrixL().nestedExpression(), k); term; ++term)
      basis.add_term(factor.coordinate(k), factor.coordinate(term.row()), term.value());
  }
  return result;
}

}  // namespace

std::optional<sparse_factor> factor_curvature(const sparse_hessian& hessian, std::size_t most_terms,
                                              upward_curvature rule) {
  const int most_repairs = rule == upward_curvature::fails ? 0 : 30;
  const auto size = static_cast<Eigen::Index>(hessian.dimension());
  compressed_columns precision = -Eigen::Map<const compressed_columns>(
      size, size, hessian.starts.back(), hessian.starts.data(), hessian.rows.data(), hessian.values.data());
  ordered_factor factor;
  factor.analyzePattern(precision);
  if (factor.terms() > most_terms) return std::nullopt;
  for (int repairs = 0; repairs <= most_repairs; ++repairs) {
    factor.factorize(precision);
    if (factor.info() != Eigen::Success || !factor.vectorD().allFinite()) break;
    if (!repair_pivots(factor, precision)) return as_basis(factor);
  }
  return std::nullopt;
}

std::optional<sparse_factor> factor_if_sparse(const sparse_hessian& hessian) {
  constexpr std::size_t least_dimension = 200, sparsest_dense = 16;
  const std::size_t size = hessian.dimension(), most_terms = size * size / sparsest_dense;
  if (size < least_dimension || hessian.rows.size() > most_terms) return std::nullopt;
  return factor_curvature(hessian, std::min<std::size_t>(most_terms, std::numeric_limits<int>::max()),
                          upward_curvature::fails);
}

}  // namespace stan_math_like::detail
