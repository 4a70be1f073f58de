// Each case has the log density a exp(-2 b), by way of a solver.
functions {
  vector by_tuple(real t, vector y, tuple(int, array[] real) given, array[] int signs) {
    return signs[2] * given.1 * given.2[2] * y;
  }
  vector by_matrix(real t, vector y, matrix shape, real rate) {
    return -rate * (shape * y);
  }
  vector by_branches(real t, vector y, real rate, array[] real times) {
    int i = 1;
    while (t > times[i]) i += 1;
    real share = 1;
    if (y[1] > 1.2) share = square(sin(t)) + square(cos(t));
    return -share * rate * y * (times[i] / times[i]);
  }
  vector by_long_sums(real t, vector y, real rate) {
    real total = 0;
    for (i in 1 : 400) total += rate * cos(i * t) ^ 2 + rate * sin(i * t) ^ 2;
    return -total / 400 * y * sum(softmax(rep_vector(t, 30) + y[1]));
  }
  vector halves(vector y, real rate) {
    return exp(2 * y) - exp(rate);
  }
  vector by_solver(real t, vector y, real rate) {
    return -2 * solve_newton(halves, [1]', rate)[1] * y;
  }
  vector constrained(real t, vector y, vector slope, tuple(int, real) rate) {
    return [slope[1] + y[2], y[2] - rate.1 * rate.2 * y[1]]';
  }
  array[] real by_arrays(real t, array[] real y, array[] real theta, array[] real x_r, array[] int x_i) {
    return {-theta[x_i[1]] * x_r[1] * y[1]};
  }
  real falling(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
    return theta[1] * theta[2] * exp(-theta[2] * x);
  }
}
data {
  int which;
}
transformed data {
  matrix[20, 20] shape = identity_matrix(20);
  vector[20] tight = rep_vector(1e-10, 20);
  array[1] real half = {0.5};
}
parameters {
  real a, b;
}
model {
  if (which == 1) target += ode_rk45_tol(by_tuple, [a]', 0, {1}, 1e-10, 1e-10, 9999, (2, {a, b}), {1, -1})[1];
  if (which == 2) target += ode_bdf(by_matrix, rep_vector(a, 20), 0, {2}, shape, b)[1, 20];
  if (which == 3) target += ode_ckrk_tol(by_branches, [a]', 0, {2}, 1e-10, 1e-10, 9999, b, {0.5, 1, 9})[1];
  if (which == 4) target += ode_adams(by_long_sums, [a]', 0, {2}, b)[1];
  if (which == 5) target += ode_rk45_tol(by_solver, [a]', 0, {2}, 1e-10, 1e-10, 9999, b)[1];
  if (which == 6) target += integrate_ode_bdf(by_arrays, {a}, 0, {4.0}, {a, b}, half, {2})[1, 1];
  if (which == 7) target += integrate_1d(falling, 2, positive_infinity(), {a, b}, half, {2});
  if (which == 8) {
    target += ode_adjoint_tol_ctl(by_matrix, rep_vector(a, 20), 0, {2}, 1e-10, tight, 1e-10, tight, 1e-10, 1e-10, 9999,
                                  50, 1, 2, 2, shape, b)[1, 3];
  }
  if (which == 9) {
    vector[1] y = [a]';
    for (i in 1 : 40) y = ode_rk45(by_tuple, y, i, {i + 0.05}, (1, {1.0 * i, b}), {i % 3, -1})[1];
    target += y;
  }
  if (which == 10) target += dae(constrained, [a, 2 * a * b]', [-2 * a * b, 0]', 0, {1}, (2, b))[1, 1];
  if (which == 11) target += dae_tol(constrained, [a, a * b]', [0, 0]', 1, {3}, 1e-10, 1e-10, 9999, (1, b))[1, 1];
}
