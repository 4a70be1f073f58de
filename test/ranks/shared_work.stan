// `which` is 0 for row-wise work, 1 for slices and jobs, 2 for lanes, and 11 for the same density as 1 without them.
functions {
  real counts_lpmf(array[] int y, int first, int last, matrix X, vector beta) {
    real total = 0;
    for (n in first : last) total += poisson_log_lupmf(y[n - first + 1] | X[n] * beta);
    return total;
  }
  // Lifted, but its inner loop is too long for that. It adds `tally` for each call.
  real carried(array[] int y, int first, int last, real keep, int steps, real tally) {
    real total = tally;
    for (n in 1 : size(y)) {
      real level = y[n] + n + first;
      for (t in 1 : steps) level = keep * level + 0.01;
      total -= level;
    }
    return total;
  }
  real smoothed(array[] vector series, int first, int last, real keep, vector beta) {
    real total = 0;
    for (i in 1 : size(series)) {
      real level = beta[1] * (first + i - 1);
      int t = 0;
      while (t < rows(series[i])) {
        t += 1;
        level = keep * level + series[i, t];
      }
      total -= square(level);
    }
    return total;
  }
  vector decay(real t, vector amount, real rate) {
    return -rate * amount;
  }
  real doses(array[] tuple(real, int) dosed, int first, int last, real rate) {
    real total = 0;
    for (i in 1 : size(dosed)) total += dosed[i].2 * ode_rk45(decay, [dosed[i].1]', 0, {1.0}, rate)[1, 1];
    return total;
  }
  vector job(vector shared, vector own, data array[] real x_r, data array[] int x_i) {
    if (x_i[1] < 0) reject("job ", x_i[2], " rejects");
    if (x_i[1] == 1) print("job ", x_i[2]);
    return exp(shared[1] * to_vector(x_r[1 : x_i[1]]) + own[1] * own[2]);
  }
}
data {
  int which, N, bad_row, bad_job;
  matrix[N, 3] X;
  array[N] int y, group;
}
transformed data {
  vector[N] scale = rep_vector(2, N);
  if (bad_row > 0) scale[bad_row] = -1;
  real noise = normal_rng(0, 1);
  array[6, 1100] real x_r;
  array[6, 2] int x_i;
  for (j in 1 : 6) {
    x_r[j] = to_array_1d(segment(X[ : , 1], 100 * j, 1100));
    x_i[j] = {j >= bad_job ? -1 : {1, 1100, 0, 3, 1, 700}[j], j};
  }
}
parameters {
  vector[3] beta;
  real<lower=0> phi;
  array[6] vector[2] z;
}
model {
  beta ~ normal(noise, 1);
  phi ~ exponential(1);
  for (j in 1 : 6) z[j] ~ std_normal();
  if (which == 0) {
    y ~ neg_binomial_2_log(X * beta + to_vector(z[ : , 1])[group], phi);
    X[ : , 1] ~ normal(X[ : , 2] * beta[1], phi * scale);
    for (n in 1 : N) {
      if (y[n] > 1) target += normal_lpdf(X[n, 3] | z[group[n], 2], scale[n]);
    }
  } else if (which == 2) {
    vector[1000] last;
    int at = 0;
    for (n in 1 : 1000) {
      real level = z[group[n], 1];
      for (t in 1 : (3 + y[n])) level = tanh(beta[1] * level + X[n + t, 2]);
      at += y[n] > 0;
      X[at + 1, 1] ~ student_t(4, level, phi * scale[6 * n]);
    }
    for (n in 1 : 1000) {
      last[n] = z[group[n], 2];
      at -= y[n] > 0;
      for (t in 1 : 30) last[n] = tanh(beta[2] * last[n] + X[at + t, 3]);
    }
    target += log_sum_exp(beta[3] * last);
  } else if (which == 1 || which == 11) {
    array[6] tuple(real, int) dosed;
    for (j in 1 : 6) dosed[j] = (z[j, 1], j);
    if (which == 1) {
      target += reduce_sum(counts_lupmf, y, 1, X, beta);
      target += reduce_sum(smoothed, z, 1, inv_logit(phi), 0.1 * beta);
      target += reduce_sum_static(doses, dosed, 2, phi);
      target += reduce_sum(carried, y[1 : 100], 1, inv_logit(phi), 200, 0.0);
      target += -sum(square(map_rect(job, beta / 2, z, x_r, x_i)));
    } else {
      target += counts_lupmf(y | 1, N, X, beta);
      target += smoothed(z, 1, 6, inv_logit(phi), 0.1 * beta);
      target += doses(dosed, 1, 6, phi);
      target += carried(y[1 : 100], 1, 100, inv_logit(phi), 200, 0.0);
      for (j in 1 : 6) target += -sum(square(job(beta / 2, z[j], x_r[j], x_i[j])));
    }
  }
}
generated quantities {
  real fit = sum(X * beta);
  real calls_if_short = reduce_sum(carried, y[1 : 100], 1, 1.0, 2, 1.0) - carried(y[1 : 100], 1, 100, 1.0, 2, 0.0);
  real calls_if_long = reduce_sum(carried, y[1 : 100], 1, 1.0, 200, 1.0) - carried(y[1 : 100], 1, 100, 1.0, 200, 0.0);
}
