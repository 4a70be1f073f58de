// The whole public library. doc/tutorial.md shows how to use it.
#pragma once

#include "stan_math_like/eigen.hpp"
#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/fun/reductions.hpp"
#include "stan_math_like/fun/views.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/schedule/section.hpp"
