// One form of the embedded Laplace approximation for each value of `form`.
functions {
  matrix kernel(array[] real x, real alpha, real rho) {
    return add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-3);
  }
  real counts(vector theta, array[] int y) {
    return poisson_log_lpmf(y | theta);
  }
  real spread_counts(vector theta, tuple(real, vector) shape_and_mean, array[] int y) {
    return neg_binomial_2_lpmf(y | exp(theta + shape_and_mean.2), shape_and_mean.1);
  }
  // Each pair is a location and a log scale.
  real pairs(vector theta, vector z, real shift) {
    real total = 0;
    for (i in 1 : rows(theta) %/% 2) {
      total += normal_lpdf(z[2 * i - 1 : 2 * i] | theta[2 * i - 1] + shift, exp(0.3 * theta[2 * i]));
    }
    return total;
  }
  real heavy(vector theta, vector z, real scale) {
    return student_t_lpdf(z | 4, theta, scale);
  }
  real waves(vector theta, vector z, real scale) {
    return normal_lpdf(z | theta + 0.3 * sin(theta), scale) + sum(lgamma(3 + square(theta)) .* -inv_logit(z));
  }
}
data {
  int form;
}
transformed data {
  int N = 12;
  array[N] real x;
  array[N] int y, trials, group;
  vector[N] z;
  for (n in 1 : N) {
    x[n] = 0.4 * n;
    y[n] = n * n % 7;
    trials[n] = 5 + n % 3;
    group[n] = N + 1 - n;
    z[n] = 2 * sin(n * n);
  }
  vector[N] zeros = rep_vector(0, N);
}
parameters {
  real<lower=0> alpha, rho, eta;
  real mu;
}
model {
  vector[N] m = mu + 0.1 * mu * z;
  if (form == 1) {
    target += laplace_marginal(counts, (y, ), 1, kernel, (x, alpha, rho));
  } else if (form == 2) {
    target += laplace_marginal_tol(spread_counts, ((eta, m), y), 1, kernel, (x, alpha, rho),
                                   (0.1 * z, 1e-14, 200, 1, 100, 0));
  } else if (form == 3) {
    target += laplace_marginal_tol(pairs, (z, mu), 2, kernel, (x, alpha, rho), (zeros, 1e-14, 200, 3, 100, 1));
  } else if (form == 4) {
    target += laplace_marginal_tol(heavy, (z, eta), 1, kernel, (x, alpha, rho), (zeros, 1e-14, 200, 3, 100, 1));
  } else if (form == 5) {
    target += laplace_marginal_tol(waves, (z, eta), 1, kernel, (x, alpha, rho), (zeros, 1e-14, 200, 3, 100, 1));
  } else if (form == 6) {
    y ~ laplace_marginal_poisson_log(group, m, 1, kernel, (x, alpha, rho));
  } else if (form == 7) {
    target += laplace_marginal_tol_bernoulli_logit_lpmf(y | trials, m, 1, kernel, (x, alpha, rho),
                                                        generate_laplace_options(N));
  } else {
    target += laplace_marginal_neg_binomial_2_log_lupmf(y | group, rep_vector(eta, N), m, 1, kernel, (x, alpha, rho));
  }
}
generated quantities {
  tuple(array[N] real, real, real) prior = (x, alpha, rho);
  vector[N] drawn = laplace_latent_rng(counts, (y, ), 1, kernel, prior);
  vector[N] drawn_tol = laplace_latent_tol_rng(counts, (y, ), 1, kernel, prior, generate_laplace_options(z));
  vector[N] ready = laplace_latent_poisson_log_rng(reverse(y), group, zeros, 1, kernel, prior);
  vector[N] ready_tol = laplace_latent_tol_neg_binomial_2_log_rng(reverse(y), group, rep_vector(1e7, N), zeros, 1, kernel,
                                                                  prior, generate_laplace_options(N));
  tuple(vector[N], matrix[N, N]) solved = laplace_latent_solve(counts, (y, ), 1, kernel, prior);
}
