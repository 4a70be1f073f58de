#include "stan_math_like/record/replay.hpp"

#include <algorithm>

#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

namespace {

/// In a form that g++ turns into vector code.
bool has_nan(std::span<const double> values) {
  double found = 0;
  for (const double x : values) found = x != x ? 1 : found;
  return found != 0;
}

}  // namespace

replay::replay(recording& finished, std::uint32_t first_result)
    : folded_loops(finished.folded_loops),
      code_(finished.scalars, finished.cell_count(), finished.steps, finished.options.wants_machine_code ? 1 : 0),
      steps_(std::move(finished.steps)),
      first_result_(first_result) {
  std::erase(steps_, nullptr);
}

bool replay::run_with_steps(cell_memory cells) {
  const scoped_value outer(this_thread.at, current_placement());
  std::size_t started = 0;
  const auto run_part = [&](const flat_program::part& next) {
    if (next.step == nullptr) return code_.run(next, code_.registers.data());
    if (next.is_reverse) return next.step->reverse(cells), true;
    ++started;
    return next.step->forward(cells);
  };
  bool holds = false;
  try {
    holds = std::all_of(code_.parts.begin(), code_.parts.end(), run_part);
  } catch (const std::exception&) {  // The plain run that follows meets it again, and knows its line.
  }
  while (started > 0) steps_[--started]->finish();
  return holds;
}

replay::outcome replay::run(std::span<const double> point, std::span<double> results, std::span<double> gradient) {
  const cell_memory cells{code_.registers.data() + code_.first_cell,
                          code_.registers.data() + code_.first_cell + code_.cell_count};
  std::ranges::copy(point, cells.values);
  if (!gradient.empty()) std::fill_n(cells.adjoints, code_.cell_count, 0.0);
  const bool holds =
      steps_.empty()
          ? std::ranges::all_of(code_.parts,
                                [&](const flat_program::part& next) { return code_.run(next, code_.registers.data()); })
          : run_with_steps(cells);
  return holds ? give_results(cells, results, gradient) : outcome::does_not_hold;
}

replay::outcome replay::give_results(cell_memory cells, std::span<double> results, std::span<double> gradient) const {
  std::copy_n(cells.values + first_result_, results.size(), results.begin());
  std::copy_n(cells.adjoints, gradient.size(), gradient.begin());
  return has_nan(gradient) ? outcome::has_nan : outcome::done;
}

}  // namespace stan_math_like::detail
