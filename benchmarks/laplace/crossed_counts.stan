data {
  int N, S, I;
  array[N] int subject, item, y;
  vector[N] x;
}
parameters {
  real a, b;
  real<lower=0> sigma_subject, sigma_item;
  vector[S] u;
  vector[I] v;
}
model {
  u ~ normal(0, sigma_subject);
  v ~ normal(0, sigma_item);
  y ~ poisson_log(a + b * x + u[subject] + v[item]);
}
