// Evaluates the programs that make/library.mk compiles into this suite, and the same on the runner.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "stan_math_like/lanes/lanes.hpp"
#include "stan_math_like/model/model.hpp"
#include "stan_math_like/program/program.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/runner.hpp"

namespace stan_math_like::detail {

std::unique_ptr<model> make_calls(data_source& data, std::uint64_t seed);
std::unique_ptr<model> make_loops(data_source& data, std::uint64_t seed);

inline std::shared_ptr<const compiler::program> form_named(const char* name, const std::string& text) {
  return compiler::form_of({{name, name, text}}, {});
}

inline std::unique_ptr<model> on_runner(const std::shared_ptr<const compiler::program>& form, const std::string& json) {
  data_source data = data_source::from_text(json);
  return runner::start_model(form, {}, data, 1);
}

struct evaluation {
  /// The log density, then the gradient; empty after an error.
  std::vector<double> row;
  std::string error;
  std::size_t lifts = 0;
};

inline evaluation evaluated(const evaluation_context& context, const model& target, const std::vector<double>& point) {
  const context_scope entered(context);
  evaluation result{std::vector<double>(point.size() + 1), "", 0};
  const std::size_t before = lang::lanes::loops_lifted();
  try {
    result.row[0] = target.log_density(point, std::span(result.row).subspan(1), {});
  } catch (const std::exception& error) {
    result = {{}, error.what(), 0};
  }
  result.lifts = lang::lanes::loops_lifted() - before;
  return result;
}

inline void expect_same(const evaluation& got, const evaluation& wanted) {
  ASSERT_EQ(got.error, wanted.error);
  for (std::size_t i = 0; i < wanted.row.size(); ++i) {
    ASSERT_THAT(got.row[i],
                testing::NanSensitiveDoubleNear(wanted.row[i], 1e-9 * std::fmax(1, std::fabs(wanted.row[i]))))
        << "column " << i;
  }
}

/// Records at `point`, replays there and nearby, and holds both to the tape.
inline void expect_replays_alike(evaluation_settings settings, const model& target, std::vector<double> point) {
  settings.replay = true;
  const evaluation_context replaying(settings);
  settings.replay = false;
  const evaluation_context taped(settings);
  for (int turn = 0; turn < 2; ++turn) {
    expect_same(evaluated(replaying, target, point), evaluated(taped, target, point));
    for (std::size_t i = 0; i < point.size(); ++i) point[i] += 1e-3 * std::sin(static_cast<double>(i));
  }
  const context_scope entered(replaying);
  EXPECT_THAT(dynamic_cast<const lang::program&>(target).how_it_runs().refusal,
              testing::Not(testing::HasSubstr("tape")));
}

}  // namespace stan_math_like::detail
