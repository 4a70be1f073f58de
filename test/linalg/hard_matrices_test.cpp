// The matrix exponential where its entries differ hugely in size, and the full Q of a tall matrix.
#include "stan_math_like/linalg/algebra.hpp"
#include "test/linalg/gradient_check.hpp"

namespace stan_math_like::detail::test {
namespace {

/// By columns: the exponential, and the derivatives of the log of its entry [3, 1] by the log of each entry's size.
struct exponential_case {
  std::vector<std::vector<double>> rows;
  std::vector<double> exponential;
  std::vector<double> elasticities;
};

/// With state i measured in `units[i]`, which scales the exponential as it does the matrix.
void expect_exponential(exponential_case known, const std::vector<double>& units) {
  for (std::size_t k = 0; k < 9; ++k) known.rows[k % 3][k / 3] *= units[k % 3] / units[k / 3];
  const tape_scope tape;
  const array a = make_variables(matrix_of(known.rows));
  const array result = matrix_exponential(a);
  element(result, 2).grad();
  for (std::size_t k = 0; k < 9; ++k) {
    EXPECT_NEAR(values(result)[k] / (known.exponential[k] * units[k % 3] / units[k / 3]), 1, 1e-12) << k;
    EXPECT_NEAR(adjoints_of(a)[k] * values(a)[k] / values(result)[2], known.elasticities[k], 1e-12) << k;
  }
}

const std::vector<std::vector<double>> some_units{{1, 1, 1},     {1, 1e8, 1e16},   {1e16, 1e8, 1},
                                                  {1, 1e-30, 7}, {1e-60, 1, 1e60}, {3e20, 1, 1e-9}};

// The next two are from mpmath, in 90 digits.

TEST(MatrixExp, UnitsOfTheStatesDoNotMatter) {
  const exponential_case coupled{
      {{-1, 0.5, 0.125}, {0.75, -2, 0.25}, {0.25, 1, -0.5}},
      {0.43588782881135901, 0.2072505591091844, 0.25880522430698867, 0.15248565862151367, 0.21145874465490455,
       0.36940510371228563, 0.086446754507322139, 0.10309024033961446, 0.67428520272521707},
      {-0.39741646369316533, 0.5348942349895152, 0.50681757460165937, 0.035477044915024657, -0.28801740473530613,
       0.52628504206553884, 0.0062347646761499126, 0.026867851991048298, -0.2292874169695908}};
  for (const std::vector<double>& units : some_units) expect_exponential(coupled, units);
}

TEST(MatrixExp, OneFastRateLeavesTheSlowOnesTheirDigits) {
  const exponential_case stiff{
      {{-1e12, 0.5, 0}, {1e12, -1, 0.25}, {0, 0.5, -0.75}},
      {3.2091350121920388e-13, 0.64182700243815533, 0.2739475612664221, 3.2091350121907767e-13, 0.64182700243790291,
       0.27394756126653755, 6.8486890316605525e-14, 0.13697378063326878, 0.50485322180474958},
      {-1.2603203001765963, 1.2603203001773979, 0, 0.26032030017739793, -0.52064060035555619, 1.0206406003562855, 0,
       0.020640600356285549, -0.35951954973238762}};
  for (const std::vector<double>& units : some_units) expect_exponential(stiff, units);
}

TEST(MatrixExp, ChainWithHugeYieldsIsAPowerSeries) {
  constexpr std::size_t size = 6;
  for (const double decay : {0.0, 1.0, 40.0}) {
    dense chain(size, size);
    for (std::size_t i = 0; i < size; ++i) chain(i, i) = -decay;
    for (std::size_t i = 1; i < size; ++i) chain(i, i - 1) = 1e15;
    const array result = matrix_exponential(std::move(chain).release());
    for (std::size_t i = 0; i < size; ++i)
      EXPECT_NEAR(values(result)[i] * std::tgamma(i + 1) / (std::exp(-decay) * std::pow(1e15, i)), 1, 1e-12);
  }
}

TEST(FullQ, GradientMatchesDifferences) {
  rng random(5);
  for (const auto& [rows, cols] : {std::pair{2, 1}, {3, 2}, {7, 1}, {7, 3}, {40, 17}}) {
    expect_gradient({random_matrix(random, rows, cols).release()},
                    [](const arrays& a) { return weighted_sum(full_q(a[0])); });
  }
}

TEST(FullQ, GradientHoldsWhereAColumnNeedsNoReflection) {
  for (const double sign : {1.0, -1.0}) {
    expect_gradient({matrix_of({{2 * sign, 1}, {0, -3}, {0, 0}, {0, 0}})},
                    [](const arrays& a) { return weighted_sum(full_q(a[0])); });
  }
}

TEST(FullQ, OfAVectorInThePlaneIsItsReflection) {
  const tape_scope tape;
  const array a = make_variables(matrix_of({{3}, {4}}));
  const var corner = element(full_q(a), 3);  // x / hypot(x, y).
  corner.grad();
  EXPECT_NEAR(corner.val(), 0.6, 1e-15);
  EXPECT_NEAR(adjoints_of(a)[0], 16.0 / 125, 1e-15);
  EXPECT_NEAR(adjoints_of(a)[1], -12.0 / 125, 1e-15);
}

}  // namespace
}  // namespace stan_math_like::detail::test
