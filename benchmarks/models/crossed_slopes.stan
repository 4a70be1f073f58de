// y ~ x + (1 + x | subject) + (1 + x | item), in the form and with the default priors that brms gives it.
functions {
  matrix scale_r_cor(matrix z, vector SD, matrix L) {
    return transpose(diag_pre_multiply(SD, L) * z);
  }
}
data {
  int<lower=1> N;
  vector[N] Y;
  matrix[N, 2] X;
  int<lower=1> N_1;
  array[N] int<lower=1> J_1;
  int<lower=1> N_2;
  array[N] int<lower=1> J_2;
}
transformed data {
  vector[N] Z_1 = X[, 1];
  vector[N] Z_2 = X[, 2];
  matrix[N, 1] Xc = to_matrix(Z_2 - mean(Z_2));
}
parameters {
  vector[1] b;
  real Intercept;
  real<lower=0> sigma;
  vector<lower=0>[2] sd_1;
  matrix[2, N_1] z_1;
  cholesky_factor_corr[2] L_1;
  vector<lower=0>[2] sd_2;
  matrix[2, N_2] z_2;
  cholesky_factor_corr[2] L_2;
}
transformed parameters {
  matrix[N_1, 2] r_1 = scale_r_cor(z_1, sd_1, L_1);
  vector[N_1] r_1_1 = r_1[, 1];
  vector[N_1] r_1_2 = r_1[, 2];
  matrix[N_2, 2] r_2 = scale_r_cor(z_2, sd_2, L_2);
  vector[N_2] r_2_1 = r_2[, 1];
  vector[N_2] r_2_2 = r_2[, 2];
  real lprior = student_t_lpdf(Intercept | 3, 0, 2.5);
  lprior += student_t_lpdf(sigma | 3, 0, 2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);
  lprior += student_t_lpdf(sd_1 | 3, 0, 2.5) - 2 * student_t_lccdf(0 | 3, 0, 2.5);
  lprior += lkj_corr_cholesky_lpdf(L_1 | 1);
  lprior += student_t_lpdf(sd_2 | 3, 0, 2.5) - 2 * student_t_lccdf(0 | 3, 0, 2.5);
  lprior += lkj_corr_cholesky_lpdf(L_2 | 1);
}
model {
  vector[N] mu = rep_vector(0.0, N);
  mu += Intercept;
  for (n in 1:N) {
    mu[n] += r_1_1[J_1[n]] * Z_1[n] + r_1_2[J_1[n]] * Z_2[n] + r_2_1[J_2[n]] * Z_1[n] + r_2_2[J_2[n]] * Z_2[n];
  }
  target += normal_id_glm_lpdf(Y | Xc, mu, b, sigma);
  target += lprior;
  target += std_normal_lpdf(to_vector(z_1));
  target += std_normal_lpdf(to_vector(z_2));
}
