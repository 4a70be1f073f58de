// Ratings as products of a user's and an item's latent factors.
data {
  int<lower=0> N;
  int<lower=1> K;
  int<lower=1> n_user;
  int<lower=1> n_item;
  array[N] int<lower=1, upper=n_user> user;
  array[N] int<lower=1, upper=n_item> item;
  vector[N] rating;
}
parameters {
  array[n_user] vector[K] U;
  array[n_item] vector[K] V;
  real<lower=0> sigma;
}
model {
  vector[N] mu;
  for (n in 1:N) mu[n] = dot_product(U[user[n]], V[item[n]]);
  for (u in 1:n_user) U[u] ~ std_normal();
  for (i in 1:n_item) V[i] ~ std_normal();
  sigma ~ exponential(1);
  rating ~ normal(mu, sigma);
}
