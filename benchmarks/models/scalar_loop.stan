// Nearly all of its time goes to one recursion in transformed data.
data {
  int<lower=0> N;
}
transformed data {
  real level = 0;
  for (n in 1:N) level = 0.999 * level + (n % 7 - 3) * 0.01;
}
parameters {
  real mu;
}
model {
  mu ~ normal(level, 1);
}
