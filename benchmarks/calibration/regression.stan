// A line through points far from the origin, so that its intercept and slope are strongly correlated.
data {
  real misfit;
}
transformed data {
  int N = 20;
  vector[N] x = linspaced_vector(N, 8, 12);
  real true_a = normal_rng(0, 10);
  real true_b = normal_rng(0, 1);
  real true_sigma = lognormal_rng(0, 0.5);
  array[N] real y = normal_rng(true_a + true_b * x, (1 + misfit) * true_sigma);
}
parameters {
  real a;
  real b;
  real<lower=0> sigma;
}
model {
  a ~ normal(0, 10);
  b ~ normal(0, 1);
  sigma ~ lognormal(0, 0.5);
  y ~ normal(a + b * x, sigma);
}
generated quantities {
  array[4] int below = {a < true_a, b < true_b, sigma < true_sigma,
                        normal_lpdf(y | a + b * x, sigma) < normal_lpdf(y | true_a + true_b * x, true_sigma)};
}
