// Where the thread's array work runs: the side, and which device.
#pragma once

#include <cstddef>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

/// Outside any section this is the host, unless the context's device is `opencl`.
inline side current_side() { return current_placement().where; }

class side_scope {
 public:
  explicit side_scope(const placement& next) : outer_(current_placement()) { this_thread.at = next; }
  explicit side_scope(side where) : outer_(current_placement()) {
    if (where != outer_.where) this_thread.at = {where, outer_.device, nullptr, outer_.is_final};
  }
  ~side_scope() { this_thread.at = outer_; }
  side_scope(const side_scope&) = delete;
  side_scope& operator=(const side_scope&) = delete;

 private:
  placement outer_;
};

/// Whether stored operands of this size should become graph nodes, and not be worked on element by element at once.
/// The measured side has no say, so that the scheduler compares like with like.
bool prefers_graph(std::size_t size);

}  // namespace stan_math_like::detail
