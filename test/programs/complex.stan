// Complex numbers in each place of the language, and each function of complex containers. `which` chooses the case.
functions {
  // These depend on each element, and on its place.
  real digest(complex z) {
    return atan(get_real(z)) + 0.7 * atan(0.5 + get_imag(z));
  }
  real digest(complex_matrix z) {
    real total = rows(z) - 0.5 * cols(z);
    for (j in 1:cols(z)) {
      for (i in 1:rows(z)) total += digest(z[i, j]) / (i + 0.3 * j);
    }
    return total;
  }
  real digest(complex_vector z) {
    return digest(to_matrix(z));
  }
  real digest(complex_row_vector z) {
    return digest(to_matrix(z));
  }
  real digest(array[] complex z) {
    return digest(to_vector(z));
  }
  // The phases of eigenvectors cancel in this.
  real digest_of_projections(complex_matrix left, complex_matrix right) {
    return digest(diag_post_multiply(left, linspaced_vector(cols(left), 1, 2)) * conj(right)');
  }
  int kind_of(real x) {
    return 1;
  }
  int kind_of(complex x) {
    return 2;
  }
  complex horner(array[] complex c, complex x) {
    if (size(c) == 1) return c[1];
    return c[1] + x * horner(c[2:], x);
  }
  tuple(complex_vector, int) doubled(tuple(complex, complex_vector) t) {
    return (t.1 * t.2, 2);
  }
  real ring_lpdf(complex z, complex centre, real width) {
    return normal_lupdf(abs(z * z - centre) | 1, width);
  }
  real slice_sum(array[] real slice, int first, int last, complex shift) {
    real total = 0;
    for (z in slice) total += norm(z * shift - 1);
    return total;
  }
  vector turning(real t, vector y, complex rate) {
    complex change = rate * to_complex(y[1], y[2]);
    return [get_real(change), get_imag(change)]';
  }
  complex noisy(complex z) {
    print("noisy ", z);
    return z;
  }
  complex bump_lp(complex z) {
    target += get_imag(z);
    return z * z;
  }
}
data {
  int which;
  int n;
  complex d;
  array[2] complex_matrix[2, 3] dm;
  array[2] tuple(int, complex_row_vector[2]) dt;
}
transformed data {
  complex_matrix[n, n] fixed;
  for (j in 1:n) {
    for (i in 1:n) fixed[i, j] = to_complex(sin(i * i + 3.0 * j * j * i), cos(2.0 * i + j * j * j));
  }
  int two = to_int(round(abs(d * d) / norm(d) * 2));
}
parameters {
  complex a;
  complex_matrix[2, 2] pm;
  array[2] complex_vector[to_int(round(abs(d * d * d * d) / square(norm(d)) * 2))] pv;
  array[2] tuple(real, complex) pt;
  real<lower=get_real(exp(a * a))> above;
}
transformed parameters {
  complex b = pm[1, 2] * pv[2, 1] - pt[2].2 / 3 + above;
}
model {
  complex_matrix[n, n] A = fixed * a + fixed' .* fixed * b + pv[1, 2];
  complex_matrix[n, n] B = fixed' * pm[2, 1] - pt[1].1;
  complex_vector[n] v = A[ : , 1];
  complex_row_vector[n] w = B[2];
  matrix[n, n] X = get_real(A);
  vector[n] x = get_imag(v);
  if (which == 1) {
    target += digest(a + b) + digest(a - 2) + digest(2.5 - b) + digest(a * b) + digest(a / b) + digest(2 / b)
              + digest(a / above) + digest(-a) + digest(+a) + digest(a ^ b) + digest(a ^ 2) + digest(2 ^ a)
              + digest(1.5i * a + 2e-1i) + (a == b) + 2 * (a != b) + 4 * (a == a) + 8 * (to_complex(2) == 2)
              + abs(a) + arg(b) + norm(a) + digest(conj(a)) + digest(proj(b)) + digest(polar(above, get_real(a)))
              + digest(to_complex());
  }
  if (which == 2) {
    target += digest({acos(a), acosh(a), asin(a), asinh(a), atan(a), atanh(a), cos(a), cosh(a), exp(a), log(a), log10(a),
                      sin(a), sinh(a), sqrt(a), tan(a), tanh(a)});
  }
  if (which == 3) {
    target += digest(A + B) + digest(v - a) + digest(x + a) + digest(b - X) + digest(X - B) + digest(A .* B)
              + digest(A ./ B) + digest(a ./ v) + digest(w ./ b) + digest(v ./ x) + digest(x ./ v) + digest(A / b)
              + digest(-w) + digest(conj(A)) + digest(pow(v, a)) + digest(A .^ B) + sum(abs(A))
              + digest(pow({v, w'}, b)[2]) + digest(pow(a, to_array_1d(w)));
  }
  if (which == 4) {
    target += digest(A * B) + digest(A * v) + digest(w * A) + digest(conj(w) * v) + digest(v * w) + digest(X * v)
              + digest(A * x) + digest(a * X) + digest(w / A) + digest(B / A) + digest(diag_pre_multiply(v, A))
              + digest(diag_post_multiply(A, w));
  }
  if (which == 5) {
    target += digest(sum(A)) + digest(prod(v)) + digest(trace(A)) + digest(cumulative_sum(w))
              + digest(columns_dot_product(A, B)) + digest(rows_dot_product(A, B));
  }
  if (which == 6) target += digest(dot_product(v, w)) + digest(dot_product(to_array_1d(w), to_array_1d(v)));
  if (which == 7) target += digest(dot_self(v)) + digest(columns_dot_self(A)) + digest(rows_dot_self(A));
  if (which == 8) {
    target += digest(head(v, 2)) + digest(tail(w, 2)) + digest(segment(to_array_1d(v), 2, 2)) + digest(reverse(v))
              + digest(col(A, 2)) + digest(row(A, 3)) + digest(block(A, 1, 2, 3, 2)) + digest(sub_col(A, 2, 1, 2))
              + digest(sub_row(A, 2, 1, 2)) + digest(append_col(A, x)) + digest(append_row(a, v))
              + digest(append_array({1.5}, {a, b})) + digest(to_row_vector(A)) + digest(to_matrix(A, 1, n * n, 0))
              + digest(to_matrix(to_array_2d(A))) + digest(rep_matrix(v, 2)) + digest(rep_array(a, 2))
              + 0.5 * (digest(rep_vector(b, 2)) + digest(rep_row_vector(b, 2)'))
              + digest(diagonal(A)) + digest(diag_matrix(v)) + digest(add_diag(A, b))
              + digest(add_diag(X, w)) + size(v) + num_elements(A) + sum(dims(dm)) + digest(to_complex(x, above))
              + digest(to_complex(above, X)) + digest(to_complex(x, -x)) + digest([[a, 1], [2.5, b]]);
  }
  if (which == 9) target += digest(symmetrize_from_lower_tri(A));
  if (which == 10) {
    target += digest(fft(v)) + digest(inv_fft(v)) + digest(fft2(A[ : , 2:3])) + digest(inv_fft2(A[2:3])) + digest(fft(x))
              + digest(fft2(A')) + digest(fft2(A[1:1])) + digest(fft(v[1:1]));
  }
  if (which == 11) target += digest(eigenvalues(A)) + digest_of_projections(eigenvectors(A), eigendecompose(A).1);
  if (which == 12) target += digest(eigenvalues(X)) + digest_of_projections(eigenvectors(X), eigendecompose(X).1);
  if (which == 13) {
    complex_matrix[n, n] S = A + A';
    target += digest(eigenvalues_sym(S)) + digest_of_projections(eigenvectors_sym(S), eigendecompose_sym(S).1);
  }
  if (which == 14) {
    complex_matrix[n, n] U, T;
    (U, T) = complex_schur_decompose(A);
    target += digest(diagonal(T)) + sum(abs(complex_schur_decompose_t(A)[1, 2:]))
              + digest_of_projections(U, complex_schur_decompose_u(A));
  }
  if (which == 15) {
    target += sum(atan(singular_values(A[2:]))) + digest_of_projections(svd_U(A[2:]), svd_V(A[2:]))
              + digest_of_projections(svd(A[ : , 2:]).1, svd(A[ : , 2:]).3);
  }
  if (which == 16) {
    // Assignments that read their target
    complex z = a;
    z = z * b;
    z *= z;
    z = to_complex(get_imag(z), get_real(z));
    z /= a;
    z += 1;
    v[2] *= v[2];
    v[1:2] = v[2:3] * v[1];
    v[{3, 1}] = x[1:2];
    v .*= v;
    A[2] = 1i * A[2];
    A -= X;
    (z, v[1]) = (v[1], z);
    target += digest(z) + digest(v) + digest(A);
  }
  if (which == 17) {
    // Places where no statement can stand
    complex z = a;
    int steps = 0;
    while (abs(z * z * z) < 40 && steps < 30) {
      z = z * z + 0.8;
      steps += 1;
    }
    for (k in 1:to_int(1.5 + abs(d * d * d))) steps += k;
    target += steps + digest(z) + digest(n > 0 ? a * b * a : v[n + 1] * b * b) + digest(n < 0 ? a : above)
              + (n < 0 && abs(v[n + 1] * b * b) > 0) + digest(n > 0 ? bump_lp(a * b) * a : 0);
    target += n > 0 ? normal_lupdf(abs(a * b * b) | get_real(d * d * d), 2) : 0;
    abs(d * d * d) ~ normal(above, 2);
  }
  if (which == 18) {
    array[2] tuple(int, real) plain = {(1, above), (2, 2 * above)};
    array[2] tuple(complex, complex) wide = plain;
    tuple(complex_vector[n], int) t = doubled((two, x));
    wide[2].1 *= wide[1].2 * a;
    t.1[2] = t.1[1] * t.1[2];
    target += digest(wide[2].1) + digest(wide[1].1) + digest(t.1) + kind_of(1) + 2 * kind_of(a) + digest(dt[2].2 * b)
              + digest(dm[2] * a) + digest(horner({1, a, 2i}, b)) + digest(pt[1:2][1].2);
    for (z in to_array_1d(dm[1])) target += 0.5 * target() * get_imag(z) / 50;
    a ~ ring(d, 2);
  }
  if (which == 19) {
    target += reduce_sum(slice_sum, to_array_1d(x), 1, b) + ode_rk45_tol(turning, [1, 0.5]', 0, {0.5}, 1e-12, 1e-12, 10000, a)[1, 2];
  }
  if (which == 20) {
    complex_vector[n] u;
    complex total = 0;
    for (i in 1:n) {
      u[i] = exp(1i * x[i]) * v[i] / (b + w[i]);
      total += i > 2 ? u[i] : a;
      target += digest(sqrt(u[i]) ^ a);
    }
    target += digest(u) + digest(total);
  }
  if (which == 21) {
    // On a branch cut
    complex z = above + 3;
    complex_vector[n] u = square(x) + 2;
    target += digest(sqrt(1 - z * z)) + digest(log(-z)) + digest(pow(1 - u, 0.5));
    for (i in 1:n) target += digest(log(-(u[i] * z - above)));
  }
  if (which == 22) {
    target += digest(diagonal(complex_schur_decompose(X).2)) + digest(eigendecompose(X).2) + digest(sum(v[1:0]))
              + digest(prod(v[1:0])) + digest(fft(v[1:0]));
  }
  if (which == 23) target += digest(v[n + 1] * a);
  if (which == 24) target += digest(to_complex(x, x[2:]));
  if (which == 25) target += digest(eigenvalues(A[2:]));
}
generated quantities {
  complex unset;
  array[2] complex_matrix[2, 3] gm = dm;
  array[2] tuple(int, complex_row_vector[2]) gt = dt;
  array[2, 2] complex ga = {{1, 2i}, {d, -d}};
  if (which == 0) {
    print(d, dm, dt, ga, dm[1, 2], (1, d), -1i, unset);
    print(get_real(to_complex(1, get_imag(noisy(d)))), noisy(d) * noisy(d));
  }
}
