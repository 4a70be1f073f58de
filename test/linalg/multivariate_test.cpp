// The multivariate distributions of Stan programs. Expected densities are SciPy's; LKJ's constant is by quadrature.
#include "stan_math_like/builtins/multivariate.hpp"

#include "stan_math_like/builtins/algebra.hpp"
#include "stan_math_like/builtins/algebra_types.hpp"
#include "stan_math_like/rev/elementwise.hpp"
#include "test/linalg/gradient_check.hpp"

namespace stan_math_like::detail::test {
namespace {

using lang::tensor;
using testing::HasSubstr;

// These turn free values into valid arguments, so that differences may move in any direction.
tensor as_vector(const array& x) { return lang::flat_tensor(x); }
tensor as_vectors(const array& x) {
  return {lang::shape(lang::base::vector, {static_cast<int>(x.rows()), static_cast<int>(x.cols())}), transposed(x)};
}
tensor as_symmetric(const array& x) { return lang::symmetrize_from_lower_tri(lang::matrix_tensor(x)); }
tensor as_factor(const array& x) { return lang::cholesky_decompose(as_symmetric(x)); }
tensor as_simplex(const array& x) {
  tensor simplex = as_vector(x);
  simplex.set(2, 1.0 - simplex[0] - simplex[1]);
  return simplex;
}
tensor as_correlation(const array& x) {
  tensor scaled = as_symmetric(x);
  for (std::size_t i = 0; i < 9; ++i) scaled.set(i, scaled[i] / sqrt(element(x, i % 3 * 4) * element(x, i / 3 * 4)));
  return scaled;
}

class Multivariate : public testing::Test {
 protected:
  using density = std::function<var(kept_terms, const arrays&)>;

  /// Argument i of `at` is argument `first + i` of the distribution.
  static void check(const arrays& at, double expected, const density& f, int first = 0, double tolerance = 1e-10) {
    SCOPED_TRACE(expected);
    EXPECT_NEAR(f(all_terms, at).val(), expected, tolerance);
    EXPECT_EQ(f(0, at).val(), 0);
    expect_gradient(at, [&](const arrays& x) { return f(all_terms, x); });
    // What `propto` drops does not move with the argument that it was told is a parameter.
    for (std::size_t i = 0; i < at.size(); ++i) {
      arrays moved = at;
      set_element(moved[i], 0, element(at[i], 0) + 0.01);
      const auto kept = static_cast<kept_terms>(1 << (first + i));
      EXPECT_NEAR(f(kept, moved).val() - f(kept, at).val(), f(all_terms, moved).val() - f(all_terms, at).val(), 1e-12);
    }
  }

  /// Holds the mean of each element of `draw()` to five standard errors.
  static void expect_means(const std::function<tensor()>& draw, const array& expected, double factor = 1) {
    constexpr int count = 4000;
    std::vector<double> sums(expected.size());
    std::vector<double> squares(expected.size());
    for (int n = 0; n < count; ++n) {
      const tensor x = draw();
      for (std::size_t i = 0; i < sums.size(); ++i) {
        const double miss = x.values()[i] - factor * values(expected)[i];
        sums[i] += miss;
        squares[i] += miss * miss;
      }
    }
    for (std::size_t i = 0; i < sums.size(); ++i) EXPECT_LE(std::fabs(sums[i]), 5 * std::sqrt(squares[i]) + 1e-9) << i;
  }

  const array s = matrix_of({{2, 0.3, -0.4}, {0.3, 1, 0.2}, {-0.4, 0.2, 1.5}});
  const array w = matrix_of({{1, -0.2, 0.1}, {-0.2, 3, 0.5}, {0.1, 0.5, 0.8}});
  const array y = matrix_of({{0.5, -1, 2}, {1, 0.2, -0.3}});
  const array mu = matrix_of({{0.1}, {0.2}, {-0.7}});
  const array theta = matrix_of({{0.2}, {0.5}, {0.3}});
  const array alpha = matrix_of({{0.7}, {2}, {3.5}});
  const array scales = matrix_of({{0.5}, {3}});
  const array nu = matrix_of({{4.5}});
  const tensor counts = lang::flat_tensor(matrix_of({{3}, {0}, {4}}), lang::base::integer);
  rng source{5};
};

TEST_F(Multivariate, NormalsAndStudents) {
  check({y, mu, s}, -11.29892612585, [](kept_terms kept, const arrays& x) {
    return lang::multi_normal_lpdf(kept, as_vectors(x[0]), as_vector(x[1]), as_symmetric(x[2]));
  });
  check({mu, y, s}, -11.29892612585, [](kept_terms kept, const arrays& x) {
    return lang::multi_normal_cholesky_lpdf(kept, as_vector(x[0]), as_vectors(x[1]), as_factor(x[2]));
  });
  check({y, mu, s}, -10.47650526756, [](kept_terms kept, const arrays& x) {
    return lang::multi_normal_prec_lpdf(kept, as_vectors(x[0]), as_vector(x[1]), as_symmetric(x[2]));
  });
  for (const auto& [lpdf, matrix] :
       {std::pair{&lang::multi_student_t_lpdf, &as_symmetric}, {&lang::multi_student_t_cholesky_lpdf, &as_factor}}) {
    check({y, nu, mu, s}, -10.82749655514, [lpdf = lpdf, matrix = matrix](kept_terms kept, const arrays& x) {
      return lpdf(kept, as_vectors(x[0]), element(x[1], 0), as_vector(x[2]), matrix(x[3]));
    });
  }
  for (const auto& [lpdf, matrix] :
       {std::pair{&lang::multi_gp_lpdf, &as_symmetric}, {&lang::multi_gp_cholesky_lpdf, &as_factor}}) {
    check({y, s, scales}, -8.014884459035, [lpdf = lpdf, matrix = matrix](kept_terms kept, const arrays& x) {
      return lpdf(kept, lang::matrix_tensor(x[0]), matrix(x[1]), as_vector(x[2]));
    });
  }
}

TEST_F(Multivariate, AStudentWithManyDegreesOfFreedomIsNormal) {
  EXPECT_NEAR(lang::multi_student_t_lpdf(all_terms, as_vectors(y), 1e13, as_vector(mu), as_symmetric(s)).val(),
              -11.29892612585, 1e-9);
}

TEST_F(Multivariate, ALoopOverOneCovarianceEqualsTheVectorisedCall) {
  check({y, mu, s}, -11.29892612585, [](kept_terms kept, const arrays& x) {
    const tensor covariance = as_symmetric(x[2]);
    var sum;
    for (const int n : {0, 1}) {
      sum += lang::multi_normal_lpdf(kept, as_vector(view(x[0], 3, 1, {n, 2, 0})), as_vector(x[1]), covariance);
    }
    return sum;
  });
}

TEST_F(Multivariate, TheKalmanFilterEqualsTheJointNormal) {
  const array f = matrix_of({{0.25, 0.5}, {-0.5, 0.1}, {1, -0.15}});
  const array g = matrix_of({{0.3, -0.06, 0.03}, {-0.06, 0.9, 0.15}, {0.03, 0.15, 0.24}});
  check({y, f, g, scales, w, mu, s}, -10.2455020669, [](kept_terms kept, const arrays& x) {
    return lang::gaussian_dlm_obs_lpdf(kept, lang::matrix_tensor(x[0]), lang::matrix_tensor(x[1]),
                                       lang::matrix_tensor(x[2]), as_vector(x[3]), as_symmetric(x[4]), as_vector(x[5]),
                                       as_symmetric(x[6]));
  });
}

TEST_F(Multivariate, ProportionsAndCounts) {
  check({theta, alpha}, 0.450210121314,
        [](kept_terms kept, const arrays& x) { return lang::dirichlet_lpdf(kept, as_simplex(x[0]), as_vector(x[1])); });
  check(
      {theta}, -6.088856893117,
      [&](kept_terms kept, const arrays& x) { return lang::multinomial_lpmf(kept, counts, as_simplex(x[0])); }, 1);
  check(
      {mu}, -6.209647184209,
      [&](kept_terms kept, const arrays& x) { return lang::multinomial_logit_lpmf(kept, counts, as_vector(x[0])); }, 1);
  check(
      {alpha}, -4.305761630694,
      [&](kept_terms kept, const arrays& x) { return lang::dirichlet_multinomial_lpmf(kept, counts, as_vector(x[0])); },
      1);
  const tensor twice = as_vectors(matrix_of({{0.2, 0.5, 0.3}, {0.2, 0.5, 0.3}}));
  EXPECT_NEAR(lang::dirichlet_lpdf(all_terms, twice, as_vector(alpha)).val(), 2 * 0.450210121314, 1e-10);
  EXPECT_NEAR(lang::multinomial_lpmf(all_terms, counts, as_vector(matrix_of({{0.5, 0, 0.5}}))).val(),
              std::log(35.0 / 128), 1e-13);
}

TEST_F(Multivariate, CorrelationsAndCovariances) {
  check(
      {s, nu}, 0.03479045578,
      [](kept_terms kept, const arrays& x) {
        return lang::lkj_corr_lpdf(kept, as_correlation(x[0]), element(x[1], 0));
      },
      0, 1e-8);
  check(
      {s, nu}, 0.01176848653,
      [](kept_terms kept, const arrays& x) {
        return lang::lkj_corr_cholesky_lpdf(kept, lang::cholesky_decompose(as_correlation(x[0])), element(x[1], 0));
      },
      0, 1e-8);
  check(
      {s, mu, alpha, nu}, -4.960868103,
      [](kept_terms kept, const arrays& x) {
        return lang::lkj_cov_lpdf(kept, as_symmetric(x[0]), as_vector(x[1]), as_vector(x[2]), element(x[3], 0));
      },
      0, 1e-8);
  const auto check_wishart = [&](decltype(&lang::wishart_lpdf) lpdf, decltype(&as_factor) matrix, double expected) {
    check({w, nu, s}, expected,
          [=](kept_terms kept, const arrays& x) { return lpdf(kept, matrix(x[0]), element(x[1], 0), matrix(x[2])); });
  };
  constexpr double jacobian = 2.985327154171;
  check_wishart(lang::wishart_lpdf, as_symmetric, -10.47721958614);
  check_wishart(lang::wishart_cholesky_lpdf, as_factor, -10.47721958614 + jacobian);
  check_wishart(lang::inv_wishart_lpdf, as_symmetric, -9.657804152152);
  check_wishart(lang::inv_wishart_cholesky_lpdf, as_factor, -9.657804152152 + jacobian);
}

TEST_F(Multivariate, DrawsHaveTheirMoments) {
  const tensor scale = as_symmetric(s);
  const tensor factor = as_factor(s);
  const tensor origin = as_vector(matrix_of({{0, 0, 0}}));
  expect_means([&] { return lang::multi_normal_rng(source, as_vectors(y), scale); }, transposed(y));
  expect_means([&] { return lang::tcrossprod(lang::multi_normal_cholesky_rng(source, origin, factor)); }, s);
  expect_means([&] { return lang::tcrossprod(lang::multi_student_t_rng(source, 8, origin, scale)); }, s, 8.0 / 6);
  expect_means([&] { return lang::dirichlet_rng(source, as_vector(alpha)); }, alpha, 1 / 6.2);
  expect_means(
      [&] {
        return lang::dirichlet_rng(source, as_vector(matrix_of({{1e-5, 3e-5}})));
      },
      matrix_of({{0.25, 0.75}}));
  expect_means([&] { return lang::multinomial_rng(source, as_vector(theta), 20); }, theta, 20);
  expect_means(
      [&] {
        return lang::multinomial_logit_rng(source, as_vector(matrix_of({{-900, 5, 5}})), 8);
      },
      matrix_of({{0, 4, 4}}));
  expect_means([&] { return lang::dirichlet_multinomial_rng(source, as_vector(alpha), 10); }, alpha, 10 / 6.2);
  expect_means([&] { return lang::wishart_rng(source, 4.5, scale); }, s, 4.5);
  expect_means([&] { return lang::tcrossprod(lang::inv_wishart_cholesky_rng(source, 10, factor)); }, s, 1.0 / 6);
  // Each correlation has the variance 1 / (2 eta + size - 1).
  const auto squared_correlations = [&] {
    tensor x = lang::lkj_corr_rng(source, 3, 1.5);
    for (std::size_t i = 0; i < x.length(); ++i) x.set(i, x[i] * x[i]);
    return x;
  };
  expect_means(squared_correlations, matrix_of({{1, 0.2, 0.2}, {0.2, 1, 0.2}, {0.2, 0.2, 1}}));
}

TEST_F(Multivariate, BadArgumentsAreNamed) {
  const tensor scale = as_symmetric(s);
  EXPECT_THROW(lang::multi_normal_lpdf(all_terms, as_vector(scales), as_vector(mu), scale), std::invalid_argument);
  EXPECT_THAT(failure_of([&] {
                lang::multi_normal_lpdf(all_terms, as_vector(mu), as_vector(matrix_of({{0, HUGE_VAL, 0}})), scale);
              }),
              HasSubstr("multi_normal_lpdf: Location parameter[2] is inf, but must be finite"));
  EXPECT_THAT(failure_of([&] { lang::multi_normal_cholesky_lpdf(0, as_vectors(y), as_vector(mu), scale); }),
              HasSubstr("is not lower triangular"));
  EXPECT_THAT(failure_of([&] { lang::dirichlet_lpdf(0, as_vector(alpha), as_vector(alpha)); }),
              HasSubstr("not a valid simplex"));
  EXPECT_THAT(failure_of([&] { lang::wishart_lpdf(0, scale, 2, scale); }), HasSubstr("greater than 2"));
  EXPECT_THROW(lang::lkj_corr_lpdf(0, scale, 1), std::domain_error);
}

}  // namespace
}  // namespace stan_math_like::detail::test
