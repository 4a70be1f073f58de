// Stan's distributions over vectors and matrices.
//
// Where Stan vectorises, `y` and `mu` may each be one vector or an array of them.
#pragma once

#include "stan_math_like/support/rng.hpp"
#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

real multi_normal_lpdf(kept_terms kept, const tensor& y, const tensor& mu, const tensor& covariance);
real multi_normal_cholesky_lpdf(kept_terms kept, const tensor& y, const tensor& mu, const tensor& factor);
real multi_normal_prec_lpdf(kept_terms kept, const tensor& y, const tensor& mu, const tensor& precision);
real multi_student_t_lpdf(kept_terms kept, const tensor& y, real nu, const tensor& mu, const tensor& scale);
real multi_student_t_cholesky_lpdf(kept_terms kept, const tensor& y, real nu, const tensor& mu, const tensor& factor);
real multi_gp_lpdf(kept_terms kept, const tensor& y, const tensor& kernel, const tensor& w);
real multi_gp_cholesky_lpdf(kept_terms kept, const tensor& y, const tensor& factor, const tensor& w);
real gaussian_dlm_obs_lpdf(kept_terms kept, const tensor& y, const tensor& f, const tensor& g, const tensor& v,
                           const tensor& w, const tensor& m0, const tensor& c0);
tensor multi_normal_rng(rng& source, const tensor& mu, const tensor& covariance);
tensor multi_normal_cholesky_rng(rng& source, const tensor& mu, const tensor& factor);
tensor multi_normal_prec_rng(rng& source, const tensor& mu, const tensor& precision);
tensor multi_student_t_rng(rng& source, real nu, const tensor& mu, const tensor& scale);
tensor multi_student_t_cholesky_rng(rng& source, real nu, const tensor& mu, const tensor& factor);

real dirichlet_lpdf(kept_terms kept, const tensor& theta, const tensor& alpha);
real multinomial_lpmf(kept_terms kept, const tensor& counts, const tensor& theta);
real multinomial_logit_lpmf(kept_terms kept, const tensor& counts, const tensor& beta);
real dirichlet_multinomial_lpmf(kept_terms kept, const tensor& counts, const tensor& alpha);
tensor dirichlet_rng(rng& source, const tensor& alpha);
tensor multinomial_rng(rng& source, const tensor& theta, int trials);
tensor multinomial_logit_rng(rng& source, const tensor& beta, int trials);
tensor dirichlet_multinomial_rng(rng& source, const tensor& alpha, int trials);

real lkj_corr_lpdf(kept_terms kept, const tensor& y, real eta);
real lkj_corr_cholesky_lpdf(kept_terms kept, const tensor& factor, real eta);
real lkj_cov_lpdf(kept_terms kept, const tensor& y, const tensor& mu, const tensor& sigma, real eta);
real wishart_lpdf(kept_terms kept, const tensor& y, real nu, const tensor& scale);
real wishart_cholesky_lpdf(kept_terms kept, const tensor& y_factor, real nu, const tensor& scale_factor);
real inv_wishart_lpdf(kept_terms kept, const tensor& y, real nu, const tensor& scale);
real inv_wishart_cholesky_lpdf(kept_terms kept, const tensor& y_factor, real nu, const tensor& scale_factor);
tensor lkj_corr_rng(rng& source, int size, real eta);
tensor lkj_corr_cholesky_rng(rng& source, int size, real eta);
tensor wishart_rng(rng& source, real nu, const tensor& scale);
tensor wishart_cholesky_rng(rng& source, real nu, const tensor& scale_factor);
tensor inv_wishart_rng(rng& source, real nu, const tensor& scale);
tensor inv_wishart_cholesky_rng(rng& source, real nu, const tensor& scale_factor);

}  // namespace stan_math_like::detail::lang
