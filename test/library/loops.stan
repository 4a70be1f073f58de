// The frame of the differential test. `which` picks one loop; the test adds generated ones at the marked line.
functions {
  real early(real t, int y, vector c) {
    if (y == 0) return t;
    real shifted = t + c[y];
    for (j in 1:3) {
      if (y == j + 1) return shifted * c[y - 1];
    }
    return -shifted;
  }
  real checked(real t) {
    if (t < -0.25) reject("too small: ", t);
    return t;
  }
  void add_lp(real t, int y) {
    if (y == 2) return;
    t ~ student_t(3, y, 2);
  }
  real part_lpmf(array[] int y, int start, int end, matrix X, vector c) {
    real total = 0;
    for (n in 1:size(y)) {
      int nn = n + start - 1;
      total += poisson_log_lupmf(y[n] | X[nn] * c[1:3]);
    }
    return total;
  }
}
data {
  int which;
}
transformed data {
  int N = 150;
  int none = 0;
  vector[N] x = sin(linspaced_vector(N, 1, 400));
  matrix[N, 3] X = to_matrix(cos(linspaced_vector(3 * N, 1, 999)), N, 3);
  array[N] int k;  // In 0..4.
  array[N] int h;  // In 0..5, so out of range for c where it is 0.
  array[N] int g;  // In 1..N, with repeats.
  for (n in 1:N) {
    k[n] = (n * n + n %/% 3) % 5;
    h[n] = (n * 7 + n %/% 4) % 6;
    g[n] = (n * n) % N + 1;
  }
}
parameters {
  real a;
  real b;
  vector[5] c;
  vector[N] z;
}
model {
  vector[N] v = 0.5 * z;
  matrix[N, 3] M = b * X;
  array[N] vector[3] A = rep_array(c[1:3], N);
  vector[5] totals = c;
  vector[3] row = c[3:5];
  real s = a;
  real temporary;
  int count = 0;

  if (which == 1) for (n in 1:N) for (j in 1:3) M[n, j] = X[n, j] * c[j] + z[n];
  if (which == 2) for (j in 1:3) { real w = c[j]; for (n in 1:N) A[n, j] = w * z[g[n]] + n; }
  if (which == 3) for (n in 2:N) { v[n] = 0.5 * v[n - 1] + a; x[n] ~ normal(v[n] - v[n - 1], exp(b)); }
  if (which == 4) target += reduce_sum(part_lupmf, k, 1, X, c);
  if (which == 5) for (n in 4:N) z[n] ~ normal(sum(z[(n - 3):(n - 1)]), 2);
  if (which == 6) for (n in 1:N) X[n]' ~ multi_normal_cholesky(c[1:3] * z[n], [[1, 0, 0], [a, 2, 0], [b, a, exp(b)]]);
  if (which == 7) for (n in 1:N) softmax(X[n]' * a) ~ dirichlet(exp(c[1:3]));
  if (which == 8) for (n in 1:N) { for (j in 1:3) M[n, j] = z[n] * j; target += square(M[n, k[n] % 3 + 1]); }
  if (which == 9) for (n in 1:N) k[n] ~ poisson(exp(z[n])) T[0, 4];
  if (which == 10) for (n in 1:20) M[n + 5, 2] = z[n];
  // A zero adjoint meets an infinite derivative: in a sum, through a stored array, and at a value that all rows share.
  if (which == 11) for (n in 1:N) target += log_sum_exp(log(k[n] * exp(z[n])), a) + exp(-exp(800 * k[n] + b));
  if (which == 12) { for (n in 1:N) v[n] = inv_logit(log(k[n] * exp(a))); for (n in 2:N) v[n] += v[n - 1] / 2; }
  if (which == 13) for (n in 1:N) target += log_sum_exp({log(0 * a), z[n], log(0 * z[n])}) + exp(log(k[n]) * exp(b));
  // A diagonal of a matrix that is not stored: replaced, added to, and alone.
  if (which == 14 || which == 15 || which == 18) {
    matrix[N, N] K = gp_exp_quad_cov(to_array_1d(x), exp(a), exp(b));
    if (which == 14) for (n in 1:N) K[n, n] = z[n];
    if (which == 15) for (n in 1:N) if (k[n] > 0) K[n, n] += z[n] * a;
    if (which == 18) K += diag_matrix(z);
    v = K * z;
  }
  if (which == 16) for (n in 1:N) {
    v[n] = log_sum_exp(z[n:N]) + prod(head(x, n) + a);
    for (t in 1:N) v[n] += normal_lpdf(x[t] | t < n ? a : b, 9);
  }
  if (which == 17) for (n in 1:30) { real w = exp(z[n]); for (t in (5 * n - 4):(5 * n - k[n])) v[t] = w * x[t]; }
  // GENERATED

  target += dot_product(x, v) + sum(X .* M) + dot_self(totals) + prod(row) + sin(s) + count * b;
  for (j in 1:3) target += dot_product(X[, j], to_vector(A[, j]));
}
