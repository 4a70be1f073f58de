// Multivariate densities at a huge concentration. Expected values are the textbook formulas in mpmath, at 90 digits.
#include "stan_math_like/builtins/algebra.hpp"
#include "stan_math_like/builtins/algebra_types.hpp"
#include "stan_math_like/builtins/multivariate.hpp"
#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/rev/elementwise.hpp"
#include "test/linalg/gradient_check.hpp"

namespace stan_math_like::detail::test {
namespace {

using scalars = std::vector<var>;

lang::tensor vector_from(const scalars& x) {
  lang::tensor result = lang::flat_tensor(matrix_of({std::vector(x.size(), 0.0)}));
  for (std::size_t i = 0; i < x.size(); ++i) result.set(i, x[i]);
  return result;
}

/// 2 by 2, column by column.
lang::tensor square_from(const scalars& x) {
  lang::tensor result = lang::matrix_tensor(matrix_of({{0, 0}, {0, 0}}));
  for (std::size_t i = 0; i < x.size(); ++i) result.set(i, x[i]);
  return result;
}

/// `expected` is the value, and then the slopes. One rounding of an argument moves them by about 1e-9 at 1e14.
void expect_sharp_density(const std::vector<double>& at, const std::vector<double>& expected, auto density) {
  SCOPED_TRACE(expected[0]);
  const tape_scope tape;
  const scalars x(at.begin(), at.end());
  const var result = density(x);
  result.grad();
  EXPECT_NEAR(result.val(), expected[0], 3e-8);
  for (std::size_t i = 0; i < x.size(); ++i) {
    EXPECT_NEAR(x[i].adj(), expected[i + 1], 1e-7 * std::fabs(expected[i + 1]) + 1e-12 / at[i]) << i;
  }
}

var dirichlet_at(const scalars& x, kept_terms kept) {
  return lang::dirichlet_lpdf(kept, vector_from({x[0], x[1], 1.0 - x[0] - x[1]}),
                              vector_from({2.0 * x[2], 5.0 * x[2], 3.0 * x[2]}));
}

TEST(HugeConcentration, DirichletKeepsItsDigits) {
  expect_sharp_density({0.20000004, 0.49999995, 1e13},
                       {31.4849264217211, -16666664.44492361, 13333335.54483653, 3.333333708871395e-14},
                       [](const scalars& x) { return dirichlet_at(x, all_terms); });
  const lang::tensor counts = lang::flat_tensor(matrix_of({{3, 0, 4}}), lang::base::integer);
  expect_sharp_density({1e13}, {-6.088856893116491, -1.39999999999981e-26}, [&](const scalars& x) {
    return lang::dirichlet_multinomial_lpmf(all_terms, counts, vector_from({2.0 * x[0], 5.0 * x[0], 3.0 * x[0]}));
  });
}

TEST(HugeConcentration, WishartsKeepTheirDigits) {
  const auto variate = [](const scalars& x) { return square_from({x[0], x[1], x[1], 1.0}); };
  const auto scale = [](var size) { return square_from({2.0 * size, 0.5 * size, 0.5 * size, size}); };
  expect_sharp_density(
      {2.0000005, 0.4999998, 1e14}, {38.92204427081968, -11428567.06246144, 22857133.91993468, -3.642855619978309e-14},
      [&](const scalars& x) { return lang::wishart_lpdf(all_terms, variate(x), x[2], scale(1.0 / x[2])); });
  expect_sharp_density(
      {2.0000005, 0.4999998, 1e14}, {38.92204579462818, -11428561.83797634, 22857124.12402519, -3.642854096169817e-14},
      [&](const scalars& x) { return lang::inv_wishart_lpdf(all_terms, variate(x), x[2], scale(x[2])); });
}

TEST(HugeConcentration, LkjKeepsItsDigits) {
  const std::array<std::vector<double>, 2> known{
      {{1.3e-7, 1e14}, {13.85573070803362, -26000000.00000018, -1.190000000000013e-14}}};
  expect_sharp_density(known[0], known[1], [](const scalars& x) {
    return lang::lkj_corr_lpdf(all_terms, square_from({1.0, x[0], x[0], 1.0}), x[1]);
  });
  expect_sharp_density(known[0], known[1], [](const scalars& x) {
    return lang::lkj_corr_cholesky_lpdf(all_terms, square_from({1.0, x[0], 0.0, sqrt(1.0 - x[0] * x[0])}), x[1]);
  });
  expect_sharp_density({2.6e-7, 1e14}, {11.08447995410523, -13000000.00000009, -1.190000000000013e-14},
                       [](const scalars& x) {
                         return lang::lkj_cov_lpdf(all_terms, square_from({1.0, x[0], x[0], 4.0}),
                                                   vector_from({0.0, 0.0}), vector_from({1.0, 1.0}), x[1]);
                       });
}

TEST(HugeConcentration, MultivariateDensitiesDoNotJumpAtTheThreshold) {
  const tape_scope tape;
  const double above = std::nextafter(sharp_concentration, HUGE_VAL);
  for (const kept_terms kept : {all_terms, kept_terms{0b001}, kept_terms{0b010}, kept_terms{0b110}}) {
    EXPECT_NEAR(dirichlet_at({0.21, 0.5, 1e4}, kept).val(), dirichlet_at({0.21, 0.5, 1e4 + 1e-11}, kept).val(), 1e-8);
    for (const auto lpdf : {lang::wishart_cholesky_lpdf, lang::inv_wishart_cholesky_lpdf}) {
      for (const double size : {300.0, 1e6}) {
        const auto at = [&, lpdf](double nu) {
          return lpdf(kept, square_from({size, 2.0, 0.0, size}), nu, square_from({1.0, 0.3, 0.0, 2.0})).val();
        };
        EXPECT_NEAR(at(above), at(sharp_concentration), 1e-8 + 1e-14 * std::fabs(at(above))) << kept;
      }
    }
  }
}

TEST(MultiNormalCholesky, IgnoresTheUpperTriangleForSingleVectors) {
  const tape_scope tape;
  const scalars entries{2.0, 1.0, NAN, 0.5};
  const var result = lang::multi_normal_cholesky_lpdf(all_terms, vector_from({2.0, 2.0}), vector_from({0.0, 0.0}),
                                                      square_from(entries));
  result.grad();
  // The whitened residuals are 1 and 2, and the determinant is 1.
  EXPECT_NEAR(result.val(), -2.5 - std::log(2 * std::numbers::pi), 1e-14);
  EXPECT_NEAR(entries[1].adj(), 4, 1e-14);
  EXPECT_EQ(entries[2].adj(), 0);
}

}  // namespace
}  // namespace stan_math_like::detail::test
