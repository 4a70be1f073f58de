// Stan Math's names for adjoints, and for starting a sweep from them.
#pragma once

#include <concepts>

#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like {

decltype(auto) adjoint_of(const operand auto& x) { return x.adj(); }

/// Sweeps from the adjoints as they are.
inline void grad() { var().grad(); }
/// `grad(x.vi_)` is `x.grad()`.
void grad(std::same_as<detail::tape_id> auto id) { var(0, id).grad(); }

}  // namespace stan_math_like
