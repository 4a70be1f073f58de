// One Markov chain from its first point to its last draw.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "stan_math_like/draws/csv_writer.hpp"
#include "stan_math_like/model/draw_maker.hpp"
#include "stan_math_like/samplers/sampler.hpp"

namespace stan_math_like::detail {

struct chain_settings {
  int warmup = 1000;
  int draws = 1000;
  int thin = 1;
  bool save_warmup = false;
  /// Iterations between progress lines; 0 for none.
  int refresh = 100;
  /// 0 for no checkpoints.
  double checkpoint_seconds = 0;
  /// If not 0, progress lines tell how the chain moves, and are at most this far apart.
  double pulse_seconds = 0;
};

struct chain_output {
  draw_maker& values;
  draw_writer& draws;
  /// If set, gets each draw's unconstrained position, momentum and gradient.
  csv_writer* diagnostics = nullptr;
  message_sink say;
  /// Goes before each progress line.
  std::string label;
  /// If set, the chain ends early once this is true.
  const std::atomic<bool>* cancelled = nullptr;
  /// Gets the chain's state every `checkpoint_seconds`.
  const checkpoint_file& checkpoint;
};

/// Writes the header, the draws and the closing comments. `moves` stands at the first point, and draws from `random`.
/// With `saved`, it goes on from that state, and cuts the files back to match.
void run_chain(sampler& moves, const chain_settings& settings, rng& random, const chain_output& output,
               std::optional<state_archive> saved);

}  // namespace stan_math_like::detail
