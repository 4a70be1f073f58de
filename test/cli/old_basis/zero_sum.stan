parameters {
  real a;
  array[2] tuple(real, sum_to_zero_matrix[3, 4]) t;
}
model {
  a ~ std_normal();
  for (k in 1:2) {
    t[k].1 ~ std_normal();
    for (i in 1:3) for (j in 1:4) t[k].2[i, j] ~ normal(i * j - k, 0.5 * i + 0.1 * j);
  }
}
