// Solvers on functions that they record, against closed forms. The functions count their calls, which stop once
// recorded.
#include <thread>

#include "stan_math_like/replay/recorded_function.hpp"
#include "stan_math_like/solvers/ode_factors.hpp"
#include "test/model/support.hpp"

namespace stan_math_like::detail::lang {
namespace {

template <typename Function>
struct watched {
  explicit watched(Function given) : body(given) {}

  auto function() {
    const auto counted = [this](const auto&... x) { return ++calls, body(x...); };
    return pure_function<std::remove_const_t<decltype(counted)>>{counted, &recordings};
  }
  /// One run on the tape and one traced run for each path, and no other.
  void expect_only_recorded(std::size_t paths) {
    EXPECT_EQ(recordings.count().paths, paths);
    EXPECT_EQ(calls, 2 * paths);
  }

  Function body;
  function_recordings recordings;
  std::atomic<std::size_t> calls = 0;
};

tensor column(std::initializer_list<arg> items) { return transpose(row_of(items)); }

/// The value, then the gradient.
numbers at_point(const scalar_function& f, const numbers& point) {
  const tape_scope tape;
  const tensor x(line_of(base::vector, point.size()), make_variables(vector_of(point).elements()));
  const real result = f(x);
  result.grad();
  numbers all{result.val()};
  all.insert(all.end(), adjoints_of(x.elements()), adjoints_of(x.elements()) + point.size());
  return all;
}

void expect_same(const scalar_function& f, const scalar_function& exact, const numbers& point, double slack = 1e-7) {
  EXPECT_THAT(at_point(f, point), Pointwise(DoubleNear(slack), at_point(exact, point)));
}

template <int Forward, int Polynomial>
constexpr auto by_adjoint = [](const auto& f, const tensor& y0, real t0, const tensor& ts, double relative,
                               double absolute, int steps, const auto&... rest) {
  const tensor each = vector_of(numbers(y0.size(), absolute));
  return ode_adjoint_tol_ctl(f, y0, t0, ts, relative, each, relative, each, relative, absolute, steps, 20, Polynomial,
                             Forward, 2, rest...);
};

constexpr auto absorption = [](real /*t*/, const tensor& y, real in, const tensor& out) {
  return column({-in * y[0], in * y[0] - out[0] * y[1]});
};

/// `x` has the two rates, the dose, the initial time and two later ones.
real absorbed(const auto& solver, const auto& f, const tensor& x) {
  const tensor states =
      solver(f, column({x[2], 0.0}), x[3], array_of({x[4], x[4], x[5]}), 1e-11, 1e-11, 100000, x[0], column({x[1]}));
  return states[1] + states[3] - 3 * states[5];
}

real absorbed_exactly(const tensor& x) {
  const auto at = [&](var t) {
    return x[2] * x[0] / (x[0] - x[1]) * (exp(x[1] * (x[3] - t)) - exp(x[0] * (x[3] - t)));
  };
  return 2 * at(x[4]) - 3 * at(x[5]);
}

const numbers dose{1.3, 0.4, 2, 0.5, 1.7, 4}, other_dose{0.2, 2.5, 7, -1, 0, 0.3};

void check_absorption(const auto& solver, std::size_t compiled_steps) {
  watched slope(absorption);
  for (const numbers& point : {dose, other_dose}) {
    expect_same([&](const tensor& x) { return absorbed(solver, slope.function(), x); }, absorbed_exactly, point);
  }
  slope.expect_only_recorded(1);
  EXPECT_EQ(slope.recordings.count().compiled_steps, compiled_steps);
  expect_same([&](const tensor& x) { return absorbed(solver, absorption, x); }, absorbed_exactly, dose);
}

TEST(RecordedOde, OneRecordingGivesEveryDerivativeByEveryMethod) {
  check_absorption(ode_rk45_tol, 1);
  check_absorption(ode_ckrk_tol, 1);
  check_absorption(ode_adams_tol, 0);
  check_absorption(ode_bdf_tol, 0);
  check_absorption(by_adjoint<1, 2>, 0);
  check_absorption(by_adjoint<2, 1>, 0);
}

TEST(RecordedOde, IsAStepOfAnOuterRecording) {
  watched slope(absorption);
  const recorded_function outer(6, [&](const matrix_cl<var>& x) {
    return absorbed(ode_rk45_tol, slope.function(), tensor(line_of(base::vector, 6), x.graph()));
  });
  for (const numbers& point : {dose, other_dose}) {
    numbers found(7);
    found[0] = outer(point, std::span(found).subspan(1));
    EXPECT_THAT(found, Pointwise(DoubleNear(1e-7), at_point(absorbed_exactly, point)));
  }
  EXPECT_EQ(outer.report().refusal, "");
  EXPECT_EQ(outer.report().replays, 2);
  slope.expect_only_recorded(1);
  numbers gradient(6);
  EXPECT_THAT(error_of<std::domain_error>([&] {
                outer(numbers{1, 2, 3, 5, 4, 6}, gradient);
              }),
              HasSubstr("a time is 4"));
}

TEST(RecordedOde, ConstantsAreInputsWhileIntsAndSharedVariablesMakeForms) {
  watched slope([](real /*t*/, const tensor& y, real a, const std::tuple<int, real>& b) {
    return multiply(-a - std::get<0>(b) * std::get<1>(b), y);
  });
  const auto check = [&](int count, const scalar_function& second) {
    const auto solved = [&](const tensor& x) {
      return ode_rk45_tol(slope.function(), vector_of({1}), 0, array_of({1.0}), 1e-10, 1e-10, 9999, x[0],
                          std::tuple(count, second(x)))[0];
    };
    expect_same(solved, [&](const tensor& x) { return exp(-x[0] - count * second(x)); }, {0.3, 0.8});
  };
  for (const double number : {0.1, 0.2, 0.7}) check(2, [=](const tensor&) { return number; });
  slope.expect_only_recorded(1);
  check(3, [](const tensor&) { return 0.1; });
  check(3, [](const tensor& x) { return x[0]; });
  check(3, [](const tensor& x) { return x[1]; });
  slope.expect_only_recorded(4);
}

// The second element's sensitivity is always zero on the first path, and a constant on the last.
TEST(RecordedOde, CrossesFromOnePathToAnother) {
  watched slope([](real t, const tensor& y, real rate) {
    return t > 1 && t < 2 ? column({-y[0], rate * (t - 1) * (2 - t)}) : column({-y[0], 0.0});
  });
  const auto solved = [&](const tensor& x) {
    return ode_ckrk_tol(slope.function(), vector_of({1, 0}), 0, array_of({1.5, 3.0}), 1e-11, 1e-11, 9999, x[0])[3];
  };
  const numbers first = at_point(solved, {3});
  EXPECT_THAT(first, Pointwise(DoubleNear(1e-7), numbers{0.5, 1.0 / 6}));
  EXPECT_EQ(at_point(solved, {3}), first);
  slope.expect_only_recorded(3);
}

TEST(RecordedOde, GoesOnPastTheLimitOfPaths) {
  watched slope([](real t, const tensor& y, real rate) {
    int knot = 0;
    while (t > 0.01 * knot) ++knot;
    return multiply(-rate, y);
  });
  const auto solved = [&](const tensor& x) {
    const tensor times = generate(line_of(base::real, 300), [](std::size_t i) { return 0.005 + 0.01 * i; });
    return ode_ckrk(slope.function(), vector_of({1}), 0, times, x[0])[299];
  };
  for (const double rate : {0.2, 0.5}) expect_same(solved, [](const tensor& x) { return exp(-2.995 * x[0]); }, {rate});
  EXPECT_EQ(slope.recordings.count().paths, 256);
}

TEST(RecordedOde, TheTapeWordsErrorsAndStopsInfiniteSlopes) {
  watched slope([](real /*t*/, const tensor& y, real rate) {
    if (y[0] > 10) reject("too large");
    return column({rate * y[0] + y[1] * sqrt(y[1]), 0.0});
  });
  const auto from = [&](double rest) {
    return [&slope, rest](const tensor& x) {
      return ode_rk45_tol(slope.function(), vector_of({1, rest}), 0, array_of({1.0}), 1e-10, 1e-10, 9999, x[0])[0];
    };
  };
  expect_same(from(1), [](const tensor& x) { return exp(x[0]) + expm1(x[0]) / x[0]; }, {0.5});
  slope.expect_only_recorded(1);
  expect_same(from(0), [](const tensor& x) { return exp(x[0]); }, {0.5});
  EXPECT_EQ(error_of<std::domain_error>([&] { at_point(from(1), {5}); }), "too large");
}

TEST(RecordedOde, WhatCannotBeRecordedRunsOnTheTape) {
  watched slope([](real t, const tensor& y, real rate) { return multiply(-rate * t.val(), y); });
  const auto solved = [&](const tensor& x) {
    return ode_bdf(slope.function(), vector_of({1}), 0, array_of({2.0}), x[0])[0];
  };
  expect_same(solved, [](const tensor& x) { return exp(-2 * x[0]); }, {0.4});
  EXPECT_EQ(slope.recordings.count().paths, 0);
}

TEST(RecordedOde, ThreadsShareOneRecordingAndOneResult) {
  watched slope(absorption);
  std::array<numbers, 4> found;
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (numbers& own : found)
      threads.emplace_back(
          [&] { own = at_point([&](const tensor& x) { return absorbed(ode_rk45_tol, slope.function(), x); }, dose); });
  }
  EXPECT_THAT(found, testing::Each(found[0]));
  EXPECT_EQ(slope.recordings.count().paths, 1);
}

// y' = A y with a dense, stiff A whose factors need pivots, beside 30 decays that make the system too long for one
// kernel.
void check_long_system(const auto& solver, double stiffness) {
  constexpr int decays = 30;
  watched slope([](real /*t*/, const tensor& y, const tensor& rates, real k) {
    return append_row(column({y[1], -k * y[0] - (k + 1) * y[1]}), minus(elt_multiply(rates, segment(y, 3, decays))));
  });
  numbers start(2 + decays, 1), point(decays + 1, stiffness);
  for (int i = 0; i < decays; ++i) point[i] = 0.1 * (i + 1);
  const auto solved = [&](const tensor& x) {
    return real(sum(solver(slope.function(), vector_of(start), 0, array_of({1.0}), 1e-10, 1e-10, 9999,
                           segment(x, 1, decays), x[decays])));
  };
  const auto exact = [](const tensor& x) {
    return real(sum(call<exp_row>(minus(segment(x, 1, decays))))) + 2 * exp(-x[decays]);
  };
  expect_same(solved, exact, point, 1e-6);
  slope.expect_only_recorded(1);
  EXPECT_EQ(slope.recordings.count().compiled_steps, 0);
}

TEST(RecordedOde, SolvesLongAndStiffSystems) {
  check_long_system(ode_rk45_tol, 3);
  check_long_system(ode_bdf_tol, 1e5);
  check_long_system(by_adjoint<2, 2>, 1e3);
}

// Newton's iteration would hide a wrong factor, at the cost of more steps.
TEST(NewtonFactors, SolveBandedSystemsThatNeedPivots) {
  constexpr std::uint32_t size = 9, width = 2;
  const shape state = line_of(base::vector, size);
  function_form form({state, size, derivatives::always}, {}, {});
  const auto keep = [] { return function_binder(); };
  linearization local("test", form, nullptr, keep);
  const numbers entries = scattered(size * size), b = scattered(size * width);
  for (const auto& [below, above] : {std::pair(1U, 0U), {0, 2}, {2, 1}, {8, 8}}) {
    std::vector<jacobian_entry> pattern;
    for (std::uint32_t k = 0; k < size * size; ++k) {
      if (k / size <= k % size + below && k % size <= k / size + above) pattern.push_back({k / size, k % size});
    }
    local.pattern = pattern;
    local.partials = entries.data();
    newton_factors factors(size);
    factors.take(local, false);
    ASSERT_TRUE(factors.factor(5));
    numbers x(b.size());
    factors.solve(b.data(), x.data(), width);
    numbers product = x;
    for (std::size_t k = 0; k < pattern.size() * width; ++k) {
      const jacobian_entry at = pattern[k / width];
      product[at.row * width + k % width] -= 5 * entries[k / width] * x[at.column * width + k % width];
    }
    EXPECT_THAT(product, Pointwise(DoubleNear(1e-9), b));
  }
}

TEST(AdjointOde, ServesSeveralSweepsAndChecksItsControls) {
  const tape_scope tape;
  const var in = 1.3;
  const tensor states = by_adjoint<2, 2>(absorption, vector_of({2, 0}), 0, array_of({1.0, 3.0}), 1e-10, 1e-10, 9999, in,
                                         vector_of({0.4}));
  for (const int n : {0, 1, 0}) {
    set_zero_all_adjoints();
    states[2 * n].grad();
    EXPECT_NEAR(in.adj(), -2 * (1 + 2 * n) * std::exp(-1.3 * (1 + 2 * n)), 1e-7);
  }
  const auto solve = [](const auto& solver, double absolute, int steps) {
    solver(absorption, vector_of({2, 0}), 0, array_of({1.0}), 1e-10, absolute, steps, var(1), vector_of({0.4}));
  };
  EXPECT_THAT(error_of<std::invalid_argument>([&] { solve(by_adjoint<2, 3>, 1e-9, 999); }),
              HasSubstr("interpolation_polynomial is 3"));
  EXPECT_THAT(error_of<std::domain_error>([&] { solve(by_adjoint<2, 2>, 0, 999); }),
              HasSubstr("absolute_tolerance_forward is 0"));
  EXPECT_THAT(error_of<std::domain_error>([&] { solve(by_adjoint<2, 2>, 1e-9, 3); }), HasSubstr("3 steps"));
}

TEST(RecordedSolvers, FindRootsAndIntegrals) {
  watched residual([](const tensor& y, real a) { return column({y[0] * y[0] - a, y[1] - a * y[0]}); });
  const auto power = [](const tensor& x) { return pow(x[0], 1.5); };
  expect_same(
      [&](const tensor& x) {
        return solve_newton(residual.function(), vector_of({1, 1}), x[0])[1];
      },
      power, {9});
  expect_same(
      [&](const tensor& x) {
        return solve_powell(residual.function(), vector_of({1, 1}), x[0])[1];
      },
      power, {4});
  residual.expect_only_recorded(1);

  watched wave([](real x, real /*distance*/, const tensor& theta, const tensor& x_r, const tensor& /*x_i*/) {
    return x_r[0] * cos(theta[0] * x);
  });
  const auto integral = [&](const tensor& x) {
    return integrate_1d(wave.function(), 0, x[1], x, vector_of({3}), vector_of({}));
  };
  expect_same(
      integral, [](const tensor& x) { return 3 * sin(x[0] * x[1]) / x[0]; }, {2, 0.7}, 1e-12);
  wave.expect_only_recorded(1);
}

}  // namespace
}  // namespace stan_math_like::detail::lang
