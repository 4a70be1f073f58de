// Dense algebra: the kernels against plain loops, each function against its definition, and gradients against
// differences.
#include "stan_math_like/fun/matrix_functions.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "test/linalg/gradient_check.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::HasSubstr;
using variables = matrix_cl<var>;
using numbers = matrix_cl<double>;

bool lies_in(triangle part, std::size_t i, std::size_t j) {
  return part == triangle::whole || (part == triangle::lower ? i >= j : i <= j);
}

/// A matrix inside a larger one, by columns or by rows.
struct laid_out {
  laid_out(rng& random, std::size_t rows, std::size_t cols, bool by_rows, double ridge = 0)
      : owner(random_matrix(random, (by_rows ? cols : rows) + 2, (by_rows ? rows : cols) + 2, ridge)),
        x((by_rows ? owner.transposed() : matrix_ref(owner)).block(1, 1, rows, cols)) {}

  dense owner;
  matrix_ref x;
};

dense plain_product(matrix_ref a, matrix_ref b) {
  dense c(a.rows, b.cols);
  for (std::size_t j = 0; j < b.cols; ++j) {
    for (std::size_t k = 0; k < a.cols; ++k) {
      const double weight = b(k, j);
      for (std::size_t i = 0; i < a.rows; ++i)
        c.data[i + j * a.rows] += a.data[i * a.row_step + k * a.col_step] * weight;
    }
  }
  return c;
}

void expect_near(matrix_ref got, matrix_ref expected, double tolerance = 1e-11) {
  ASSERT_EQ(got.rows, expected.rows);
  ASSERT_EQ(got.cols, expected.cols);
  for (std::size_t j = 0; j < got.cols; ++j) {
    for (std::size_t i = 0; i < got.rows; ++i) {
      if (!(std::fabs(got(i, j) - expected(i, j)) <= tolerance)) {
        FAIL() << got(i, j) << " for " << expected(i, j) << " at " << i << ", " << j << " of " << got.rows << " by "
               << got.cols;
      }
    }
  }
}

dense plain(const array& x) {
  return dense(matrix_ref{const_cast<double*>(values(x)), x.rows(), x.cols(), 1, x.rows()});
}
dense plain(const numbers& x) { return plain(x.graph()); }

TEST(DenseKernels, ProductsMatchPlainLoopsAndTouchNothingElse) {
  const std::vector<std::array<std::size_t, 3>> sizes{{0, 3, 2},      {3, 2, 0},   {2, 3, 4},  {1, 40, 23},
                                                      {43, 1, 21},    {30, 30, 1}, {25, 9, 7}, {49, 50, 300},
                                                      {130, 125, 70}, {5, 800, 3}};
  rng random(1);
  for (const dense_kernels& kernels : usable_dense_kernels()) {
    for (const auto& [rows, cols, depth] : sizes) {
      for (int layout = 0; layout < 8; ++layout) {
        const laid_out a(random, rows, depth, (layout & 1) != 0);
        const laid_out b(random, depth, cols, (layout & 2) != 0);
        const laid_out c(random, rows, cols, (layout & 4) != 0);
        const auto part = static_cast<triangle>(layout % 3);
        const dense product = plain_product(a.x, b.x);
        const dense expected(c.owner, triangle::whole);
        for (std::size_t j = 0; j < cols; ++j) {
          for (std::size_t i = 0; i < rows; ++i) {
            if (lies_in(part, i, j)) expected.data[&c.x(i, j) - c.owner.data] -= 0.5 * product(i, j);
          }
        }
        add_product(-0.5, a.x, b.x, c.x, part, kernels);
        expect_near(c.owner, expected);
      }
    }
  }
}

TEST(DenseKernels, TriangularSolvesReadOneTriangle) {
  rng random(2);
  for (const dense_kernels& kernels : usable_dense_kernels()) {
    for (const auto& [size, cols] : {std::pair{1, 1}, {3, 2}, {24, 101}, {61, 1}, {130, 125}}) {
      for (int layout = 0; layout < 8; ++layout) {
        const laid_out t(random, size, size, (layout & 1) != 0, 8);
        const laid_out b(random, size, cols, (layout & 2) != 0);
        const triangle part = layout < 4 ? triangle::lower : triangle::upper;
        const dense given(b.x);
        solve_triangular(t.x, part, b.x, kernels);
        expect_near(plain_product(dense(t.x, part), b.x), given);
      }
    }
  }
}

class DenseAlgebra : public testing::Test {
 protected:
  array any(std::size_t rows, std::size_t cols, double ridge = 0) {
    return random_matrix(random, rows, cols, ridge).release();
  }
  /// Its lower triangle, mirrored, is positive definite.
  array dominant(std::size_t size) { return any(size, size, 2 + 2 * std::sqrt(size)); }

  static void check(const array& a, const std::function<variables(const variables&)>& f) {
    expect_gradient({a}, [&](const arrays& x) { return weighted_sum(f(variables(x[0])).graph()); });
  }
  static void check(const array& a, const array& b,
                    const std::function<variables(const variables&, const variables&)>& f) {
    expect_gradient({a, b}, [&](const arrays& x) { return weighted_sum(f(variables(x[0]), variables(x[1])).graph()); });
  }

  rng random{3};
};

TEST_F(DenseAlgebra, FactorsAndInversesMeetTheirDefinitions) {
  for (const std::size_t size : {0, 1, 3, 13, 70}) {
    const numbers general(any(size, size));
    const numbers symmetric = symmetrize_from_lower_tri(numbers(dominant(size)));
    const numbers factor = cholesky_decompose(symmetric);
    const numbers wide(any(2, size));
    expect_near(plain(factor), dense(plain(factor), triangle::lower), 0);
    expect_near(plain_product(plain(factor), plain(factor).transposed()), plain(symmetric));
    expect_near(plain(tcrossprod(factor)), plain(symmetric));
    expect_near(plain_product(plain(general), plain(inverse(general))), dense::identity(size));
    expect_near(plain_product(plain(symmetric), plain(inverse_spd(symmetric))), dense::identity(size));
    expect_near(plain_product(plain(mdivide_right(wide, general)), plain(general)), plain(wide));
    expect_near(plain_product(plain(mdivide_right_spd(wide, symmetric)), plain(symmetric)), plain(wide));
    expect_near(plain_product(plain(mdivide_right_tri_low(wide, factor)), plain(factor)), plain(wide));
    EXPECT_NEAR(log_determinant_spd(symmetric), log_determinant(symmetric), 1e-11);
  }
  EXPECT_NEAR(determinant(numbers(matrix_of({{0, 2, 1}, {3, 1, 0}, {1, 1, 4}}))), -22, 1e-13);
}

TEST_F(DenseAlgebra, DecompositionsRebuildTheirMatrix) {
  for (const auto& [rows, cols] : {std::pair{5, 3}, {3, 3}, {2, 4}}) {
    const numbers a(any(rows, cols));
    expect_near(plain_product(plain(qr_thin_Q(a)), plain(qr_thin_R(a))), plain(a));
    expect_near(plain_product(plain(qr_Q(a)), plain(qr_R(a))), plain(a));
    expect_near(plain(crossprod(qr_Q(a))), dense::identity(rows));
    EXPECT_GT(std::min(plain(qr_R(a))(0, 0), plain(qr_R(a))(1, 1)), 0);
    const dense core = plain_product(plain(svd_U(a)).transposed(), plain_product(plain(a), plain(svd_V(a))));
    EXPECT_NEAR(core(1, 1), plain(singular_values(a))(1, 0), 1e-12);
    expect_near(plain_product(plain(a), plain_product(plain(generalized_inverse(a)), plain(a))), plain(a));
  }
  const numbers symmetric(matrix_of({{2, 1}, {1, 2}}));
  expect_near(plain(eigenvalues_sym(symmetric)), plain(matrix_of({{1}, {3}})));
  expect_near(plain(quad_form_sym(symmetric, eigenvectors_sym(symmetric))), plain(matrix_of({{1, 0}, {0, 3}})));
  expect_near(plain(matrix_power(symmetric, 5)), plain(matrix_of({{122, 121}, {121, 122}})));
}

TEST_F(DenseAlgebra, TheExponentialOfARotationRateIsARotation) {
  for (const double t : {0.0, 0.01, 0.2, 0.9, 2.0, 5.0, 300.0}) {
    expect_near(plain(matrix_exp(numbers(matrix_of({{0, -t}, {t, 0}})))),
                plain(matrix_of({{std::cos(t), -std::sin(t)}, {std::sin(t), std::cos(t)}})), 1e-15 * (2 + t));
  }
}

TEST_F(DenseAlgebra, ProductsHaveTheirGradients) {
  expect_gradient({any(30, 20), any(20, 25)}, [](const arrays& x) { return weighted_sum(dense_product(x[0], x[1])); });
  expect_gradient({any(4, 3)}, [](const arrays& x) { return weighted_sum(dense_product(transposed(x[0]), x[0])); });
  expect_gradient({any(2, 2), any(3, 3), any(3, 2)}, [](const arrays& x) {
    return trace_gen_quad_form(variables(x[0]), variables(x[1]), variables(x[2])) +
           trace_quad_form(variables(x[1]), variables(x[2]));
  });
  check(any(20, 15), [](const variables& a) { return crossprod(a); });
  check(any(4, 3), [](const variables& a) { return multiply_lower_tri_self_transpose(a); });
  check(any(3, 3), [](const variables& a) { return matrix_power(a, 6); });
  check(any(4, 4, -1), [](const variables& a) { return matrix_exp(a); });
}

TEST_F(DenseAlgebra, SolvesHaveTheirGradients) {
  for (const std::size_t size : {1, 4, 30, 110}) {
    SCOPED_TRACE(size);
    const array a = dominant(size);
    check(a, [](const variables& x) { return cholesky_decompose(symmetrize_from_lower_tri(x)); });
    check(a, [](const variables& x) { return inverse_spd(symmetrize_from_lower_tri(x)); });
    check(a, any(size, 2), [](const variables& x, const variables& b) { return mdivide_left_tri_low(x, b); });
    check(a, any(3, size), [](const variables& x, const variables& b) { return mdivide_right_tri_low(b, x); });
    check(a, any(1, size), [](const variables& x, const variables& b) { return mdivide_right(b, x); });
    check(a, any(size, 1),
          [](const variables& x, const variables& b) { return mdivide_left_spd(symmetrize_from_lower_tri(x), b); });
  }
  check(any(14, 14), [](const variables& a) { return inverse(a); });
  expect_gradient({any(5, 5)},
                  [](const arrays& x) { return determinant(variables(x[0])) + log_determinant(variables(x[0])); });
  expect_gradient({matrix_of({{1, 2}, {2, 4}})}, [](const arrays& x) { return determinant(variables(x[0])); });
}

TEST_F(DenseAlgebra, DecompositionsHaveTheirGradients) {
  check(any(4, 4), [](const variables& a) { return eigenvalues_sym(symmetrize_from_lower_tri(a)); });
  check(any(4, 4), [](const variables& a) { return eigenvectors_sym(symmetrize_from_lower_tri(a)); });
  for (const auto& [rows, cols] : {std::pair{5, 3}, {3, 3}, {2, 4}}) {
    const array a = any(rows, cols);
    check(a, [](const variables& x) { return qr_thin_Q(x); });
    check(a, [](const variables& x) { return qr_R(x); });
    check(a, [](const variables& x) { return generalized_inverse(x); });
    expect_gradient({a}, [](const arrays& x) {
      const svd_arrays parts = thin_svd("svd", x[0]);
      return weighted_sum(parts.u) + 2.0 * weighted_sum(parts.values) + 3.0 * weighted_sum(parts.v);
    });
  }
}

TEST_F(DenseAlgebra, AnUnusedSingularInverseLeavesTheGradientFinite) {
  const tape_scope tape;
  const array a = make_variables(matrix_of({{1, 1}, {1, 1}}));
  inverse(variables(a));
  (element(a, 0) + element(a, 3)).grad();
  EXPECT_THAT(std::vector(adjoints_of(a), adjoints_of(a) + 4), testing::ElementsAre(1, 0, 0, 1));
}

TEST_F(DenseAlgebra, CovariancesFollowTheirFormulas) {
  const numbers x(matrix_of({{0, 3}, {0, 4}}));  // Two points, 5 apart.
  const auto off_diagonal = [](const numbers& k) { return plain(k)(1, 0); };
  const double r3 = std::sqrt(3) * 2.5;
  const double r5 = std::sqrt(5) * 2.5;
  EXPECT_NEAR(off_diagonal(gp_exp_quad_cov(x, 3.0, 2.0)), 9 * std::exp(-25.0 / 8), 1e-14);
  EXPECT_NEAR(off_diagonal(gp_exp_quad_cov(x, 3.0, std::vector{3.0, 2.0})), 9 * std::exp(-2.5), 1e-14);
  EXPECT_NEAR(off_diagonal(gp_exp_quad_cov(std::vector{0.0, 2.0}, std::vector{1.0}, 1.0, 1.0)), std::exp(-0.5), 1e-14);
  EXPECT_NEAR(off_diagonal(gp_exponential_cov(x, 3.0, 2.0)), 9 * std::exp(-2.5), 1e-14);
  EXPECT_NEAR(off_diagonal(gp_matern32_cov(x, 3.0, 2.0)), 9 * (1 + r3) * std::exp(-r3), 1e-14);
  EXPECT_NEAR(off_diagonal(gp_matern52_cov(x, 3.0, 2.0)), 9 * (1 + r5 + r5 * r5 / 3) * std::exp(-r5), 1e-14);
  EXPECT_NEAR(off_diagonal(gp_periodic_cov(x, 3.0, 2.0, 30.0)), 9 * std::exp(-0.125), 1e-14);
  expect_near(plain(gp_dot_prod_cov(x, 3.0)), plain(matrix_of({{9, 9}, {9, 34}})));
}

TEST_F(DenseAlgebra, CovariancesHaveGradientsWherePointsMeet) {
  expect_gradient({any(2, 5), any(2, 3), matrix_of({{0.8, 1.3}}), matrix_of({{1.5, 0.7, 2.1}})}, [](const arrays& at) {
    const variables x(at[0]);
    const variables other(at[1]);
    const variables scales(at[2]);
    const var sigma = element(at[3], 0);
    const var scale = element(at[3], 1);
    var sum;
    for (const variables& k : {gp_exp_quad_cov(x, other, sigma, scales), gp_exponential_cov(x, sigma, scale),
                               gp_matern32_cov(x, sigma, scales), gp_matern52_cov(x, sigma, scale),
                               gp_periodic_cov(x, sigma, scale, element(at[3], 2)), gp_dot_prod_cov(x, other, sigma)}) {
      sum += weighted_sum(k.graph());
    }
    return sum;
  });
}

TEST_F(DenseAlgebra, SparseRowsRoundTripAndMultiply) {
  const array full = matrix_of({{0, 2, 0, 5}, {0, 0, 0, 0}, {7, 0, 3, 0}});
  const csr_arrays sparse = csr_from_dense(full);
  expect_near(plain(sparse.columns), plain(matrix_of({{2}, {4}, {1}, {3}})), 0);
  expect_near(plain(sparse.starts), plain(matrix_of({{1}, {3}, {3}, {5}})), 0);
  expect_near(plain(csr_to_dense(sparse)), plain(full), 0);
  const array b = any(4, 1);
  expect_near(plain(csr_times_vector(sparse, b)), plain_product(plain(full), plain(b)));
  check(sparse.weights, b, [](const variables& w, const variables& x) {
    return csr_matrix_times_vector(3, 4, w, std::vector{2, 4, 1, 3}, std::vector{1, 3, 3, 5}, x);
  });
  EXPECT_THROW(csr_times_vector({3, 3, sparse.weights, sparse.columns, sparse.starts}, any(3, 1)), std::out_of_range);
  EXPECT_THROW(csr_times_vector({3, 4, sparse.weights, sparse.columns, sparse.columns}, b), std::invalid_argument);
}

TEST_F(DenseAlgebra, BadArgumentsAreNamed) {
  const numbers indefinite(matrix_of({{1, 2}, {2, 1}}));
  EXPECT_THROW(cholesky_decompose(indefinite), std::domain_error);
  EXPECT_EQ(failure_of([&] { cholesky_decompose(indefinite); }), "cholesky_decompose: m is not positive definite");
  EXPECT_THAT(failure_of([] {
                cholesky_decompose(numbers(matrix_of({{1, 2}, {3, 9}})));
              }),
              HasSubstr("not symmetric: m[1, 2] is 2, but m[2, 1] is 3"));
  EXPECT_THROW(cholesky_decompose(numbers(matrix_of({{NAN}}))), std::domain_error);
  EXPECT_THROW(inverse(numbers(any(2, 3))), std::invalid_argument);
  EXPECT_THAT(failure_of([&] { mdivide_left(indefinite, numbers(any(3, 1))); }),
              HasSubstr("2 by 2 matrix and the rows of a 3 by 1"));
  EXPECT_THAT(failure_of([&] { gp_exp_quad_cov(indefinite, 1.0, 0.0); }),
              HasSubstr("length scale is 0, but must be positive"));
}

}  // namespace
}  // namespace stan_math_like::detail::test
