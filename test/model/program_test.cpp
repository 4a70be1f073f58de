// Constraints, solvers, and what the base class makes of a generated model.
#include <numbers>

#include "test/model/example_model.hpp"
#include "test/model/support.hpp"

namespace stan_math_like::detail::lang {
namespace {

using ::testing::ElementsAre;

struct constrained_type {
  constraint rule;
  shape type;
  /// The elements that determine the rest, for which the Jacobian is defined; none where it is not that of a bijection.
  std::vector<int> determining;
  arg first = none;
  arg second = none;
};

double log_determinant(std::vector<numbers> m) {
  double total = 0;
  for (std::size_t c = 0; c < m.size(); ++c) {
    for (std::size_t r = c + 1; r < m.size(); ++r) {
      if (std::fabs(m[r][c]) > std::fabs(m[c][c])) std::swap(m[r], m[c]);
    }
    total += std::log(std::fabs(m[c][c]));
    for (std::size_t r = c + 1; r < m.size(); ++r) {
      const double factor = m[r][c] / m[c][c];
      for (std::size_t k = c; k < m.size(); ++k) m[r][k] -= factor * m[c][k];
    }
  }
  return total;
}

void check_transform(const constrained_type& v) {
  const shape free_type = free_shape(v.rule, v.type);
  const numbers point = scattered(free_type.size());
  const auto forward = [&](const tensor& x, running_sum* jacobian) {
    return constrain(v.rule, v.type, x.as(free_type), v.first, v.second, jacobian);
  };
  expect_gradient(
      [&](const tensor& x) {
        running_sum target;
        target.add(mixed(forward(x, &target)));
        return target.total();
      },
      point);

  const tape_scope tape;
  running_sum jacobian;
  const tensor value = forward(vector_of(point), &jacobian);
  validate("x", value, v.rule, v.first, v.second);
  const tensor again = forward(unconstrain(v.rule, value, v.first, v.second), nullptr);
  EXPECT_THAT(values_in(again), Pointwise(DoubleNear(1e-12), values_in(value)));
  if (v.determining.empty()) return;

  std::vector<numbers> slopes(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    numbers moved = point;
    moved[i] += 1e-7;
    const tensor near = forward(vector_of(moved), nullptr);
    for (const int k : v.determining) slopes[i].push_back((near[k] - value[k]).val() / 1e-7);
  }
  EXPECT_NEAR(jacobian.total().val(), log_determinant(slopes), 1e-5);
}

TEST(Constraints, EachHasItsInverseItsGradientAndItsJacobian) {
  const shape three(base::vector, {3});
  const shape square(base::matrix, {4, 4});
  const tensor lower = vector_of({-INFINITY, 0, 1});
  const std::vector<constrained_type> types = {
      {constraint::bounded, three, {0, 1, 2}, 2.0},
      {constraint::bounded, {base::vector, {2, 3}}, {0, 1, 2, 3, 4, 5}, lower, 4.0},
      {constraint::bounded, {base::vector, {70}}, {}, -1.0, 4.0},
      {constraint::scaled, three, {0, 1, 2}, 2.0, 3.0},
      {constraint::ordered, three, {0, 1, 2}},
      {constraint::positive_ordered, three, {0, 1, 2}},
      {constraint::simplex, {base::vector, {2, 3}}, {0, 1, 3, 4}},
      {constraint::unit_vector, three, {}},
      {constraint::sum_to_zero, three, {}},
      {constraint::sum_to_zero, {base::matrix, {3, 4}}, {}},
      {constraint::row_stochastic, {base::matrix, {2, 3}}, {0, 1, 2, 3}},
      {constraint::column_stochastic, {base::matrix, {3, 2}}, {0, 1, 3, 4}},
      {constraint::cholesky_factor_corr, square, {1, 2, 3, 6, 7, 11}},
      {constraint::corr_matrix, square, {1, 2, 3, 6, 7, 11}},
      {constraint::cholesky_factor_cov, {base::matrix, {3, 2}}, {0, 1, 2, 4, 5}},
      {constraint::cov_matrix, {base::matrix, {3, 3}}, {0, 1, 2, 4, 5, 8}}};
  for (const constrained_type& each : types) {
    SCOPED_TRACE(concat(static_cast<int>(each.rule), ' ', describe(each.type)));
    check_transform(each);
  }
}

TEST(Constraints, LongAndShortBoundsGiveTheSameJacobian) {
  const auto per_element = [](int size, arg lower, arg upper) {
    const tape_scope tape;
    running_sum jacobian;
    const tensor free = tensor_of({base::vector, {size}}, numbers(size, 0.3));
    const real value = constrain(constraint::bounded, free, lower, upper, &jacobian)[0];
    return numbers{value.val(), jacobian.total().val() / size};
  };
  EXPECT_THAT(per_element(3000, -1, 4), Pointwise(DoubleNear(1e-12), per_element(1, -1, 4)));
  EXPECT_THAT(per_element(3000, none, 4), Pointwise(DoubleNear(1e-12), per_element(1, none, 4)));
}

TEST(Constraints, AFailedCheckNamesTheElement) {
  const auto fault = [](const tensor& x, constraint rule, arg lower = none) {
    return error_of<std::domain_error>([&] { validate("x", x, rule, lower); });
  };
  const tensor m = row_of({row_of({1, 2}), row_of({2, 1})});
  EXPECT_EQ(fault(minus(m), constraint::bounded, -1), "x[2, 1] is -2, but must be greater than or equal to -1");
  EXPECT_THAT(fault(vector_of({NAN}), constraint::bounded, 0), HasSubstr("nan"));
  EXPECT_THAT(fault(array_of({vector_of({1, 0}), vector_of({1, 1})}), constraint::simplex),
              HasSubstr("x[2] is not a valid simplex"));
  EXPECT_THAT(fault(m, constraint::cov_matrix), HasSubstr("positive definite"));
  EXPECT_THAT(fault(vector_of({1, 1}), constraint::ordered), HasSubstr("element 2"));
}

const auto decay = [](real /*t*/, const tensor& y, real rate) { return multiply(-rate, y); };

/// The state at x[3] of y' = -x[0] y, from x[1] at the time x[2].
void check_ode(const auto& solver) {
  const auto solution = [&](const tensor& x) {
    return solver(decay, segment(x, 2, 1), x[2], array_of({x[3]}), 1e-11, 1e-11, 100000, x[0])[0];
  };
  EXPECT_NEAR(solution(vector_of({0.7, 2, 0.5, 2})).val(), 2 * std::exp(-0.7 * 1.5), 1e-8);
  expect_gradient(solution, {0.7, 2, 0.5, 2}, 1e-4);
  EXPECT_THAT(
      error_of<std::domain_error>([&] { solver(decay, vector_of({1}), 0, array_of({50.0}), 1e-11, 1e-11, 3, 1); }),
      HasSubstr("3 steps"));
}

TEST(Solvers, EveryOdeMethodFollowsExponentialDecay) {
  check_ode(ode_rk45_tol);
  check_ode(ode_ckrk_tol);
  check_ode(ode_adams_tol);
  check_ode(ode_bdf_tol);
}

TEST(Solvers, BdfCrossesAStiffCoupledSystemInFewSteps) {
  const auto chain = [](real /*t*/, const tensor& y, const tensor& rates) {
    return transpose(row_of({-rates[0] * y[0], 1e6 * rates[1] * (y[0] - y[1])}));
  };
  const auto follower = [&](const tensor& rates) {
    return ode_bdf_tol(chain, vector_of({1, 0}), 0, array_of({3.0}), 1e-10, 1e-10, 2000, rates)[1];
  };
  EXPECT_NEAR(follower(vector_of({0.5, 1})).val(), std::exp(-1.5) / (1 - 0.5e-6), 1e-8);
  expect_gradient(follower, {0.5, 1}, 1e-3);
}

TEST(Solvers, ARejectionInsideTheSystemReachesTheCaller) {
  const auto refusing = [](real /*t*/, const tensor& /*y*/) -> tensor { reject("no slope"); };
  EXPECT_EQ(error_of<std::domain_error>([&] { ode_bdf(refusing, vector_of({1}), 0, array_of({1.0})); }), "no slope");
}

TEST(Solvers, QuadratureGivesTheIntegralAndItsDerivatives) {
  const tensor nothing = vector_of({});
  const auto falling = [](real x, real /*distance*/, const tensor& theta, const auto&... /*data*/) {
    return exp(-theta[0] * x);
  };
  EXPECT_NEAR(integrate_1d(falling, 0, INFINITY, vector_of({4}), nothing, nothing).val(), 0.25, 1e-10);
  EXPECT_NEAR(integrate_1d(falling, 1, 1 + 1e-9, vector_of({0}), nothing, nothing).val(), 1e-9, 1e-15);
  const auto pole = [](real x, real distance, const auto&... /*rest*/) {
    return 1 / sqrt(x > 0.5 ? var(distance) : 1 - x);
  };
  EXPECT_NEAR(integrate_1d(pole, 0, 1, nothing, nothing, nothing).val(), 2, 1e-10);
  expect_gradient([&](const tensor& x) { return integrate_1d(falling, x[1], x[2], x, nothing, nothing); }, {2, -1, 3});
}

TEST(Solvers, ARootMovesWithItsEquation) {
  const auto residual = [](const tensor& y, const tensor& a) {
    return transpose(row_of({y[0] * y[0] - a[0], y[1] - a[1] * y[0]}));
  };
  const auto root = [&](const tensor& a) { return solve_powell(residual, vector_of({1, 1}), a); };
  EXPECT_THAT(values_in(root(vector_of({9, 2}))), Pointwise(DoubleNear(1e-9), numbers{3, 6}));
  expect_gradient([&](const tensor& a) { return mixed(root(a)); }, {9, 2});
  EXPECT_THAT(error_of<std::domain_error>([&] { root(vector_of({-1, 2})); }), HasSubstr("function tolerance"));
}

std::unique_ptr<model> example(const std::string& json = R"({"N": 3, "y": [0.5, -1, 2], "g": [1, 2, 1]})") {
  data_source data = data_source::from_text(json);
  return program::start(std::make_unique<example_model>(), data, 1);
}

TEST(Program, GivesTheDensityOfItsText) {
  const auto by_hand = [](const numbers& u) {
    const double sigma = std::exp(u[0]);
    const double a1 = sigma - std::exp(u[1]);
    const double a2 = sigma - std::exp(u[2]);
    const double squares = std::pow(1 - a1, 2) + std::pow(-2 - a2, 2) + std::pow(4 - a1, 2);
    return -0.5 * squares / (sigma * sigma) - 3 * u[0] + std::exp(a1) + std::exp(a2) + u[0] + u[1] + u[2];
  };
  const numbers point{0.3, -0.2, 0.6};
  numbers gradient(3);
  EXPECT_NEAR(example()->log_density(point, gradient, {}), by_hand(point), 1e-12);
  EXPECT_NEAR(example()->log_density(point, {}, {false, false}),
              by_hand(point) - 0.7 - 1.5 * std::log(2 * std::numbers::pi), 1e-12);
  for (std::size_t i = 0; i < 3; ++i) {
    numbers moved = point;
    moved[i] += 1e-7;
    EXPECT_NEAR(gradient[i], (by_hand(moved) - by_hand(point)) / 1e-7, 1e-4);
  }
}

TEST(Program, NamesAndWritesColumnsInStansOrder) {
  const auto fitted = example();
  EXPECT_THAT(fitted->column_names({false, true}),
              ElementsAre("sigma", "a.1", "a.2", "replica", "m.1.1", "m.2.1", "m.1.2", "m.2.2"));
  numbers draw(11);
  rng random(1);
  fitted->write_draw(numbers{std::log(3), 0, std::log(2)}, draw, {}, random);
  draw[6] = 0;
  EXPECT_THAT(draw, Pointwise(DoubleNear(1e-14), numbers{3, 2, 1, 2, 1, 2, 0, 1, 3, 2, 4}));
}

TEST(Program, PartialInitsSeeTheParametersBeforeThem) {
  numbers point{std::log(5), 9, 9};
  EXPECT_FALSE(example()->unconstrain(data_source::from_text(R"({"a": [4, 3]})"), point, false));
  EXPECT_THAT(point, Pointwise(DoubleNear(1e-14), numbers{std::log(5), 0, std::log(2)}));
  EXPECT_THAT(error_of<std::domain_error>(
                  [&] { example()->unconstrain(data_source::from_text(R"({"a": [6, 3]})"), point, false); }),
              HasSubstr("a[1] is 6"));
}

TEST(Program, ErrorsKeepTheirTypeAndGainTheirLine) {
  EXPECT_EQ(error_of<std::domain_error>([] { example(R"({"N": 1, "y": [0], "g": [3]})"); }),
            "g[1] is 3, but must be less than or equal to 2 (in 'example.stan', line 1)");
  EXPECT_EQ(error_of<std::domain_error>([] {
              example()->log_density(numbers{5, 0, 0}, {}, {});
            }),
            "sigma is 148.413 (in 'example.stan', line 8)");
}

/// `parameters { array[2] tuple(real, array[1] simplex[2]) t; } model { print("once"); (a lifted loop that fails) }`
class tuple_model final : public program {
 public:
  tuple_model() : program("tuple_model", {}) {}

 private:
  void read_data(data_source& /*data*/) override {}
  void transform_data(context& /*c*/) override {}
  void declare_variables() override {
    declare_variable({program_block::parameters, "t.1", {base::real, {2}}, constraint::free, {1}});
    declare_variable({program_block::parameters, "t.2", {base::vector, {2, 1, 2}}, constraint::simplex, {1}});
  }
  void run(context& c) const override {
    c.parameter();
    c.parameter();
    if (!c.wants_model) return;
    print("once");
    if (!should_lift(3000)) reject("the loop's own error");
    const speculation_scope lifted;
    defer_index_check(iota(3000), 5000, "x");
  }
};

std::unique_ptr<model> tuples() {
  data_source data;
  return program::start(std::make_unique<tuple_model>(), data, 1);
}

TEST(Program, AnArrayOfTuplesLiesTupleByTuple) {
  EXPECT_THAT(tuples()->column_names({}),
              ElementsAre("t.1:1", "t.1:2.1.1", "t.1:2.1.2", "t.2:1", "t.2:2.1.1", "t.2:2.1.2"));
  numbers draw(6);
  rng random(1);
  tuples()->write_draw(numbers{7, 0, 8, std::log(3) / std::sqrt(2)}, draw, {}, random);
  EXPECT_THAT(draw, Pointwise(DoubleNear(1e-14), numbers{7, 0.5, 0.5, 8, 0.75, 0.25}));
}

TEST(Program, AFailedLiftedLoopRunsAgainWithoutPrintingTwice) {
  static std::string printed;
  redirect_prints([](const char* text, std::size_t size) { printed.append(text, size); });
  EXPECT_EQ(error_of<std::domain_error>([] { tuples()->log_density(numbers(4), {}, {}); }), "the loop's own error");
  redirect_prints(nullptr);
  EXPECT_EQ(printed, "once\n");
}

}  // namespace
}  // namespace stan_math_like::detail::lang
