// Counts on a grid, with a stationary Gaussian process on the torus as their log rate. Its covariance is circulant,
// so Fourier transforms give the eigenvalues and apply the square root.
data {
  int<lower=1> N;
  array[N * N] int<lower=0> y;
}
transformed data {
  matrix[N, N] distance;
  for (j in 1:N) {
    for (i in 1:N) distance[i, j] = hypot(min(i - 1, N + 1 - i), min(j - 1, N + 1 - j));
  }
}
parameters {
  real mu;
  real<lower=0> sigma;
  real<lower=0, upper=N / 16.0> length_scale;
  matrix[N, N] z;
}
model {
  matrix[N, N] spectrum = get_real(fft2(square(sigma) * exp(-distance / length_scale)));
  matrix[N, N] f = get_real(inv_fft2(sqrt(spectrum) .* fft2(z)));
  mu ~ normal(0, 2);
  sigma ~ normal(0, 1);
  to_vector(z) ~ std_normal();
  y ~ poisson_log(mu + to_vector(f));
}
