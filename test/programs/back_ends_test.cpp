// The runner against generated C++: the same densities, gradients, draws, prints and errors.
#include <cmath>

#include "test/programs/built_model.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Without the lines that report a time.
std::string untimed(const std::string& output) {
  std::string text;
  for (const std::string_view line : split(output, '\n')) {
    if (line.find("seconds") == std::string_view::npos) text += concat(line, '\n');
  }
  return text;
}

void expect_alike(const outcome& run, const outcome& compiled, double tolerance) {
  ASSERT_EQ(run.succeeded, compiled.succeeded) << run.output << compiled.output;
  EXPECT_EQ(untimed(run.output), untimed(compiled.output));
  ASSERT_EQ(run.row.size(), compiled.row.size());
  for (std::size_t i = 0; i < run.row.size(); ++i) {
    EXPECT_THAT(run.row[i],
                testing::NanSensitiveDoubleNear(compiled.row[i], tolerance * std::fmax(1, std::fabs(run.row[i]))));
  }
}

/// Returns how many of the densities failed.
int compare_back_ends(const char* path, int cases, const std::vector<double>& point,
                      const std::string& data_start = "{\"which\": ") {
  built_model run(read_source(path), "STANFUSE_BACKEND=runner"), compiled(read_source(path), "STANFUSE_BACKEND=cpp");
  EXPECT_TRUE(run.holds("stanfuse-program"));
  EXPECT_FALSE(compiled.holds("stanfuse-program"));
  int failures = 0;
  for (int which = 1; which <= cases; ++which) {
    SCOPED_TRACE(which);
    const std::string data = concat(data_start, which, '}');
    // On the tape the two make the same calls. A replay does its arithmetic in another order.
    for (const auto& [compiled_replays, run_replays] : {std::pair("0", "0"), {"0", "1"}, {"1", "1"}}) {
      const std::string first = concat("STANFUSE_REPLAY=", run_replays),
                        second = concat("STANFUSE_REPLAY=", compiled_replays);
      const double tolerance = first.ends_with('0') ? 1e-13 : 1e-11;
      const outcome density = run.log_density(data, point, first);
      failures += !density.succeeded && first.ends_with('0');
      expect_alike(density, compiled.log_density(data, point, second), tolerance);
      expect_alike(run.draw(data, first), compiled.draw(data, second), tolerance);
    }
  }
  return failures;
}

TEST(BackEnds, AgreeOnTheOrderOfOperandsOnTuplesAndOnErrors) {
  EXPECT_EQ(compare_back_ends("test/programs/corners.stan", 14, {0.3}), 5);
}

TEST(BackEnds, SolveWithRecordedFunctionsAndWithout) {
  const double fall = std::exp(-2 * 0.3);
  for (const char* back_end : {"STANFUSE_BACKEND=runner", "STANFUSE_BACKEND=cpp"}) {
    built_model model(read_source("test/programs/solvers.stan"), back_end);
    for (int which = 1; which <= 11; ++which) {
      for (const char* setting : {"", "STANFUSE_REPLAY=0", "STANFUSE_MACHINE_CODE=0"}) {
        const outcome found = model.log_density(concat("{\"which\": ", which, '}'), {1.5, 0.3}, setting);
        EXPECT_THAT(found.row, testing::Pointwise(testing::DoubleNear(1e-7), {1.5 * fall, fall, -3 * fall}))
            << back_end << ' ' << setting << ", case " << which << ": " << found.output;
      }
    }
  }
}

TEST(BackEnds, AgreeOnMeanings) { EXPECT_LT(compare_back_ends("test/programs/meanings.stan", 22, {0.25}), 11); }

TEST(BackEnds, AgreeOnTheLanguage) {
  const std::string data = R"({"errno": [0.5, 4], "local": [{"1": 7, "2": [1, 2]}, {"1": 8, "2": [3, 4]}], "kernel": )";
  EXPECT_EQ(compare_back_ends("test/programs/language.stan", 3, {0.3, -0.2, 0.4}, data), 1);
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
