functions {
  real counts(vector theta, array[] int y, real mu) {
    return poisson_log_lpmf(y | mu + theta);
  }
  matrix kernel(array[] vector x, real alpha, real rho) {
    return add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-6);
  }
}
data {
  int N;
  array[N] vector[2] x;
  array[N] int y;
}
parameters {
  real<lower=0> alpha, rho;
  real mu;
}
model {
  alpha ~ normal(0, 1);
  rho ~ inv_gamma(5, 5);
  mu ~ normal(0, 2);
  target += laplace_marginal(counts, (y, mu), 1, kernel, (x, alpha, rho));
}
