// Quadrature and Newton's method on problems that are hard for them, against closed forms.
#include "stan_math_like/solvers/solvers.hpp"

#include <numbers>

#include "test/model/support.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr double root_two_pi = 2.5066282746310005;

/// The integral of `f(x, theta)`, then its derivatives.
numbers integral_of(const std::function<real(var, const tensor&)>& f, double from, double to, const numbers& at = {1}) {
  const tape_scope tape;
  const tensor theta(line_of(base::vector, at.size()), make_variables(vector_of(at).elements()));
  const auto integrand = [&](real x, real /*distance*/, const tensor& t, const auto&... /*data*/) { return f(x, t); };
  const real result = integrate_1d(integrand, from, to, theta, vector_of({}), vector_of({}));
  result.grad();
  numbers all{result.val()};
  all.insert(all.end(), adjoints_of(theta.elements()), adjoints_of(theta.elements()) + at.size());
  return all;
}

var bell(var x, var centre, var width) { return exp(-0.5 * square((x - centre) / width)) / (width * root_two_pi); }

real mean_of_bell(var x, const tensor& theta) { return x * bell(x, theta[0], theta[1]); }

void expect_bump_found(double from, double to, double centre, double width) {
  const numbers found = integral_of(mean_of_bell, from, to, {centre, width});
  const double slack = 2e-8 * std::fabs(centre);
  EXPECT_NEAR(found[0], centre, slack) << width;
  EXPECT_NEAR(found[1], 1, slack / width) << centre;
  EXPECT_NEAR(found[2], 0, slack / width) << centre;
}

TEST(Quadrature, FindsABumpAnywhereInAnInterval) {
  for (const double width : {1.0, 0.4, 0.03, 1e-3}) {
    for (double centre = 9.1; centre < 92; centre += 8.18) expect_bump_found(0, 100, centre, width);
  }
  expect_bump_found(0, 100, 50, 1e-4);
  expect_bump_found(-100, 100, -37, 0.01);
  expect_bump_found(0, 1e6, 4.1e5, 10);
}

TEST(Quadrature, FindsABumpFarOutInAnInfiniteRange) {
  for (const double centre : {30.0, 700.0, 1e4}) {
    expect_bump_found(0, INFINITY, centre, 1);
    expect_bump_found(-5, INFINITY, centre, 1);
    expect_bump_found(-INFINITY, 0, -centre, 1);
    expect_bump_found(-INFINITY, INFINITY, centre, 1);
  }
  expect_bump_found(0, INFINITY, 1e12, 1e9);
}

TEST(Quadrature, FindsABumpBesideOtherMass) {
  for (double centre = 31.3; centre < 90; centre += 4.7) {
    const auto two = [=](var x, const tensor&) { return bell(x, 10, 1) + bell(x, centre, 0.02); };
    EXPECT_NEAR(integral_of(two, 0, 100)[0], 2, 1e-7) << centre;
    const auto raised = [=](var x, const tensor&) { return 0.01 + bell(x, centre, 0.35); };
    EXPECT_NEAR(integral_of(raised, 0, 100)[0], 2, 1e-7) << centre;
    const auto moving = [](var x, const tensor& theta) { return 0.01 + bell(x, theta[0], 0.1); };
    EXPECT_THAT(integral_of(moving, 0, 100, {centre}), Pointwise(DoubleNear(1e-7), numbers{2, 0})) << centre;
  }
}

TEST(Quadrature, CrossesKinksJumpsAndWaves) {
  const auto kink = [](var x, const tensor& theta) { return fabs(x - theta[0]); };
  EXPECT_THAT(integral_of(kink, 0, 1, {0.3}), Pointwise(DoubleNear(1e-7), numbers{0.29, -0.4}));
  const auto box = [](var x, const tensor&) { return x > 0.61 && x < 0.62 ? 1.0 : 0.0; };
  EXPECT_NEAR(integral_of(box, 0, 1)[0], 0.01, 1e-9);
  const auto wave = [](var x, const tensor&) { return cos(20000 * x); };
  EXPECT_NEAR(integral_of(wave, 0, 1)[0], std::sin(20000.0) / 20000, 1e-8);
}

TEST(Quadrature, ReachesPolesAndTails) {
  const auto gamma = [](var x, const tensor& theta) { return pow(x, theta[0] - 1) * exp(-x); };
  for (const double shape : {0.04, 0.5, 3.4, 30.0})
    EXPECT_NEAR(integral_of(gamma, 0, INFINITY, {shape})[0] / std::tgamma(shape), 1, 1e-8);
  const auto cauchy = [](var x, const tensor&) { return 1 / (1 + x * x); };
  EXPECT_NEAR(integral_of(cauchy, -INFINITY, INFINITY)[0], std::numbers::pi, 1e-13);
}

TEST(Quadrature, GivesZeroOnlyForWhatIsZero) {
  const auto scaled = [](var x, const tensor& theta) { return theta[0] * exp(-x); };
  EXPECT_THAT(integral_of(scaled, 0, INFINITY, {0}), Pointwise(DoubleNear(1e-12), numbers{0, 1}));
  EXPECT_EQ(integral_of([](var, const tensor&) { return 0.0; }, -1, 1)[0], 0);
  EXPECT_THAT(error_of<std::domain_error>([] {
                integral_of(mean_of_bell, 0, 100, {41.234, 1e-9});
              }),
              HasSubstr("underflows to 0"));
  for (const int size : {2, 100}) {
    const auto mixture = [=](var x, const tensor&) {
      const tensor logs = filled(line_of(base::vector, size), -square((x - 1.41234) / 1e-11));
      return x < 2 ? real(sum(call<exp_row>(logs))) : real(0);
    };
    EXPECT_THAT(error_of<std::domain_error>([&] { integral_of(mixture, 1, 2); }), HasSubstr("underflows to 0"));
  }
}

TEST(Quadrature, RefusesWhatDiverges) {
  const auto inverse = [](var x, const tensor&) { return 1 / x; };
  EXPECT_THAT(error_of<std::domain_error>([&] { integral_of(inverse, 0, 1); }), HasSubstr("integrate_1d"));
  EXPECT_THAT(error_of<std::domain_error>([&] { integral_of(inverse, 1, INFINITY); }), HasSubstr("integrate_1d"));
  const auto inner_pole = [](var x, const tensor&) { return 1 / fabs(x - 0.3); };
  EXPECT_THAT(error_of<std::domain_error>([&] { integral_of(inner_pole, 0, 1); }), HasSubstr("integrate_1d"));
}

TEST(Quadrature, SmoothIntegrandTakesFewSamplesForAllDerivatives) {
  int calls = 0;
  const auto wave = [&](var x, const tensor& theta) {
    ++calls;
    return theta[0] * sin(theta[1] * x);
  };
  EXPECT_NEAR(integral_of(wave, 0, 1, {3, 2})[0], 1.5 * (1 - std::cos(2.0)), 1e-14);
  EXPECT_LT(calls, 150);
}

tensor column_of(real a, real b) { return transpose(row_of({a, b})); }

TEST(Newton, CrossesASteepValleyInFewSteps) {
  const auto valley = [](const tensor& x, real level, real steepness) {
    return column_of(steepness * (x[1] - x[0] * x[0]), level - x[0]);
  };
  for (const double steepness : {1.0, 1e5, 1e9}) {
    for (const numbers& guess : {numbers{-1.2, 1}, {30, -7}, {0, 0}}) {
      const tape_scope tape;
      const var level = 1.5;
      const tensor root = solve_newton_tol(valley, vector_of(guess), 1e-3, 1e-6, 60, level, steepness);
      EXPECT_THAT(values_in(root), Pointwise(DoubleNear(1e-12), numbers{1.5, 2.25}));
      root[1].grad();
      EXPECT_NEAR(level.adj(), 3, 1e-12);
    }
  }
}

double root_of(const std::function<real(var)>& f, double guess) {
  const tape_scope tape;
  return solve_newton([&](const tensor& x) { return transpose(row_of({f(x[0])})); }, vector_of({guess}))[0].val();
}

TEST(Newton, ShortensAStepThatOvershootsOrLeavesTheDomain) {
  EXPECT_NEAR(root_of([](var x) { return atan(x - 1); }, 50), 1, 1e-12);
  EXPECT_NEAR(root_of([](var x) { return exp(x) - 2; }, -15), std::log(2.0), 1e-12);
  EXPECT_NEAR(root_of([](var x) { return exp(x) - 2; }, 200), std::log(2.0), 1e-12);
  EXPECT_NEAR(root_of([](var x) { return log(x) + 20; }, 10) / std::exp(-20.0), 1, 1e-10);
  const auto guarded = [](var x) -> real {
    if (x <= 0) reject("not positive");
    return log(x);
  };
  EXPECT_NEAR(root_of(guarded, 10), 1, 1e-12);
}

TEST(Newton, SolvesFromASingularStartAndAtADoubleRoot) {
  const auto crossing = [](const tensor& x) { return column_of(x[0] + x[1] - 3, x[0] * x[1] - 2); };
  const tensor root = solve_newton(crossing, vector_of({0, 0}));
  EXPECT_NEAR(std::fabs(root[0].val() - root[1].val()), 1, 1e-8);
  EXPECT_NEAR(root_of([](var x) { return square(x - 2); }, 5), 2, 1e-8);
  EXPECT_NEAR(root_of([](var x) { return sin(x); }, 0.5), 0, 1e-15);
}

TEST(Newton, RefusesASystemWithNoRoot) {
  EXPECT_THAT(error_of<std::domain_error>([] { root_of([](var x) { return x * x + 1; }, 3); }),
              HasSubstr("function tolerance"));
}

}  // namespace
}  // namespace stan_math_like::detail::lang
