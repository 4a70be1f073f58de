// Each generated quantity shows one rule of the language. The names are C++'s and OpenCL's on purpose.
functions {
  int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
  real twice(real x) { return 2 * x; }
  int twice(int x) { return 20 * x; }
  tuple(real, array[] int) pair(int n) { return (n, {n, n + 1}); }
  int noisy(int n) { print("noisy \ 100% ??/ ", n); return n; }
  real positive_jacobian(real x) { jacobian += x; return exp(x); }
  real own_lpdf(real y, real mu) { return normal_lupdf(y | mu, 2); }
  real first_positive(vector v) {
    profile("search") {
      for (x in v) if (x > 0) return x;
    }
    return 0;
  }
}
data {
  int<lower=0> kernel;
  array[2] tuple(int, vector[2]) local;
  array[twice(1) - 18] real<lower=0> errno;
}
parameters {
  real class;
  tuple(real<lower=class>, array[1] real<offset=1, multiplier=2>) NAN;
}
transformed parameters {
  real scale = positive_jacobian(class);
}
model {
  class ~ own(1);
  target += own_lpdf(NAN.1 | 0);
  NAN.2[1] ~ exponential(scale) T[, 3];
  target += errno[kernel];
}
generated quantities {
  array[6] int integers = {-7 %/% 2, -7 % 2, fibonacci(10), twice(2), !0 + (1 < 2), abs(-3)};
  array[3] real reals = {twice(2.0), -2 ^ 2, first_positive([-1, 3, 5]')};
  array[2] int once = {10, 20};
  vector[4] shifted = [1, 2, 3, 4]';
  matrix[2, 2] m = [[1, 2], [3, 4]];
  real visited = 0;
  array[2] tuple(real, vector[2]) copies = local;
  int counted = num_elements(local);
  real cubes = 0;
  real left;
  array[2] int right;

  once[noisy(2)] += 1;
  shifted[2:] = shifted[:3];
  for (entry in m) visited = 10 * visited + entry;
  m[{2, 1}, 1] = m[1]';
  copies[1].2[2] = size(local);
  copies[2] = copies[1];
  (left, right) = pair(5);
  for (i in 1:2) {
    real base = i;
    for (j in 1:2) {
      cubes = 10 * cubes + pow(base, 3) + (j > 2 ? sum(shifted[:9]) : 0);
      print(twice(1.0 * noisy(1)));
    }
  }
  while (1) {
    left += 1;
    if (left < 8) continue;
    break;
  }
  print(local[1], " ", right);
}
