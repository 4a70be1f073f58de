// A scheme of warm-up: it watches a chain's transitions, and tunes its step size and its metric.
#pragma once

#include <memory>

#include "stan_math_like/model/initialize.hpp"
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
  /// All that it has learnt, but for the metric.
  virtual void exchange(state_archive& archive) = 0;
};

/// Stan's: the metric is the variance of the draws of doubling windows.
std::unique_ptr<warm_up> make_stan_warm_up(const adaptation_settings& settings, int iterations, nuts& sampler,
                                           metric& geometry);

/// The metric comes from draws and gradients together. `geometry` must be diagonal.
std::unique_ptr<warm_up> make_fisher_warm_up(const adaptation_settings& settings, int iterations, nuts& sampler,
                                             metric& geometry);

}  // namespace stan_math_like::detail
