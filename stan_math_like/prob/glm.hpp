// Generalised linear models. Each is a density of `alpha + x * beta`, which the planner fuses like any other.
//
// The untyped functions give a lazy array with the log density of each observation. `x` has one row for each
// observation, or a single row for all of them; `beta` is a column. Bit i of `kept` stands for argument i.
#pragma once

#include <vector>

#include "stan_math_like/prob/categorical.hpp"

namespace stan_math_like {
namespace detail {

array bernoulli_logit_glm_terms(const array& y, const array& x, const array& alpha, const array& beta, kept_terms kept);
array poisson_log_glm_terms(const array& y, const array& x, const array& alpha, const array& beta, kept_terms kept);
array binomial_logit_glm_terms(const array& y, const array& trials, const array& x, const array& alpha,
                               const array& beta, kept_terms kept);
array neg_binomial_2_log_glm_terms(const array& y, const array& x, const array& alpha, const array& beta,
                                   const array& phi, kept_terms kept);
array normal_id_glm_terms(const array& y, const array& x, const array& alpha, const array& beta, const array& sigma,
                          kept_terms kept);
/// `alpha` has one element, and `beta` one column, for each category.
array categorical_logit_glm_terms(const array& y, const array& x, const array& alpha, const array& beta,
                                  kept_terms kept);
/// `cuts` is a vector of either kind.
array ordered_logistic_glm_terms(const array& y, const array& x, const array& beta, const array& cuts, kept_terms kept);

std::vector<int> draw_bernoulli_logit_glm(rng& source, const array& x, const array& alpha, const array& beta);

}  // namespace detail

template <bool Propto = false>
auto bernoulli_logit_glm_lpmf(const operand auto&... x) {
  return detail::summed_terms<Propto>(detail::bernoulli_logit_glm_terms, x...);
}

template <bool Propto = false>
auto poisson_log_glm_lpmf(const operand auto&... x) {
  return detail::summed_terms<Propto>(detail::poisson_log_glm_terms, x...);
}

template <bool Propto = false>
auto binomial_logit_glm_lpmf(const operand auto&... x) {
  return detail::summed_terms<Propto>(detail::binomial_logit_glm_terms, x...);
}

template <bool Propto = false>
auto neg_binomial_2_log_glm_lpmf(const operand auto&... x) {
  return detail::summed_terms<Propto>(detail::neg_binomial_2_log_glm_terms, x...);
}

template <bool Propto = false>
auto normal_id_glm_lpdf(const operand auto&... x) {
  return detail::summed_terms<Propto>(detail::normal_id_glm_terms, x...);
}

template <bool Propto = false>
auto categorical_logit_glm_lpmf(const operand auto&... x) {
  return detail::summed_terms<Propto>(detail::categorical_logit_glm_terms, x...);
}

template <bool Propto = false>
auto ordered_logistic_glm_lpmf(const operand auto&... x) {
  return detail::summed_terms<Propto>(detail::ordered_logistic_glm_terms, x...);
}

std::vector<int> bernoulli_logit_glm_rng(const operand auto& x, const operand auto& alpha, const operand auto& beta,
                                         rng& source) {
  return detail::draw_bernoulli_logit_glm(source, detail::lower(x), detail::lower(alpha), detail::lower(beta));
}

}  // namespace stan_math_like
