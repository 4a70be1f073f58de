data {
  int<lower=1> N;
  int<lower=1> J;
  int<lower=1> K;
  array[N] int<lower=1, upper=J> group;
  matrix[N, K] x;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[K] beta;
  vector[J] a;
}
model {
  mu ~ normal(0, 1);
  tau ~ normal(0, 1);
  beta ~ normal(0, 1);
  a ~ normal(mu, tau);
  y ~ bernoulli_logit(a[group] + x * beta);
}
