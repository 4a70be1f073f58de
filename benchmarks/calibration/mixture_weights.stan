// The weights and the common spread of three normals: a simplex, a bounded scale and a lifted loop.
data {
  real misfit;
}
transformed data {
  int N = 40;
  vector[3] centre = [-3, 0, 3]';
  vector[3] true_weight = dirichlet_rng(rep_vector(2, 3));
  real true_sigma = uniform_rng(0.5, 1.5);
  vector[N] y;
  for (n in 1:N) y[n] = normal_rng(centre[categorical_rng(true_weight)], (1 + misfit) * true_sigma);
}
parameters {
  simplex[3] weight;
  real<lower=0.5, upper=1.5> sigma;
}
model {
  weight ~ dirichlet(rep_vector(2, 3));
  for (n in 1:N) {
    vector[3] part = log(weight);
    for (k in 1:3) part[k] += normal_lpdf(y[n] | centre[k], sigma);
    target += log_sum_exp(part);
  }
}
generated quantities {
  array[4] int below = {weight[1] < true_weight[1], weight[2] < true_weight[2], weight[3] < true_weight[3],
                        sigma < true_sigma};
}
