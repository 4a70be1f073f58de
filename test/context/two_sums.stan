// One sum that is lifted and one that runs in slices, each in a section that tells where and how it ran.
functions {
  real squares(array[] real y, int first, int last, real mu) {
    real total = 0;
    profile("slice") {
      int n = 1;
      while (n <= size(y)) {
        total -= square(y[n] - mu);
        n += 1;
      }
    }
    return total;
  }
}
data {
  int N;
  array[N] real y;
}
parameters {
  real mu;
}
model {
  profile("rows") {
    for (n in 1:N) target += -exp(mu * y[n]);
  }
  target += reduce_sum(squares, y, 1, mu);
}
