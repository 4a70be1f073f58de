// DAEs in Stan programs, against closed forms: on the tape, as they are recorded, and in replays.
#include "test/replay/programs.hpp"

namespace stan_math_like::test {
namespace {

using testing::HasSubstr;

constexpr const char* residuals = R"(
  vector decay(real t, vector y, vector d, real rate, data real share) {
    return [d[1] + rate * y[1], y[2] - share * square(y[1])]';
  }
  vector mixed(real t, vector y, vector d, tuple(int, vector) p) {
    real total = d[1] + d[2] + p.2[1] * (y[1] + y[2]);
    return [total, p.1 * total + y[1] - exp(p.2[2]) * y[2]]';
  }
  vector turning(real t, vector y, vector d, real rate) {
    return [sinh(t * d[1] + d[2] + y[1] + rate * (t * y[1] + y[2])), y[1] - rate * y[2]]';
  }
  vector relaxing(real t, vector y, vector d, real level, real rate) {
    return [d[1] + y[2], y[2] - rate * (y[1] - level)]';
  }
  vector kinked(real t, vector y, vector d, real floor) {
    return [d[1] + y[1], y[2] - fmax(y[1], floor), d[3] - y[2]]';
  }
  vector either(real t, vector y, vector d, real rate) { return square(d) - square(rate); }
  vector driven(real t, vector y, vector d, real size) { return [d[1] - y[2], y[1] - size * sin(t)]'; }
  vector jumping(real t, vector y, vector d) { return [d[1] + y[1] - y[2], y[2] - 0.7 * (t > 1)]'; }
  vector wide(real t, vector y, vector d, vector rate) {
    return append_row(d[:40] + rate .* y[:40], y[41] - sum(y[:40]));
  }
  vector too_few(real t, vector y, vector d, vector unused) { return d[:1]; }
  vector refusing(real t, vector y, vector d) { if (t > 0.5) reject("too late"); return d; }
  real part(array[] int k, int first, int last, real rate) {
    real total = 0;
    for (i in k) total += dae(decay, [i, i * i]', [-rate * i, 0]', 0, {1}, rate, 1)[1, 2];
    return total;
  }
)";

struct solved_program {
  const char *name, *body, *exact;
  double slack = 2e-8;
  bool needs_no_tape = true;
};

const solved_program solved_programs[] = {
    {"SemiExplicit",
     "array[3] vector[2] x = dae(decay, [a, 3 * a * a]', [-s * a, -6 * s * a * a]', 1, {1.5, 1.5, 4}, s, 3);"
     "target += x[1, 1] + x[2, 2] - 2 * x[3, 1];",
     "target += a * exp(-s / 2) + 3 * a * a * exp(-s) - 2 * a * exp(-3 * s);"},
    {"WrongInitialDerivative", "target += dae(decay, [a, a * a]', v[:2], 0, {2}, s, 1)[1];",
     "target += a * exp(-2 * s) + a * a * exp(-4 * s);"},
    {"NullSpaceThatIsNoAxis",
     "vector[2] x = a * [exp(v[2]), 1]'; target += dae(mixed, x, -v[1] * x, 0, {2}, (3, v))[1, 1];",
     "target += a * exp(v[2] - 2 * v[1]);"},
    {"NullSpaceThatTurns", "target += dae(turning, a * [s, 1]', -2 * s * a * [s, 1]', 0, {2}, s)[1, 1];",
     "target += a * s * exp(-2 * s) / (1 + 2 * s);"},
    // Nothing moves but the sensitivities.
    {"StateAtRest", "target += dae(relaxing, [a, 3 * s * (a - b)]', [0, 0]', 0, {1}, b, 3 * s)[1];",
     "target += b + (a - b) * (1 + 3 * s) * exp(-3 * s);"},
    {"KinkInAConstraint", "target += dae(kinked, [3, 3, 0]', [-3, -3, 3]', 0, {4}, s)[1, 2:3];",
     "target += s + 3 - s + s * (4 - log(3 / s));", 2e-8, false},
    {"DerivativePicksTheBranch", "target += dae(either, [b]', [a > 0 ? s : -s]', 0, {2}, s)[1];",
     "target += b + (a > 0 ? 2 : -2) * s;"},
    {"IndexTwo", "target += dae_tol(driven, [0, s]', [s, 0]', 0, {1}, 1e-5, 1e-5, 9999, s)[1];",
     "target += s * (sin(1) + cos(1));", 1e-3},
    {"ManyStates", "target += dae(wide, append_row(z, sum(z)), zeros_vector(41), 0, {1}, exp(z))[1, 41];",
     "target += z .* exp(-exp(z));"},
    {"InALongLoop",
     "for (n in 1:60) target += dae_tol(decay, [a, a * a]', [0, 0]', 0, {k[n]}, 1e-7, 1e-7, 999, s, 1)[1, 1];",
     "for (n in 1:60) target += a * exp(-s * k[n]);", 1e-4},
    {"InAReduceSum", "target += reduce_sum(part, k[1:12], 1, s);", "for (i in k[1:12]) target += i * i * exp(-2 * s);",
     1e-7, false},
};

class SolvedDae : public testing::TestWithParam<solved_program> {};

TEST_P(SolvedDae, HasItsClosedFormAndGradient) {
  const auto target = model_of(GetParam().body, residuals), exact = model_of(GetParam().exact);
  const auto expect_exact_at = [&](double at) {
    doubles point(target->dimension(), at);
    point[2] = 0.4 - at / 2;
    expect_close(density_at(*target, point), density_at(*exact, point), GetParam().slack);
  };
  for (const double at : {0.3, 0.6, -0.7}) expect_exact_at(at);
  EXPECT_EQ(report_of(*target).refusal, "");
  EXPECT_GT(report_of(*target).replays, 0);
  if (GetParam().needs_no_tape) {
    const detail::scoped_value full_tape(detail::this_thread.variables, detail::first_traced - 1);
    expect_exact_at(-0.5);
  }
  const context_scope on_tape(evaluation_context({.replay = false}));
  expect_exact_at(0.3);
}

INSTANTIATE_TEST_SUITE_P(Replay, SolvedDae, testing::ValuesIn(solved_programs),
                         [](const auto& each) { return each.param.name; });

TEST(Dae, RunsInEveryBlock) {
  const auto target = model_of_text(detail::concat("functions {", residuals, R"(}
    transformed data { real start = dae(decay, [2, 4]', [-2, -8]', 0, {1}, 1, 1)[1, 1]; }
    parameters { real rate; }
    transformed parameters { real x = dae(decay, [start, 0]', [-rate * start, 0]', 0, {1}, rate, 0)[1, 1]; }
    generated quantities { real later = dae(decay, [x, 0]', [-rate * x, 0]', rate, {3 * rate}, 1, 0)[1, 1]; })"));
  rng unused(1);
  for (const double rate : {0.5, 0.25, 2.0}) {
    doubles draw(3);
    target->write_draw(doubles{rate}, draw, {}, unused);
    expect_close(draw, doubles{rate, 2 * std::exp(-1 - rate), 2 * std::exp(-1 - 3 * rate)}, 1e-8);
  }
}

TEST(Dae, NamesWhatIsWrongWithACall) {
  const std::pair<const char*, const char*> cases[] = {
      {"dae(too_few, [1 / a]', [0]', 0, {1}, v)", "the initial state is inf"},
      {"dae(too_few, [1]', [1 / a]', 0, {1}, v)", "the initial derivative is inf"},
      {"dae(too_few, [1]', [0]', 0, {1}, v / a)", "an argument of the function is"},
      {"dae(too_few, [1]', [0]', 0, {1}, log(y))", "an argument of the function is"},
      {"dae(too_few, [1]', [0, 0]', 0, {1}, v)", "the initial state has 1 elements, but its derivative has 2"},
      {"dae(too_few, v[2:1], v[2:1], 0, {1}, v)", "must not be empty"},
      {"dae(too_few, v, v, 0, {1}, v)", "returned 1 values, but must return 3"},
      {"dae(too_few, [1]', [0]', 1, {1}, v)", "a time is 1"},
      {"dae(too_few, [1]', [0]', 0, {2, 1}, v)", "a time is 1"},
      {"dae_tol(too_few, [1]', [0]', 0, {1}, 0, 1, 9, v)", "relative_tolerance is 0"},
      {"dae_tol(too_few, [1]', [0]', 0, {1}, 1, -1, 9, v)", "absolute_tolerance is -1"},
      {"dae_tol(too_few, [1]', [0]', 0, {1}, 1, 1, 0, v)", "max_num_steps is 0"},
      {"dae_tol(decay, [1, 1]', [-s, -2 * s]', 0, {1}, 1e-9, 1e-9, 5, s, 1)", "dae: failed to integrate to the time 1"},
      {"dae(decay, [1, 2]', [-s, 0]', 0, {1}, s, 1)", "dae: failed to integrate to the time 1"},
      {"dae(jumping, [1, a]', [-1, 0]', 0, {0.5, 2})", "dae: failed to integrate to the time 2"},
      {"dae(refusing, [a]', [0]', 0, {1})", "too late"},
  };
  for (const auto& [call, cause] : cases) {
    const auto target = model_of(detail::concat("target += ", call, "[1];"), residuals);
    const auto evaluate = [&] { density_at(*target, doubles(target->dimension(), 0.0)); };
    EXPECT_THAT(evaluate, testing::ThrowsMessage<std::exception>(HasSubstr(cause))) << call;
  }
}

TEST(Dae, RefusesOverloadsThatFitEquallyWell) {
  const auto check = [] {
    model_of("target += dae(f, v, v, 0, {1}, 0, 0)[1];",
             "vector f(real t, vector y, vector d, int i, real x) { return d; }"
             "vector f(real t, vector y, vector d, real x, int i) { return d; }");
  };
  EXPECT_THAT(check, testing::ThrowsMessage<std::exception>(HasSubstr("several overloads of 'f'")));
}

TEST(Dae, AReplayChecksTheInitialDerivative) {
  const auto target = model_of("target += dae(too_few, [1]', [inv(a) - inv(a)]', 0, {1}, y)[1] + b;", residuals);
  doubles point(target->dimension(), 0.5);
  for (int turn = 0; turn < 3; ++turn) density_at(*target, point);
  EXPECT_GT(report_of(*target).replays, 0);
  point[0] = 0;
  EXPECT_THAT([&] { density_at(*target, point); },
              testing::ThrowsMessage<std::domain_error>(HasSubstr("the initial derivative is")));
}

}  // namespace
}  // namespace stan_math_like::test
