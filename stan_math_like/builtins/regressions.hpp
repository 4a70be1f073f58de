// Stan's generalised linear models, and its distributions over categories.
#pragma once

#include "stan_math_like/support/rng.hpp"
#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

summands bernoulli_logit_glm_lpmf(kept_terms kept, arg y, const tensor& x, arg alpha, const tensor& beta);
summands poisson_log_glm_lpmf(kept_terms kept, arg y, const tensor& x, arg alpha, const tensor& beta);
summands binomial_logit_glm_lpmf(kept_terms kept, arg y, arg trials, const tensor& x, arg alpha, const tensor& beta);
summands neg_binomial_2_log_glm_lpmf(kept_terms kept, arg y, const tensor& x, arg alpha, const tensor& beta, arg phi);
summands normal_id_glm_lpdf(kept_terms kept, arg y, const tensor& x, arg alpha, const tensor& beta, arg sigma);
summands categorical_logit_glm_lpmf(kept_terms kept, arg y, const tensor& x, const tensor& alpha, const tensor& beta);
summands ordered_logistic_glm_lpmf(kept_terms kept, arg y, const tensor& x, const tensor& beta, const tensor& cuts);
tensor bernoulli_logit_glm_rng(rng& source, const tensor& x, const tensor& alpha, const tensor& beta);

summands categorical_lpmf(kept_terms kept, arg y, const tensor& theta);
summands categorical_logit_lpmf(kept_terms kept, arg y, const tensor& beta);
summands ordered_logistic_lpmf(kept_terms kept, arg y, arg eta, const tensor& cuts);
summands ordered_probit_lpmf(kept_terms kept, arg y, arg eta, const tensor& cuts);
int categorical_rng(rng& source, const tensor& theta);
int categorical_logit_rng(rng& source, const tensor& beta);
int ordered_logistic_rng(rng& source, real eta, const tensor& cuts);
int ordered_probit_rng(rng& source, real eta, const tensor& cuts);

}  // namespace stan_math_like::detail::lang
