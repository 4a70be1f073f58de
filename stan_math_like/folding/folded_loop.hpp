// A long loop whose iterations do not depend on one another, as one step of a recording.
//
// Each iteration is recorded by itself, as a lane, with its data hidden. Lanes that did the same operations form a
// class, which keeps one copy of the code and a table of the data. A replay runs the lanes side by side
// (lanes_step.hpp). Nothing is proven beforehand: where a variable made in a lane is used outside it, and is no output,
// the recording starts again with the lesson.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "stan_math_like/folding/lane_class.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

/// Lanes that end in a term of a sum get their partial derivatives with their value.
enum class lane_end : bool { term, outputs };

/// Watches what the first iterations of a loop add to a recording, to tell whether the rest should be folded.
class loop_gauge {
 public:
  explicit loop_gauge(const recording& outer) : outer_(outer) {}

  /// Call it before each iteration.
  bool folding_repays(lane_end end, std::size_t iterations_left);
  /// Whether some iterations were watched, and added nothing.
  bool saw_no_work() const { return iterations_ > 0 && outer_.scalars.size() == first_node_; }

 private:
  const recording& outer_;
  std::size_t calls_ = 0, iterations_ = 0, first_node_ = 0, next_step_ = 0, operations_of_steps_ = 0;
};

class folded_loop {
 public:
  /// `site` is the loop's name among the recording's lessons.
  folded_loop(recording& outer, const void* site, lane_end end);

  /// With outputs, the result of `iteration` is ignored.
  void add_lane(function_ref<recorded_value()> iteration);

  recorded_value sum_of_terms();
  /// Replaces each id that a lane made by a variable of the outer recording.
  void take_outputs(std::span<const std::span<tape_id>> lists);

 private:
  struct placed_lane {
    tape_id first_id;
    std::uint32_t which_class, row;
  };

  void keep(std::unique_ptr<recording> lane);
  void close();
  std::vector<std::unique_ptr<class_code>> compile();
  /// Null if no lane made the variable.
  const placed_lane* lane_of(tape_id id) const;

  recording& outer_;
  const void* site_;
  lane_end end_;
  std::vector<std::unique_ptr<lane_class>> classes_;
  std::unordered_multimap<std::size_t, std::uint32_t> by_hash_;
  std::vector<placed_lane> lanes_;
  std::size_t nodes_of_lanes_ = 0, nodes_of_classes_ = 0;
};

}  // namespace stan_math_like::detail
