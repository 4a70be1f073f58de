// Over-dispersed counts whose shape has predictors too.
data {
  int<lower=0> N;
  int<lower=0> K;
  matrix[N, K] X;
  array[N] int<lower=0> y;
}
parameters {
  real alpha;
  vector[K] beta;
  real log_shape;
  vector[K] gamma;
}
model {
  alpha ~ normal(0, 2);
  beta ~ normal(0, 1);
  log_shape ~ normal(1, 2);
  gamma ~ normal(0, 1);
  y ~ neg_binomial_2_log(alpha + X * beta, exp(log_shape + X * gamma));
}
