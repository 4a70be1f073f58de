// The values of data nodes while a plan is being made, and the arrays that the plan derives from them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

using shared_buffer = std::shared_ptr<const buffer>;

/// The planner knows no executor, so it is lent one.
struct data_access {
  std::span<node* const> inputs;
  /// Runs a plan on those inputs, and returns its outputs.
  std::function<std::vector<shared_buffer>(plan)> run;
};

class known_data {
 public:
  known_data(const graph& code, const data_access& access) : code_(code), access_(access) {}

  /// Computes in one plan those of `nodes` that are not known yet.
  void compute(const std::vector<int>& nodes);
  /// The elements of a data node: an array, a sweep, or one uniform value.
  const shared_buffer& values_of(int node);
  /// The data id of the input that `node` is, or 0.
  std::uint64_t data_id_of(int node) const;

 private:
  const graph& code_;
  const data_access& access_;
  std::map<int, shared_buffer> values_;
};

/// A buffer for a plan to keep. All of them together count towards `derived_data_fits`.
std::shared_ptr<buffer> new_derived(std::size_t size, element_type type = element_type::f64);
/// Whether so many more bytes leave the derived arrays within a quarter of the machine's memory.
bool derived_data_fits(std::size_t bytes);

int add_derived_input(graph& code, shared_buffer values);
/// A sweep over all of `values`.
sym load_derived(graph& code, shared_buffer values);
sym load_derived(graph& code, std::span<const double> values);

}  // namespace stan_math_like::detail
