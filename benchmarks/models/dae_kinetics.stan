// Robertson's stiff reactions, with the conservation of mass as a constraint.
functions {
  vector reactions(real t, vector y, vector slope, vector rate) {
    real forward = rate[1] * y[1] - rate[2] * y[2] * y[3];
    return [slope[1] + forward, slope[2] - forward + rate[3] * square(y[2]), sum(y) - 1]';
  }
}
data {
  int<lower=2> N;
}
transformed data {
  array[N] real times = exp(linspaced_array(N, -1, 6));
}
parameters {
  vector<offset=log([0.04, 1e4, 3e7]')>[3] log_rate;
}
model {
  vector[3] rate = exp(log_rate);
  array[N] vector[3] y = dae(reactions, [1, 0, 0]', [-rate[1], rate[1], 0]', 0, times, rate);
  for (n in 1:N) y[n, 3] ~ normal(0.6 * n / N, 0.1);
}
