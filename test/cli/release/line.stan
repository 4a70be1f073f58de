transformed data {
  vector[40] x = linspaced_vector(40, -1, 1);
  vector[40] y = 1 + 2 * x + sin(9 * x);
}
parameters {
  vector[2] beta;
  real<lower=0> sigma;
}
model {
  profile("rows") {
    y ~ normal(beta[1] + beta[2] * x, sigma);
  }
}
generated quantities {
  real next = normal_rng(beta[1], sigma);
}
