// A stage in floats: a copy of its plan with the same node numbers and the same totals, which either executor takes.
//
// Only the stage's long data become floats. Parameters, stored arrays and totals are doubles in memory, so a run in
// floats stands in for one in doubles, and can be done again in doubles if it is not trusted.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

struct single_changes;

class single_plan {
 public:
  /// Null if the stage or its data must stay in doubles. Threads share one, which must end before `whole` does.
  /// `exact_singles` is only for a stage that `is_single_work`.
  static std::shared_ptr<const single_plan> of(const plan& whole, const stage& sweep, row_precision precision,
                                               const frame& state);

  const plan& whole() const { return whole_; }
  const stage& sweep() const { return sweep_; }

  /// Whether floats can take the values of this run.
  bool takes(const frame& state) const;
  /// `state` with the copies of data in place. It points into `arrays`.
  frame with_copies(const frame& state, std::vector<const buffer*>& arrays) const;
  /// False if a value left the range of floats, or a check failed or nearly did.
  bool trusts(const double* totals) const;

 private:
  single_plan(plan whole, stage sweep, row_precision precision);

  instruction& node_at(int node);
  bool fits(double x) const;
  bool fits(const buffer& array) const;
  void apply(const single_changes& changes, const frame& state);
  bool copy_data(const frame& state);

  plan whole_;
  stage sweep_;
  std::vector<std::pair<std::uint32_t, double>> full_counts_;  // A place among the totals, and its value if all pass.
};

}  // namespace stan_math_like::detail
