// Counts with a non-centred intercept for each group.
data {
  real misfit;
}
transformed data {
  int J = 10;
  real true_mu = normal_rng(1, 0.5);
  real true_tau = lognormal_rng(-1, 0.5);
  vector[J] true_z = to_vector(normal_rng(rep_vector(0, J), 1));
  array[J] int y = poisson_log_rng(misfit + true_mu + true_tau * true_z);
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
model {
  mu ~ normal(1, 0.5);
  tau ~ lognormal(-1, 0.5);
  z ~ std_normal();
  y ~ poisson_log(mu + tau * z);
}
generated quantities {
  array[4] int below = {mu < true_mu, tau < true_tau, z[1] < true_z[1],
                        poisson_log_lpmf(y | mu + tau * z) < poisson_log_lpmf(y | true_mu + true_tau * true_z)};
}
