// Lifted loops against scalar ones, with a count of those that really ran lifted.
#include <numeric>

#include "test/library/evaluation.hpp"
#include "test/library/loop_generator.hpp"

namespace stan_math_like::detail::compiler {
namespace {

TEST(Lifting, GivesTheScalarLoopsDensityGradientAndErrors) {
  const evaluation_context lifting({.lift = true, .replay = false}), plain({.lift = false, .replay = false});
  std::vector<double> point(157);
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = 0.7 * std::sin(1 + 1.7 * static_cast<double>(i));
  int failures = 0, lifted_ones = 0;
  for (int which = 1; which <= all_loops; ++which) {
    SCOPED_TRACE(concat("which = ", which));
    data_source data = data_source::from_text(concat("{\"which\": ", which, '}'));
    const std::unique_ptr<model> target = make_loops(data, 1);
    const evaluation scalar = evaluated(plain, *target, point), lifted = evaluated(lifting, *target, point);
    EXPECT_EQ(scalar.lifts, 0U);
    expect_same(lifted, scalar);
    failures += !scalar.error.empty();
    if (which > written_loops) {
      lifted_ones += lifted.lifts > 0;
      continue;
    }
    EXPECT_EQ(scalar.error, "");
    EXPECT_TRUE(std::isfinite(std::accumulate(scalar.row.begin(), scalar.row.end(), 0.0)));
    // The last of them holds no loop.
    EXPECT_EQ(lifted.lifts, which < written_loops ? 1U : 0U);
  }
  EXPECT_GE(lifted_ones, (all_loops - written_loops) / 2);
  EXPECT_GE(failures, 1);
  EXPECT_LE(failures, (all_loops - written_loops) / 2);
}

TEST(Lifting, IsTheSameOnTheRunner) {
  const auto form = form_named("loops", loops_program());
  std::vector<double> point(157);
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = 0.7 * std::cos(static_cast<double>(i));
  for (const bool lift : {true, false}) {
    const evaluation_context context({.lift = lift, .replay = false});
    for (int which = 1; which <= all_loops; ++which) {
      SCOPED_TRACE(concat("which = ", which));
      const std::string json = concat("{\"which\": ", which, '}');
      data_source data = data_source::from_text(json);
      const evaluation compiled = evaluated(context, *make_loops(data, 1), point);
      const evaluation run = evaluated(context, *on_runner(form, json), point);
      expect_same(run, compiled);
      EXPECT_EQ(run.lifts, compiled.lifts);
      expect_replays_alike(context.settings(), *on_runner(form, json), point);
    }
  }
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
