// A recording replayed at many points, which share its long sweeps. It belongs to the recording's thread.
//
// A point does the arithmetic that it would alone, in cells of its own. One at which the recording does not hold just
// drops out.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "stan_math_like/folding/lanes_step.hpp"
#include "stan_math_like/host/paced_loop.hpp"
#include "stan_math_like/record/border_step.hpp"
#include "stan_math_like/record/replay.hpp"
#include "stan_math_like/replay/batch_gain.hpp"
#include "stan_math_like/runtime/batch_plan.hpp"

namespace stan_math_like::detail {

class batch_replay {
 public:
  /// `alone` must outlive this, and have some `batch_gain`.
  explicit batch_replay(const replay& alone);

  /// Does the points that are not done yet, where the recording holds. Returns how many those were.
  std::size_t run(std::span<replayed_point> points);

 private:
  void write_forward(replay_step& step);
  void write_forward_of_lanes(lanes_step& lanes);
  void write_reverse(replay_step& step);
  void make_room(std::size_t slots);
  cell_memory cells_of(std::size_t slot);
  void run_waiting();
  void run_passes();

  const replay& alone_;
  std::deque<batch_plan> plans_;
  std::map<const replay_step*, const batch_plan*> sums_;
  std::map<const lanes_step*, std::vector<lane_point>> lanes_;  // The points of each one's last forward pass.
  batch_script script_;
  std::vector<paced_loop> loops_;  // By the first pass that each runs.
  double own_seconds_ = 0;         // Of one point, in all passes.
  std::size_t most_slots_ = 0;

  std::vector<std::vector<double>> registers_;  // By slot.
  std::vector<replayed_point*> waiting_;        // By slot.
  std::vector<std::size_t> running_;
  std::vector<char> has_failed_;
  std::vector<border_step*> started_;
};

}  // namespace stan_math_like::detail
