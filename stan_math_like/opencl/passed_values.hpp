// A GPU's kernel whose packed arguments are its first parameter, and so need no upload.
#pragma once

#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

/// Rewrites the stage's kernel so. False, and `text` is as it was, where that would be slower or is not possible.
bool pass_by_value(const plan& whole, const stage& sweep, kernel_text& text);

}  // namespace stan_math_like::detail
