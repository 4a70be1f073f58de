// All that the C++ of a Stan program needs, in namespace stan_math_like::detail::lang.
//
// How a Stan call `f(a, b)` is written:
//   element-wise  `call<f_row>(a, b)`; the operators are in calls.hpp
//   univariate    `density<NAME_family>(kept, a, b)`, `lcdf<NAME_family>(a, b)`, `lccdf`, `cdf`, and
//                 `random<NAME_family>(*c.random, a, b)`
//   any other     `lang::f(a, b)`. A density is called by its `_lpdf` or `_lpmf` name, with `kept` first; an `_rng`
//                 takes `*c.random` first, and a `_jacobian` takes `c`. A function argument `g` is passed as
//                 `[&](const auto&... x) { return g(c, x...); }`
// A call of Stan type real is wrapped in `real(...)`, except as a term of `target +=`, where a sum stays lazy without
// it. One of type int is wrapped in `as_int(...)`. An argument of type real is a `real` or a `var`, never a double.
//
// test/model/example_model.hpp holds a model written in this manner.
#pragma once

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/model/algebra.hpp"
#include "stan_math_like/model/builders.hpp"
#include "stan_math_like/model/calls.hpp"
#include "stan_math_like/model/densities.hpp"
#include "stan_math_like/model/emitted.hpp"
#include "stan_math_like/model/indexing.hpp"
#include "stan_math_like/model/lanes.hpp"
#include "stan_math_like/model/map_reduce.hpp"
#include "stan_math_like/model/markov.hpp"
#include "stan_math_like/model/messages.hpp"
#include "stan_math_like/model/multivariate.hpp"
#include "stan_math_like/model/program.hpp"
#include "stan_math_like/model/ragged.hpp"
#include "stan_math_like/model/reductions.hpp"
#include "stan_math_like/model/regressions.hpp"
#include "stan_math_like/model/reshaping.hpp"
#include "stan_math_like/model/solvers.hpp"
#include "stan_math_like/model/special.hpp"
#include "stan_math_like/model/stand_in.hpp"
#include "stan_math_like/model/transform_functions.hpp"
#include "stan_math_like/model/tuples.hpp"
#include "stan_math_like/support/stack_guard.hpp"
