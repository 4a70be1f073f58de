// From a sparse Hessian to the basis that makes it diagonal, by Eigen's sparse Cholesky factorisation.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "stan_math_like/linalg/sparse_basis.hpp"
#include "stan_math_like/replay/sparse_hessian.hpp"

namespace stan_math_like::detail {

struct sparse_factor {
  sparse_basis basis;
  /// Of each coordinate of the basis.
  std::vector<double> precisions;
};

enum class upward_curvature : bool { fails, is_turned_down };

/// Of the precision `-hessian`. Nothing if the factor would have more than `most_terms`, or cannot be found.
std::optional<sparse_factor> factor_curvature(const sparse_hessian& hessian, std::size_t most_terms,
                                              upward_curvature rule);

/// Nothing too where it curves upward, or where the dense routines would be as quick.
std::optional<sparse_factor> factor_if_sparse(const sparse_hessian& hessian);

}  // namespace stan_math_like::detail
