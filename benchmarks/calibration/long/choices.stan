// A logistic and a multi-class regression, each with enough rows for single precision.
data {
  real misfit;
}
transformed data {
  int N = 1100;
  matrix[N, 2] X = to_matrix(normal_rng(rep_vector(0, 2 * N), 1), N, 2);
  real true_alpha = normal_rng(0, 1);
  vector[2] true_beta = to_vector(normal_rng(rep_vector(0, 2), 1));
  matrix[2, 2] true_B = to_matrix(normal_rng(rep_vector(0, 4), 1), 2, 2);
  array[N] int y = bernoulli_logit_rng(misfit + true_alpha + X * true_beta);
  array[N] int choice;
  for (n in 1:N) choice[n] = categorical_logit_rng((X[n] * append_col(true_B, [0, 0]'))');
}
parameters {
  real alpha;
  vector[2] beta;
  matrix[2, 2] B;
}
model {
  matrix[N, 3] eta = X * append_col(B, [0, 0]');
  alpha ~ std_normal();
  beta ~ std_normal();
  to_vector(B) ~ std_normal();
  y ~ bernoulli_logit(alpha + X * beta);
  for (n in 1:N) choice[n] ~ categorical_logit(eta[n]');
}
generated quantities {
  array[5] int below = {alpha < true_alpha, beta[1] < true_beta[1], B[1, 1] < true_B[1, 1], B[2, 2] < true_B[2, 2],
                        bernoulli_logit_lpmf(y | alpha + X * beta)
                          < bernoulli_logit_lpmf(y | true_alpha + X * true_beta)};
}
