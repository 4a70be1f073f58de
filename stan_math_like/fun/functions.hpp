// All element-wise functions. Stan's function `f` has the row `detail::f_row`, and the template `f` for C++ callers.
#pragma once

#include "stan_math_like/fun/bessel.hpp"
#include "stan_math_like/fun/elementary.hpp"
#include "stan_math_like/fun/gamma.hpp"
#include "stan_math_like/fun/hypergeometric.hpp"
#include "stan_math_like/fun/incomplete.hpp"
#include "stan_math_like/fun/lambert.hpp"
#include "stan_math_like/fun/log_scale.hpp"
#include "stan_math_like/fun/normal.hpp"
#include "stan_math_like/fun/trigonometry.hpp"
