// Which results of a recording can depend on which inputs, whatever their values.
//
// A dependence is a set of inputs, kept as a node that joins two earlier ones. So following a whole replay takes as
// many steps as the replay itself, however large the sets grow, and a set is only listed when it is asked for.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "stan_math_like/record/recording.hpp"

namespace stan_math_like::detail {

/// 0 is the empty set.
using dependence = std::uint32_t;

class dependence_graph {
 public:
  /// Follows both passes of a finished recording, whose inputs of interest are `count` cells from `first_cell`.
  dependence_graph(const recording& finished, std::uint32_t first_cell, std::uint32_t count);

  dependence joined(dependence a, dependence b);
  dependence joined(std::span<const dependence> all);
  void add_to(dependence& total, dependence more) { total = joined(total, more); }

  /// Counted from `first_cell`, in no order.
  std::vector<std::uint32_t> inputs_of(dependence set);

  /// By cell.
  std::vector<dependence> values, adjoints;

 private:
  std::uint32_t inputs_;  // Input k is node k + 1.
  std::vector<std::array<dependence, 2>> parts_;
  std::vector<std::uint32_t> last_search_;
  std::uint32_t searches_ = 0;
};

}  // namespace stan_math_like::detail
