// Paired comparisons: each row takes two strengths from one vector.
data {
  int<lower=0> N;
  int<lower=1> n_player;
  array[N] int<lower=1, upper=n_player> home;
  array[N] int<lower=1, upper=n_player> away;
  array[N] int<lower=0, upper=1> home_won;
}
parameters {
  vector[n_player] strength;
  real advantage;
  real<lower=0> spread;
}
model {
  strength ~ normal(0, spread);
  advantage ~ normal(0, 1);
  spread ~ lognormal(0, 0.5);
  home_won ~ bernoulli_logit(advantage + strength[home] - strength[away]);
}
