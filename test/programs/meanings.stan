// One case for each value of `which`; meanings_test.cpp has the right values.
functions {
  real unit_lpdf(vector y, vector mu) { return normal_lpdf(y | mu, 1); }
  real unit_lcdf(real bound, vector mu) { return normal_lcdf(bound | mu, 1); }
  real unit_lccdf(real bound, vector mu) { return normal_lccdf(bound | mu, 1); }
  real shared_lpdf(vector y, vector p) { return normal_lpdf(y | p[1], p[2]); }
  real shared_lccdf(real bound, vector p) { return normal_lccdf(bound | p[1], p[2]); }
  real halves(array[] real s, int first, int last) { return size(s) > 1 ? reduce_sum(halves, s, 1) : -square(s[1]); }
  real endless(real x) {
    return endless(x) + 1;
  }
  void spin(int k) { spin(k); }
  real first_of(int n) { for (i in 1:n) return i; }
  real weighed(array[] vector x) {
    real total = 0;
    for (v in x) total = 10 * total + sum(v);
    return total;
  }
  void observe_lp(real y, real upper_end) { y ~ uniform(-upper_end, upper_end); }
}
data {
  int which;
}
transformed data {
  vector[3] y = [0.5, 1.5, 2.5]';
  vector[40] ramp = linspaced_vector(40, 1, 40);
}
parameters {
  real a;
}
model {
  if (which == 1) for (n in 1:40) ramp[n] ~ normal(ramp[n] < a ? 0.0 : 3.0, 10);
  if (which == 2) for (n in 1:3) if (y[n] < a) y[n] ~ normal(0, 1); else y[n] ~ normal(3, 2);
  if (which == 3) y ~ unit(a * y) T[0, ];
  if (which == 4) y ~ unit(a * y) T[0, 3];
  if (which == 5) y ~ shared([a, 1]') T[0, ];
  if (which == 6) (y + 40) ~ normal(a, 1) T[40, 43];
  if (which == 7) target += reduce_sum(halves, {a, 2 * a, 3 * a, 4 * a, 5 * a}, 1);
  if (which == 8) target += endless(a);
  if (which == 9) spin(1);
  if (which == 10) target += first_of(a > 0);
  if (which == 11) target += weighed(reverse(append_array(exp({a * y, a * y[1:2]}), {y[3:3]}))) + {y, a * y[1:1]}[2, 1];
  if (which == 12) target += {y, y[1:2]}[2, 3];
  if (which == 13) target += to_matrix({y', y[1:2]'});
  if (which == 14) {
    vector[3] stock = y;
    int t = 1;
    for (level in stock) {
      if (t < 3) stock[t + 1] += a * level;
      t += 1;
    }
    target += stock[3];
  }
  if (which == 15) target += segment(y, 3, 2);
  if (which == 16) ramp ~ uniform(a, 30.5);
  if (which == 17) for (n in 1:40) if (n > 20) ramp[n] ~ uniform(a, 30.5);
  if (which == 18) for (n in 1:3) observe_lp(y[n], 2 + a);
  if (which == 19) y ~ normal(a, 1) T[0, 2];
  if (which == 20) {1, 3, 2} ~ categorical(softmax([a, 0, negative_infinity()]'));
  if (which == 21) (y + 800) ~ exponential(exp(a)) T[800, 803];
  if (which == 22) (ramp / 20 + 40) ~ normal(a + 0 * ramp, 1) T[40, positive_infinity()];
}
