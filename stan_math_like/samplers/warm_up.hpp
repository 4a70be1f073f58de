// A scheme of warm-up: it watches a chain's transitions, and tunes its step size and its metric.
#pragma once

#include <memory>
#include <span>

#include "stan_math_like/model/initialize.hpp"
#include "stan_math_like/model/objective.hpp"
#include "stan_math_like/samplers/adaptation.hpp"
#include "stan_math_like/samplers/checkpoint.hpp"
#include "stan_math_like/samplers/nuts.hpp"

namespace stan_math_like::detail {

class warm_up {
 public:
  virtual ~warm_up() = default;

  /// The step size of the first iteration, given the user's.
  virtual double begin(double step_size, const message_sink& say) = 0;
  /// The step size of the iteration after `iteration`, which counts from 0. After the last, it is the one to keep.
  virtual double learn(int iteration, const transition_report& report) = 0;
  /// The most doublings in the next iteration, given the user's.
  virtual int depth_limit(int max_depth) const { return max_depth; }
  /// All that it has learnt, but for the metric.
  virtual void exchange(state_archive& archive) = 0;
};

class rebasing_warm_up : public warm_up {
 public:
  /// Forgets what it has seen, and sets the metric from `draws`, as after a change of coordinates. It may stand in for
  /// `begin`, and comes in the first 30% of the iterations. Returns the next step size.
  virtual double rebase(std::span<const density_point> draws, double step_size, bool has_arrived) = 0;
};

enum class on_divergence { raise_target, keep_target };

/// Stan's: the metric is the variance of the draws of doubling windows.
std::unique_ptr<warm_up> make_stan_warm_up(const adaptation_settings& settings, int iterations, nuts& sampler,
                                           metric& geometry);

/// The metric comes from draws and gradients together. `geometry` must be diagonal.
std::unique_ptr<rebasing_warm_up> make_fisher_warm_up(const adaptation_settings& settings, int iterations,
                                                      nuts& sampler, metric& geometry, on_divergence rule);

}  // namespace stan_math_like::detail
