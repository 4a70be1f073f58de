data {
  int<lower=1> N;
  int<lower=1> J;
  int<lower=1> K;
  array[N] int<lower=1, upper=J> group;
  matrix[N, K] x;
  array[N] int<lower=0> counts;
}
parameters {
  real<lower=0> shape;
  real<lower=0> rate;
  vector[K] beta;
  vector<lower=0>[J] a;
}
model {
  shape ~ gamma(2, 0.5);
  rate ~ gamma(2, 0.5);
  beta ~ normal(0, 1);
  a ~ gamma(shape, rate);
  for (n in 1:N) counts[n] ~ poisson(a[group[n]] * exp(x[n] * beta));
}
