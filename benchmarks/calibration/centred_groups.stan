// Two centred levels, with data that say little about some groups and much about others: a funnel at each level.
data {
  real misfit;
}
transformed data {
  int J = 9;
  array[J] int region = {1, 1, 1, 2, 2, 2, 3, 3, 3};
  vector[J] noise = [4, 2, 1, 4, 0.5, 0.2, 2, 1, 0.1]';
  real true_mu = normal_rng(0, 2);
  real true_omega = abs(normal_rng(0, 1));
  real true_tau = abs(normal_rng(0, 1));
  vector[3] true_level = to_vector(normal_rng(rep_vector(true_mu, 3), true_omega));
  vector[J] true_theta = to_vector(normal_rng(true_level[region], true_tau));
  array[J] real y = normal_rng(true_theta + misfit, noise);
}
parameters {
  real mu;
  real<lower=0> omega;
  real<lower=0> tau;
  vector[3] level;
  vector[J] theta;
}
model {
  mu ~ normal(0, 2);
  omega ~ std_normal();
  tau ~ std_normal();
  level ~ normal(mu, omega);
  theta ~ normal(level[region], tau);
  y ~ normal(theta, noise);
}
generated quantities {
  array[7] int below = {mu < true_mu, omega < true_omega, tau < true_tau, level[1] < true_level[1],
                        theta[1] < true_theta[1], theta[9] < true_theta[9],
                        normal_lpdf(y | theta, noise) < normal_lpdf(y | true_theta, noise)};
}
