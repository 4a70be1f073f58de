// What the two back ends could get differently: the order of operands, jumps, tuples, and the line of an error.
functions {
  real loud(real x) {
    print("loud ", x);
    return x;
  }
  int chosen(int k) {
    print("chosen ", k);
    return k;
  }
  void ignore(real x, real y) { }
  tuple(real, array[] tuple(int, vector)) nest(vector v, tuple(int, real) t) {
    return (t.2 * v[t.1], {(1, v), (2, -v)});
  }
  real timed(vector v, real a) {
    for (i in 1:size(v)) {
      profile("timed") {
        if (i == 1) continue;
        if (v[i] > a) return a * v[i];
      }
    }
    return a;
  }
  real partial_lpdf(array[] tuple(real, int) part, int first, int last, real mu) {
    real total = 0;
    for (i in 1:size(part)) total += 0.1 * total + normal_lupdf(part[i].1 | mu * part[i].2, first + i);
    return total;
  }
  vector decay(real t, vector y, tuple(real, vector) rate) { return -rate.1 * y + rate.2; }
  int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); }
}
data {
  int which;
}
transformed data {
  vector[3] x = [normal_rng(0, 1), normal_rng(0, 1) - uniform_rng(0, 1), pow(gamma_rng(2, 1), beta_rng(1, 2))]';
  array[40] tuple(real, int) pairs;
  for (i in 1:40) pairs[i] = (sin(i), poisson_rng(3) - poisson_rng(2));
}
parameters {
  real a;
}
model {
  vector[3] v = a * x;
  a ~ std_normal();
  if (which == 1) target += loud(a) * loud(2) + fma(loud(3), loud(4), loud(5)) + (chosen(1) - chosen(2));
  if (which == 2) {
    matrix[3, 3] m = rep_matrix(a, 3, 3);
    m[chosen(1), chosen(2)] = loud(7);
    m[chosen(2):chosen(3), chosen(1)] = v[{chosen(3), chosen(1)}];
    target += m[chosen(3), chosen(1)] * sum(m);
    print(loud(1), " ", m, " ", loud(2));
  }
  if (which == 3) {
    real first;
    array[2] tuple(int, vector[3]) rest;
    (first, rest) = nest(v, (2, 3));
    rest[1] = reverse(append_array(rest, rep_array((5, x), 2)))[3];
    rest[2].2[1] = nest(x, (1, a)).2[2].2[3];
    print(rest, dims(rest), size(rest), num_elements(rest), which > 2 ? rest[1] : rest[2]);
    target += first * sum(rest[1].2 + rest[2].2);
  }
  if (which == 4) target += timed([1, -5, 2]', a) + depth(5000);
  if (which == 5) target += reduce_sum(partial_lupdf, pairs, 4, a);
  if (which == 6) target += ode_rk45(decay, v, 0, {1.0}, (exp(a), x))[1];
  if (which == 7) {
    for (each in -exp({v, v[1:2]})) target += each;
    print({v, v[2:]}, size({v, v[2:]}[2]));
  }
  if (which == 8) {
    int i = 0;
    while (1) {
      i += 1;
      if (i % 2 == 0) continue;
      if (i > 6) break;
      target += softmax(v)[i %/% 2 + 1] * qr_thin(rep_matrix(v, 1)).2[1, 1] * pi();
    }
  }
  if (which == 9)
    ignore(v[4], loud(a));
  if (which == 10) {
    for (i in 1:chosen(2) %/% (which - 10)) target += a;
  }
  if (which == 11) v[1:2] = x;
  if (which == 12) reject("at ", (a, {1, 2}), v);
  if (which == 13) {
    array[2, 2, 2, 2] real deep = rep_array({a, 2 * a}, 2, 2, 2);
    deep[2, 1, 2, 1] = deep[1, 2, 1, 2];
    target += deep[2, 1, 2, 1] + deep[1, 1, 3, 1];
  }
  if (which == 14) {
    matrix[3, 3] m = v * x';
    vector[3] w = -(v - (x - v)) * 2 - (m + 1) * (x + v) / (a + 1) - (v - x) .* -x + 3 / (1 - v);
    target += (w + x)' * (w - v) + sum(exp(quad_form(m, 0.1 * m)) - -m);
    print(w, -{1, which}, +(v + x) * loud(1) - loud(2) * v);
    w + 1 ~ normal(x * a, 2);
  }
}
generated quantities {
  real difference = normal_rng(a, 1) - exponential_rng(1);
  array[3] int counts = poisson_log_rng(x);
  vector[3] joint = multi_normal_rng(x, identity_matrix(3)) - dirichlet_rng(exp(x));
}
