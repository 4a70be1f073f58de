// Proportions whose mean and precision both have predictors, so each row has three log gammas of its own.
data {
  int<lower=0> N;
  int<lower=0> K;
  matrix[N, K] X;
  vector<lower=0, upper=1>[N] y;
}
parameters {
  real alpha;
  vector[K] beta;
  real log_precision;
  vector[K] gamma;
}
model {
  vector[N] mu = inv_logit(alpha + X * beta);
  vector[N] phi = exp(log_precision + X * gamma);
  alpha ~ normal(0, 2);
  beta ~ normal(0, 1);
  log_precision ~ normal(2, 2);
  gamma ~ normal(0, 1);
  y ~ beta(mu .* phi, (1 - mu) .* phi);
}
