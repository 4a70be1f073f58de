// All univariate distributions. Stan's `NAME` is `detail::NAME_family`; C++ callers get Stan Math's functions.
#pragma once

#include "stan_math_like/prob/binomial.hpp"
#include "stan_math_like/prob/bounded.hpp"
#include "stan_math_like/prob/categorical.hpp"
#include "stan_math_like/prob/counts.hpp"
#include "stan_math_like/prob/family.hpp"
#include "stan_math_like/prob/glm.hpp"
#include "stan_math_like/prob/positive.hpp"
#include "stan_math_like/prob/random.hpp"
#include "stan_math_like/prob/unbounded.hpp"
#include "stan_math_like/prob/wiener.hpp"
