// The densities that have a second spelling for a huge concentration or count. expr/sharp_form.hpp says why.
#pragma once

#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {

extern const sharp_form sharp_gamma;
extern const sharp_form sharp_inv_gamma;
extern const sharp_form sharp_chi_square;
extern const sharp_form sharp_inv_chi_square;
extern const sharp_form sharp_scaled_inv_chi_square;
extern const sharp_form sharp_beta;
extern const sharp_form sharp_beta_proportion;
extern const sharp_form sharp_von_mises;
extern const sharp_form sharp_poisson;
extern const sharp_form sharp_poisson_log;
extern const sharp_form sharp_binomial;
extern const sharp_form sharp_binomial_logit;
extern const sharp_form sharp_beta_neg_binomial;
extern const sharp_form sharp_yule_simon;

/// The gamma log density of (y, alpha, beta), always in its second spelling, and with no checks.
const primitive& sharp_gamma_row();

}  // namespace stan_math_like::detail
