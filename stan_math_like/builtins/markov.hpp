// Hidden Markov models. Column n of `log_omega` holds each state's log density of observation n, row i of `gamma` the
// chances of moving from state i, and `rho` those of the first state.
#pragma once

#include "stan_math_like/support/rng.hpp"
#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

real hmm_marginal(const tensor& log_omega, const tensor& gamma, const tensor& rho);
tensor hmm_hidden_state_prob(const tensor& log_omega, const tensor& gamma, const tensor& rho);
tensor hmm_latent_rng(rng& source, const tensor& log_omega, const tensor& gamma, const tensor& rho);

}  // namespace stan_math_like::detail::lang
