// All that the C++ of a Stan program needs, in namespace stan_math_like::detail::lang.
//
// How a Stan call `f(a, b)` is written:
//   an operator   as in C++ (values/operators.hpp), but for `lang::elt_multiply`, `elt_divide` and `dot_product`
//   element-wise  `f(a, b)`, after `constexpr auto f = call<f_row>;`
//   univariate    likewise, from builtins/densities.hpp: `normal_lpdf(y, a, b)`, `normal_lupdf(kept, y, a, b)`,
//                 `normal_rng(*c.random, a, b)`; but for containers `lanes::draw_all<normal_family>(c, a, b)`
//   any other     `lang::f(a, b)`. A density is called by its `_lpdf` or `_lpmf` name, with `kept` first; an `_rng`
//                 takes `*c.random` first, and a `_jacobian` takes `c`. A function argument `g` is passed as
//                 `[&](const auto&... x) { return g(c, x...); }`
// A call of Stan type real is wrapped in `real(...)`, except as a term of `target +=`, where a sum stays lazy without
// it. One of type int is wrapped in `as_int(...)`. An argument of type real is a `real` or a `var`, never a double.
//
// test/model/example_model.hpp holds a model written in this manner.
#pragma once

#include "stan_math_like/builtins/algebra.hpp"
#include "stan_math_like/builtins/builders.hpp"
#include "stan_math_like/builtins/densities.hpp"
#include "stan_math_like/builtins/laplace.hpp"
#include "stan_math_like/builtins/markov.hpp"
#include "stan_math_like/builtins/multivariate.hpp"
#include "stan_math_like/builtins/ragged.hpp"
#include "stan_math_like/builtins/reductions.hpp"
#include "stan_math_like/builtins/regressions.hpp"
#include "stan_math_like/builtins/reshaping.hpp"
#include "stan_math_like/builtins/special.hpp"
#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/lanes/lane_draws.hpp"
#include "stan_math_like/lanes/lanes.hpp"
#include "stan_math_like/platform/stack_guard.hpp"
#include "stan_math_like/program/map_reduce.hpp"
#include "stan_math_like/program/program.hpp"
#include "stan_math_like/program/transform_functions.hpp"
#include "stan_math_like/solvers/solvers.hpp"
#include "stan_math_like/transforms/stand_in.hpp"
#include "stan_math_like/values/emitted.hpp"
#include "stan_math_like/values/indexing.hpp"
#include "stan_math_like/values/messages.hpp"
#include "stan_math_like/values/operators.hpp"
#include "stan_math_like/values/tuples.hpp"
