// A long loop as one step of a recording.
//
// Each iteration is recorded by itself, as a lane, with its data hidden. Lanes that did the same operations form a
// class, which keeps one copy of the code and a table of the data. A replay runs the lanes side by side
// (lanes_step.hpp). Nothing is proven beforehand: where a way of folding does not hold, as when a variable made in a
// lane is used outside it and is no output, the recording starts again with the lesson, and takes the next way.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "stan_math_like/folding/lane_class.hpp"
#include "stan_math_like/folding/lane_order.hpp"
#include "stan_math_like/folding/lanes_step.hpp"
#include "stan_math_like/folding/loop_site.hpp"
#include "stan_math_like/rev/accumulator.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

/// Watches what the first iterations of a loop add to a recording, to tell whether the rest should be folded.
class loop_gauge {
 public:
  explicit loop_gauge(const recording& outer) : outer_(outer) {}

  /// Call it before each iteration.
  bool folding_repays(lane_end end, std::size_t iterations_left);
  std::size_t operations_each() const { return each_; }
  /// Whether some iterations were watched, and added nothing.
  bool saw_no_work() const { return iterations_ > 0 && outer_.scalars.size() == first_node_; }

 private:
  const recording& outer_;
  std::size_t calls_ = 0, each_ = 0, iterations_ = 0, first_node_ = 0, next_step_ = 0, operations_of_steps_ = 0;
};

class folded_loop {
 public:
  /// Where an iteration is cut, what it has added to `target` so far is taken out, for `take_outputs`.
  folded_loop(recording& outer, const loop_site& site, lane_end end, running_sum* target = nullptr);

  /// How many iterations of this size the caller must then put in each lane. A short one cannot pay for a link.
  std::size_t group_iterations(std::size_t operations_each);
  /// Unless lanes end in a term, the result of `iteration` is ignored.
  void add_lane(function_ref<recorded_value()> iteration);

  recorded_value sum_of_terms();
  /// Replaces each id that a lane made by a variable of the outer recording.
  void take_outputs(std::span<const std::span<tape_id>> lists);
  /// `take_outputs` will put one variable in place of all the terms that lanes made.
  void add_up(std::vector<var>& terms) { sums_.push_back(&terms); }

 private:
  friend class inner_loop;

  bool is_chain() const { return end_ >= lane_end::chain; }
  void cut(recording& lane);
  void keep(std::unique_ptr<recording> lane);
  /// Rules out all ways, but for that of pieces where it may help.
  [[noreturn]] void give_up(const char* why) const;
  void close();
  void place_outputs(std::span<const std::span<tape_id>> lists);
  void place_outputs_with_tangents(std::span<const std::span<tape_id>> lists);
  std::vector<std::unique_ptr<class_code>> compile();
  /// Null if no lane made the variable.
  const placed_lane* lane_of(tape_id id) const;
  /// Makes it an output of its lane's class.
  std::size_t column_of(const placed_lane& lane, tape_id id);
  void link_lanes(lane_work& work);

  recording& outer_;
  const loop_site& site_;
  lane_end end_;
  running_sum* target_;
  earlier_lanes earlier_;
  std::vector<std::unique_ptr<lane_class>> classes_;
  std::unordered_multimap<std::size_t, std::uint32_t> by_hash_;
  std::vector<placed_lane> lanes_;
  std::vector<var> cut_terms_;
  std::vector<std::vector<var>*> sums_;
  std::size_t nodes_of_lanes_ = 0, nodes_of_classes_ = 0, inner_depth_ = 0;
  std::uint32_t iterations_ = 0;
  bool is_grouped_ = false, has_long_inner_loop_ = false, reads_other_iterations_ = false;
};

/// Marks a loop that may lie in a lane, which can be cut between its iterations.
class inner_loop {
 public:
  inner_loop();
  ~inner_loop();
  inner_loop(const inner_loop&) = delete;
  inner_loop& operator=(const inner_loop&) = delete;

  /// Call it before each iteration, and after the last, with the count that the loop is known to reach.
  void between_iterations(std::size_t count) const {
    if (owner_ != nullptr) [[unlikely]]
      offer_cut(count);
  }

 private:
  void offer_cut(std::size_t count) const;

  folded_loop* owner_;
};

}  // namespace stan_math_like::detail
