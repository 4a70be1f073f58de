// Newton's method, with the Hessian of model/hessian.hpp.
#pragma once

#include <memory>

#include "stan_math_like/optimizers/optimizer.hpp"

namespace stan_math_like {

std::unique_ptr<optimizer> make_newton(const optimizer_setup& setup);

}  // namespace stan_math_like
