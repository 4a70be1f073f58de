// Densities and draws at a huge concentration. Expected densities are the textbook formulas in mpmath, at 90 digits.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "test/common/check_function.hpp"

namespace stan_math_like::testing {
namespace {

using namespace detail;

template <typename Family>
constexpr const primitive* density_of = &primitive_of<density_row<Family>>;

struct sharp_case {
  const primitive* row;
  std::size_t integers;  // They come first.
  known_value known;
};

const std::vector<sharp_case> sharp_cases{
    {density_of<gamma_family>,
     0,
     {{1.0000001, 1e14, 1e14}, 14.69915705050311, {-10000000.00583867, 1.00000000058387e-7, -1.000000000583867e-7}}},
    {density_of<gamma_family>,
     0,
     {{3333333333.6, 1e20, 3e10},
      -0.1403260157177014,
      {-2.399999141801115, 7.999997139157051e-11, -0.266666571299235}}},
    {density_of<gamma_family>, 0, {{7, 1e6, 2e5}, -63523.72047227368, {-57143.0, 0.3364727366212963, -2.0}}},
    {density_of<inv_gamma_family>,
     0,
     {{0.33333336, 3e14, 1e14}, 15.88707557150187, {-71999991.54202357, -7.999999520224733e-8, 2.39999981006743e-7}}},
    {density_of<chi_square_family>,
     0,
     {{1.0000002e14, 1e14}, -18.38360784110963, {-9.9999990000002e-8, 9.999999500000133e-8}}},
    {density_of<inv_chi_square_family>,
     0,
     {{1.0000002e-14, 1e14}, 46.08877489642883, {-9.999996998141554e+20, -9.999998498140687e-8}}},
    {density_of<scaled_inv_chi_square_family>,
     0,
     {{2.8900004, 1e14, 1.7}, 13.312405506316, {-2394607.027802375, 2.107861937496719e-16, 8141663.844931383}}},
    {density_of<beta_family>,
     0,
     {{0.25000003, 1e14, 3e14}, 15.76929248731003, {-63999997.51298008, 1.199999964868379e-7, -4.000000036227912e-8}}},
    {density_of<beta_family>,
     0,
     {{3e-14, 2.5, 1e14}, 30.59942686444589, {-5.0000000000002e+13, 0.3954556480228865, -5.000000000000636e-15}}},
    {density_of<beta_family>,
     0,
     {{0.9999999999999716, 1e14, 0.3},
      27.56702464035478,
      {1.246290604621842e+14, -2.54217094304044e-14, 4.547092398919232}}},
    {density_of<beta_proportion_family>,
     0,
     {{0.30000005, 0.3, 1e14}, 15.38424283850761, {-23809523.46061346, 23809523.64201968, -9.523805814028333e-16}}},
    {density_of<von_mises_family>,
     0,
     {{0.5000002, 0.5, 1e14}, 13.19915711763863, {-20000000.00057498, 20000000.00057498, -1.500000000115015e-14}}},
    {density_of<von_mises_family>,
     0,
     {{0.51, 0.5, 100001}, -0.162480383793874, {-999.9933332500015, 999.9933332500015, -4.499962083434731e-5}}},
    {density_of<poisson_family>, 1, {{2e9, 2.00003e9}, -11.85214279202483, {0, -1.499977500337495e-5}}},
    {density_of<poisson_log_family>, 1, {{2e9, 21.4164}, -11.79659977846129, {0, 26034.8432593202}}},
    {density_of<binomial_family>, 2, {{6e8, 2e9, 0.30001}, -11.3230055975092, {0, 0, -95236.28125903043}}},
    {density_of<binomial_logit_family>, 2, {{1.5e9, 2e9, 1.0987}, -12.23262531474337, {0, 0, -32891.02820880995}}},
    {density_of<beta_binomial_family>,
     2,
     {{7, 20, 1e14, 3e14}, -2.185636223147744, {0, 0, 1.999999999999909e-14, -6.666666666666346e-15}}},
    {density_of<beta_neg_binomial_family>,
     1,
     {{4, 1e14, 2e14, 2.5},
      -3.208286565906563,
      {0, 1.833333333333293e-14, -9.166666666666515e-15, 0.6842895816465154}}},
    {density_of<beta_neg_binomial_family>,
     1,
     {{4, 2.5, 2e14, 1e14},
      -3.208286565906563,
      {0, 0.6842895816465154, -9.166666666666515e-15, 1.833333333333293e-14}}},
    {density_of<yule_simon_family>, 1, {{3, 1e14}, -63.77923542327339, {0, -1.99999999999994e-14}}},
    {density_of<student_t_family>,
     0,
     {{1.5, 1e14, 0.2, 0.7},
      -2.286753385184298,
      {-2.653061224489731, -9.993752603081281e-29, 2.653061224489731, 3.498542274052358}}},
    {density_of<neg_binomial_family>,
     1,
     {{6, 1e14, 3e13}, -2.688747719387813, {0, 2.666666666666572e-14, -8.888888888888593e-14}}},
    {density_of<neg_binomial_2_family>,
     1,
     {{6, 3.5, 1e14}, -2.562673401037892, {0, 0.7142857142856893, -1.249999999998992e-29}}},
};

/// A slope is judged on the log scale of its argument, where a sampler meets it.
void expect_sharp_case(const sharp_case& wanted, const known_value& got) {
  const known_value& known = wanted.known;
  SCOPED_TRACE(::testing::Message() << wanted.row->name << " at " << known.at[0]);
  EXPECT_NEAR(got.value, known.value, 1e-11 * std::fabs(known.value));
  for (std::size_t i = wanted.integers; i < known.at.size(); ++i) {
    EXPECT_NEAR(got.slopes[i], known.slopes[i], 1e-9 * std::fabs(known.slopes[i]) + 1e-13 / known.at[i]) << i;
  }
}

/// The mean over `count` equal rows. No bound is known on `lazy` arguments, so the kernel must choose.
known_value evaluate_rows(const primitive& row, const point& at, std::size_t count, bool lazy) {
  const tape_scope tape;
  const std::vector<var> x(at.begin(), at.end());
  std::vector<array> operands;
  for (const var each : x) {
    const matrix_cl<var> column = to_matrix_cl(std::vector<var>(count, each));
    operands.push_back(lazy ? lower(fmax(column, -HUGE_VAL)) : lower(column));
  }
  const var total = reduced<var>(reduction::sum, map(row, operands));
  const var average = total / static_cast<double>(count);
  average.grad();
  known_value result{at, average.val()};
  for (const var each : x) result.slopes.push_back(each.adj());
  return result;
}

TEST(HugeConcentration, KeepsItsDigitsOnScalarsAndArrays) {
  for (const sharp_case& each : sharp_cases) {
    expect_sharp_case(each, evaluate_row(*each.row, each.known.at));
    for (const bool lazy : {false, true}) expect_sharp_case(each, evaluate_rows(*each.row, each.known.at, 40, lazy));
  }
}

TEST(HugeConcentration, KeepsItsDigitsOnTheDevice) {
  const side_scope device(side::device);
  expect_sharp_case(sharp_cases[1], evaluate_rows(*sharp_cases[1].row, sharp_cases[1].known.at, 40, true));
}

TEST(HugeConcentration, RowsOfBothKindsShareASum) {
  const tape_scope tape;
  const std::vector<var> shapes{2.5, 1e14};
  const var total = gamma_lpdf(std::vector{0.7, 1.0000001}, to_matrix_cl(shapes), std::vector{3.0, 1e14});
  total.grad();
  EXPECT_NEAR(total.val(), 14.52599248579237, 1e-12);
  EXPECT_NEAR(shapes[0].adj(), 0.03878070408413406, 1e-14);
  EXPECT_NEAR(shapes[1].adj(), 1.00000000058387e-7, 1e-20);
}

TEST(HugeConcentration, ProptoDropsTheSameOnBothSidesOfTheThreshold) {
  for (const sharp_case& each : sharp_cases) {
    const sharp_form* form = each.row->sharp;
    for (std::size_t i = each.integers; form != nullptr && i < each.row->arity; ++i) {
      if ((form->concentrations >> i & 1) == 0) continue;
      // Data of the same size as the concentration gives a huge constant, and 0.5 a small one.
      for (point at : {each.known.at, point(each.row->arity, 0.5)}) {
        std::copy_n(each.known.at.begin(), each.integers, at.begin());
        at[i] = form->from;
        const double below = evaluate_row(*each.row, at, 1 << i).value;
        at[i] = std::nextafter(form->from, HUGE_VAL);
        EXPECT_NEAR(evaluate_row(*each.row, at, 1 << i).value, below, 1e-8 + 1e-14 * std::fabs(below))
            << each.row->name;
      }
    }
  }
}

TEST(HugeConcentration, ProptoLeavesDifferencesTheirDigits) {
  const auto at = [](double y) { return evaluate_row(*density_of<gamma_family>, {y, 1e14, 1e14}, 0b001).value; };
  EXPECT_NEAR(at(1.0000001) - at(1), -0.5000000672505313, 1e-12);
}

TEST(HugeConcentration, TheEdgesOfTheSupportStayImpossible) {
  EXPECT_EQ(beta_lpdf(0.0, 1e14, 2.0), -HUGE_VAL);
  EXPECT_EQ(inv_gamma_lpdf(-1.0, 1e14, 2.0), -HUGE_VAL);
  EXPECT_EQ(gamma_lpdf(1e300, 1e14, 1e300), -HUGE_VAL);
  EXPECT_EQ(poisson_lpmf(2'000'000'000, 0.0), -HUGE_VAL);
  EXPECT_NEAR(beta_lpdf(1.0, 1e6, 1.0), std::log(1e6), 1e-8);
}

TEST(HugeConcentration, AnOrdinaryOneThatIsKnownTakesThePlainRow) {
  const matrix_cl<double> y = to_matrix_cl(std::vector(40, 1.5));
  const auto row_at = [&](const array& shape) {
    const array operands[] = {lower(y), shape, lower(y)};
    return map(*density_of<gamma_family>, operands)->row;
  };
  EXPECT_EQ(row_at(array::number(50)), density_of<gamma_family>->ordinary);
  EXPECT_EQ(row_at(lower(y)), density_of<gamma_family>->ordinary);
  EXPECT_EQ(row_at(lower(9e4 * (1.0 - inv_logit(y)))), density_of<gamma_family>->ordinary);
  EXPECT_EQ(row_at(lower(1.0 / exp(-7.0 * y))), density_of<gamma_family>->ordinary);
  EXPECT_EQ(row_at(lower(1.0 / exp(-8.0 * y))), density_of<gamma_family>);
  EXPECT_EQ(row_at(lower(tgamma(y))), density_of<gamma_family>);
  EXPECT_EQ(row_at(array::number(1e6)), density_of<gamma_family>);
}

/// Holds the first, second and fourth moments to five standard errors.
void expect_standard_normal(auto draw) {
  constexpr int count = 20000;
  double sum = 0, squares = 0, fourths = 0;
  for (int n = 0; n < count; ++n) {
    const double z = draw();
    sum += z;
    squares += z * z;
    fourths += z * z * z * z;
  }
  EXPECT_NEAR(sum / count, 0, 5 * std::sqrt(1.0 / count));
  EXPECT_NEAR(squares / count, 1, 5 * std::sqrt(2.0 / count));
  EXPECT_NEAR(fourths / count, 3, 5 * std::sqrt(96.0 / count));
}

TEST(HugeConcentration, DrawsHaveTheirNormalLimits) {
  rng source(3);
  for (const double shape : {2e6, 1e16, 1e22}) {
    SCOPED_TRACE(shape);
    const double root = std::sqrt(shape);
    expect_standard_normal([&] { return (gamma_rng(shape, 1.0, source) - shape) / root; });
    expect_standard_normal([&] { return (inv_gamma_rng(shape, shape, source) - 1) * root; });
    expect_standard_normal([&] { return (beta_rng(shape, shape, source) - 0.5) * std::sqrt(8.0) * root; });
    expect_standard_normal([&] { return student_t_rng(shape, 0.0, 1.0, source); });
  }
}

TEST(VonMisesDraws, LieAroundTheCentreReducedToOneTurn) {
  constexpr double turn = 2 * std::numbers::pi;
  rng source(3);
  EXPECT_NEAR(von_mises_rng(-1.0, 1e12, source), turn - 1, 1e-4);
  EXPECT_NEAR(von_mises_rng(20.0, 1e12, source), 20 - 3 * turn, 1e-4);
  for (int n = 0; n < 100; ++n) EXPECT_NEAR(von_mises_rng(-1.0, 0.0, source), turn - 1, turn / 2);
}

}  // namespace
}  // namespace stan_math_like::testing
