// Runs the chains of one process: together, with their gradients in batches, or apart on threads of their own,
// whichever measures faster.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

/// It must use the model that it is given, and keep nothing in its thread's state across a gradient.
using chain_job = std::function<void(std::size_t index, const model& target, const std::atomic<bool>& cancelled)>;

struct crew_report {
  std::size_t batches = 0;
  std::size_t batched_gradients = 0;
  /// Where batches were possible.
  std::size_t lone_gradients = 0;
};

/// Failures are as in `run_jobs`.
crew_report run_chains(const model& target, std::size_t count, const chain_job& job);

}  // namespace stan_math_like::detail
