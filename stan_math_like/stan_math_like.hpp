// The whole public library. doc/tutorial.md shows how to use it.
#pragma once

#include "stan_math_like/eigen.hpp"
#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/fun/reductions.hpp"
#include "stan_math_like/fun/results.hpp"
#include "stan_math_like/fun/views.hpp"
#include "stan_math_like/functionals.hpp"
#include "stan_math_like/linalg/functions.hpp"
#include "stan_math_like/prob/categorical.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/prob/glm.hpp"
#include "stan_math_like/prob/random.hpp"
#include "stan_math_like/rev/extension.hpp"
#include "stan_math_like/runtime/opencl_context.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/schedule/section.hpp"
