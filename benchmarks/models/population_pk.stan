// Oral dosing with saturable elimination: one ODE for each subject, under reduce_sum.
functions {
  vector gut_and_blood(real t, vector amount, real absorption, real most_cleared, real half_saturation) {
    real absorbed = absorption * amount[1];
    return [-absorbed, absorbed - most_cleared * amount[2] / (half_saturation + amount[2])]';
  }
  real subjects(array[] vector z, int first, int last, array[] real times, array[] vector y, vector mu, vector tau,
                real half_saturation, real sigma) {
    real total = 0;
    for (i in 1 : size(z)) {
      vector[2] own = exp(mu + tau .* z[i]);
      array[size(times)] vector[2] amount = ode_rk45(gut_and_blood, [10, 0]', 0, times, own[1], own[2], half_saturation);
      total += normal_lpdf(y[first + i - 1] | amount[ : , 2], sigma) + std_normal_lpdf(z[i]);
    }
    return total;
  }
}
data {
  int<lower=1> N, T;
  array[T] real times;
  array[N] vector[T] y;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] tau;
  array[N] vector[2] z;
  real<lower=0> half_saturation, sigma;
}
model {
  mu ~ normal(0, 1);
  tau ~ normal(0, 0.5);
  half_saturation ~ lognormal(0, 1);
  sigma ~ exponential(1);
  target += reduce_sum(subjects, z, 1, times, y, mu, tau, half_saturation, sigma);
}
