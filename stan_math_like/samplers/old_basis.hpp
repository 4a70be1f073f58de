// Stanfuse once gave `sum_to_zero_matrix` another basis than Stan's. A chain that was checkpointed in it goes on in it,
// since a diagonal metric, and all that a warm-up has gathered, have no equal in the new one.
#pragma once

#include <memory>

#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

/// `target`, which must outlive the result, with its point in the old coordinates.
std::unique_ptr<model> in_old_basis(const model& target);

}  // namespace stan_math_like::detail
