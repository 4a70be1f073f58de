// The warm-up of `stanfuse sample`. It steers the one from draws and gradients: it finds the start, chooses the
// centring, and starts again if the chain is stuck.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stan_math_like/samplers/centring.hpp"
#include "stan_math_like/samplers/sparse_choice.hpp"
#include "stan_math_like/samplers/start_search.hpp"
#include "stan_math_like/samplers/warm_up.hpp"

namespace stan_math_like::detail {

struct auto_settings {
  /// Of random initial values.
  double radius = 2;
  /// Whether the chain's first point was left to chance, so that others may rival it.
  bool tries_other_starts = true;
  /// Whether the metric and the step size are an earlier run's. They are kept if the first point suits them.
  bool has_metric = false;
  /// That run's coordinates.
  std::vector<centring_choice> centring{};
};

/// What the user should hear of.
struct warm_up_notes {
  /// The iterations after which the chain started again, from 1.
  std::vector<int> restarts;
  std::vector<rival_mode> rivals;
  std::optional<double> abandoned_mode;
  sparse_findings sparse;
  /// The sizes of the metric's correction and of its basis.
  std::size_t directions = 0, basis_terms = 0;

  void exchange(state_archive& archive);
};

/// These outlive the warm-up.
struct auto_setup {
  /// The target of the chain's trajectories.
  centred_model& target;
  rng& random;
  const auto_settings& guidance;
  warm_up_notes& notes;
};

std::unique_ptr<warm_up> make_auto_warm_up(const auto_setup& setup, const adaptation_settings& settings, int iterations,
                                           nuts& sampler, metric& geometry);

}  // namespace stan_math_like::detail
