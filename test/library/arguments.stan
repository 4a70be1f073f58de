// Arguments for any function of the library, one of each type for each position and lane. calls.hpp adds the calls.
functions {
  vector decay(real t, vector y, real rate) { return -rate * y; }
  vector implicit_decay(real t, vector y, vector slope, real rate) { return slope + rate * y; }
  array[] real old_decay(real t, array[] real y, array[] real rate, array[] real x_r, array[] int x_i) {
    return {-rate[1] * y[1], y[1]};
  }
  real bell(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) { return exp(-theta[1] * x * x); }
  vector cubic(vector x, vector c) { return x .* square(x) + x - c; }
  vector old_cubic(vector x, vector c, array[] real x_r, array[] int x_i) { return cubic(x, c); }
  real squares(array[] real x, int first, int last, real a) { return a * dot_product(x, x); }
}
data {
  int which;
  int n;
  array[9] real r;
  array[9] int k;
  // Which constraints the vectors, the matrices and the lists of integers meet.
  array[3] int kinds;
  // Only so many positions and lanes are filled, and matrices only if they are needed.
  int S;
  int J;
  int has_matrices;
}
transformed data {
  vector[n] tiny = rep_vector(1e-10, n);
  vector[n] ramp = linspaced_vector(n, 0, 1);
  matrix[n, n] lags = abs(rep_matrix(ramp, n) - rep_matrix(ramp', n)) * (n - 1);
  matrix[n, n] centring = add_diag(rep_matrix(-1.0 / n, n, n), 1);
  array[S, J] int ints;
  array[S, J, n] int lists;
  for (s in 1:S) {
    ints[s] = rep_array(k[s], J);
    lists[s] = rep_array(kinds[3] ? append_array(linspaced_int_array(n - 1, 1, n - 1), {n + 1}) : rep_array(k[s], n), J);
  }
}
parameters {
  vector[9] t;
}
transformed parameters {
  array[S, J] real reals;
  array[S, J] vector[n] vectors;
  array[S, J] row_vector[n] rows_of;
  array[S * has_matrices] matrix[n, n] matrices;
  for (s in 1:S) {
    for (j in 1:J) {
      vector[n] rising = softmax(ramp * (1 + 0.1 * (s + t[s]) + 0.0037 * j));
      reals[s, j] = r[s] + 0.02 * t[s] + 0.001 * j;
      vectors[s, j] = kinds[1] == 0 ? rising : kinds[1] == 1 ? rising - 1.0 / n
                    : kinds[1] == 2 ? rising / norm2(rising) : r[s] + 0.02 * rising;
      rows_of[s, j] = vectors[s, j]';
    }
    if (!has_matrices) continue;
    matrix[n, n] fading = exp(lags * log(0.3 + 0.02 * (s + t[s])));
    matrix[n, n] shares = diag_pre_multiply(inv(fading * ones_vector(n)), fading);
    matrices[s] = kinds[2] == 0 ? fading : kinds[2] == 1 ? cholesky_decompose(fading)
                : kinds[2] == 2 ? shares : kinds[2] == 3 ? shares' : centring * fading * centring;
  }
  // TERMS
}
generated quantities {
  real drawn;
  // DRAWS
}
