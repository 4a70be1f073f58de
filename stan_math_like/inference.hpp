// Models, samplers and optimisers, for C++ programs. doc/inference.md shows how to use them, and how to add one.
#pragma once

#include "stan_math_like/cmdstan/algorithms.hpp"
#include "stan_math_like/cmdstan/model_main.hpp"
#include "stan_math_like/model/hessian.hpp"
#include "stan_math_like/optimizers/newton_optimizer.hpp"
#include "stan_math_like/optimizers/quasi_newton.hpp"
#include "stan_math_like/samplers/sample_chain.hpp"
