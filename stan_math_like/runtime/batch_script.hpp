// What a batch of points runs: work that each point does by itself, and between it work that is done once for all.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "stan_math_like/record/recording.hpp"

namespace stan_math_like::detail {

struct batch_script {
  /// `slot` is the point's place in the batch. It may run on any thread. False ends that point's run.
  using own_work = std::function<bool(std::size_t slot, cell_memory cells)>;
  /// It gets the slots that are still running, and runs on the batch's thread.
  using common_work = std::function<void(std::span<const std::size_t> slots)>;

  struct pass {
    std::vector<own_work> own;
    /// After all points have done theirs.
    common_work common;
    /// If not, it only reads the clock or chooses a side, and the next pass need not wait for it.
    bool is_a_sweep = false;
  };

  void each(own_work work) { passes.back().own.push_back(std::move(work)); }
  void once(common_work work, bool is_a_sweep) {
    passes.back().common = std::move(work);
    passes.back().is_a_sweep = is_a_sweep;
    passes.emplace_back();
  }

  std::vector<pass> passes{1};
};

}  // namespace stan_math_like::detail
