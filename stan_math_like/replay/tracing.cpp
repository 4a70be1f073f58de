#include "stan_math_like/replay/tracing.hpp"

#include <algorithm>
#include <cmath>

#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/rev/var.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail {

bool agree(std::span<const double> replayed, std::span<const double> wanted) {
  double scale = 1;
  for (const double x : wanted) scale = std::isfinite(x) ? std::max(scale, std::fabs(x)) : scale;
  return std::ranges::equal(replayed, wanted, [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::fabs(a - b) <= 1e-6 * scale;
  });
}

recording_options options_in(const context_state& context, std::set<const void*>& lessons) {
  const evaluation_settings& given = context.settings;
  const bool is_watched = given.all_sections || given.all_trials || context.is_tracing || !given.schedule.empty() ||
                          !given.schedule_from.empty() || !given.schedule_to.empty() || !given.profile_to.empty() ||
                          !given.trace_to.empty();
  return {.unrolls_plans = given.device != device_setting::opencl && !given.all_trials && given.schedule.empty(),
          .keeps_all_sections = is_watched || given.device == device_setting::opencl,
          .lessons = &lessons,
          .wants_machine_code = given.machine_code};
}

std::unique_ptr<replay> trace(std::span<const double> point, function_ref<std::vector<recorded_value>(recording&)> body,
                              const recording_options& given, recording_test is_wanted) {
  for (;;) {
    const tape_scope tape;
    recording run(point, given);
    const scoped_value traces(this_thread.recorder, &run);
    try {
      const std::vector<recorded_value> results = body(run);
      settle_checks();
      const std::uint32_t first_result = run.finish(results);
      if (this_thread.is_in_step && run.folded_loops == 0) throw cannot_record{"it has no lanes for MPI ranks"};
      if (!is_wanted(run)) return nullptr;
      if (run_watch* const watch = current_watch()) watch->finish(run);
      return std::make_unique<replay>(run, first_result);
    } catch (const record_again&) {
      discard_checks();
    } catch (...) {
      discard_checks();
      throw;
    }
  }
}

}  // namespace stan_math_like::detail
