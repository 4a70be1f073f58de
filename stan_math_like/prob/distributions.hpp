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

namespace stan_math_like {

// These only paste names together: each function is one call into family.hpp.
#define STANFUSE_DENSITY_AND_RNG(name, suffix)                   \
  template <bool Propto = false>                                 \
  auto name##suffix(const operand auto&... x) {                  \
    return sum_log_density<detail::name##_family, Propto>(x...); \
  }                                                              \
  auto name##_rng(auto&&... x) { return draw_from<detail::name##_family>(x...); }
#define STANFUSE_DISTRIBUTION(name, suffix)                                                         \
  STANFUSE_DENSITY_AND_RNG(name, suffix)                                                            \
  auto name##_cdf(const operand auto&... x) { return product_of_cdf<detail::name##_family>(x...); } \
  auto name##_lcdf(const operand auto&... x) { return sum_log_cdf<detail::name##_family>(x...); }   \
  auto name##_lccdf(const operand auto&... x) { return sum_log_ccdf<detail::name##_family>(x...); }

STANFUSE_DISTRIBUTION(normal, _lpdf)
STANFUSE_DISTRIBUTION(std_normal, _lpdf)
STANFUSE_DISTRIBUTION(student_t, _lpdf)
STANFUSE_DISTRIBUTION(cauchy, _lpdf)
STANFUSE_DISTRIBUTION(logistic, _lpdf)
STANFUSE_DISTRIBUTION(double_exponential, _lpdf)
STANFUSE_DISTRIBUTION(skew_double_exponential, _lpdf)
STANFUSE_DISTRIBUTION(gumbel, _lpdf)
STANFUSE_DISTRIBUTION(exp_mod_normal, _lpdf)
STANFUSE_DISTRIBUTION(skew_normal, _lpdf)
STANFUSE_DISTRIBUTION(lognormal, _lpdf)
STANFUSE_DISTRIBUTION(exponential, _lpdf)
STANFUSE_DISTRIBUTION(gamma, _lpdf)
STANFUSE_DISTRIBUTION(inv_gamma, _lpdf)
STANFUSE_DISTRIBUTION(chi_square, _lpdf)
STANFUSE_DISTRIBUTION(inv_chi_square, _lpdf)
STANFUSE_DISTRIBUTION(scaled_inv_chi_square, _lpdf)
STANFUSE_DISTRIBUTION(weibull, _lpdf)
STANFUSE_DISTRIBUTION(frechet, _lpdf)
STANFUSE_DISTRIBUTION(rayleigh, _lpdf)
STANFUSE_DISTRIBUTION(loglogistic, _lpdf)
STANFUSE_DISTRIBUTION(pareto, _lpdf)
STANFUSE_DISTRIBUTION(pareto_type_2, _lpdf)
STANFUSE_DISTRIBUTION(uniform, _lpdf)
STANFUSE_DISTRIBUTION(beta, _lpdf)
STANFUSE_DISTRIBUTION(beta_proportion, _lpdf)
STANFUSE_DISTRIBUTION(von_mises, _lpdf)

STANFUSE_DISTRIBUTION(bernoulli, _lpmf)
STANFUSE_DISTRIBUTION(binomial, _lpmf)
STANFUSE_DISTRIBUTION(beta_binomial, _lpmf)
STANFUSE_DISTRIBUTION(discrete_range, _lpmf)
STANFUSE_DISTRIBUTION(poisson, _lpmf)
STANFUSE_DISTRIBUTION(neg_binomial, _lpmf)
STANFUSE_DISTRIBUTION(neg_binomial_2, _lpmf)
STANFUSE_DISTRIBUTION(beta_neg_binomial, _lpmf)
STANFUSE_DISTRIBUTION(yule_simon, _lpmf)
STANFUSE_DENSITY_AND_RNG(bernoulli_logit, _lpmf)
STANFUSE_DENSITY_AND_RNG(hypergeometric, _lpmf)
STANFUSE_DENSITY_AND_RNG(poisson_log, _lpmf)
STANFUSE_DENSITY_AND_RNG(neg_binomial_2_log, _lpmf)
STANFUSE_DENSITY_AND_RNG(binomial_logit, _lpmf)

#undef STANFUSE_DISTRIBUTION
#undef STANFUSE_DENSITY_AND_RNG

}  // namespace stan_math_like
