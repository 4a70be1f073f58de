// What a sampler implements. Its chain does the rest: the initial point, thinning, files, progress and checkpoints.
// doc/inference.md has an example.
//
// A chain calls `move_to` and `begin`. Each iteration is a `transition`, then the writing of its draw, then during the
// warm-up `learn`. A chain that resumes calls `exchange` and `move_to` again, in place of `begin`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/samplers/checkpoint.hpp"

namespace stan_math_like {

/// Each chain has its own. The model and the stream outlive the sampler.
struct sampler_setup {
  const model& target;
  rng& random;
  /// How often `learn` will be called.
  int warmup;
  message_sink say;
};

class sampler {
 public:
  virtual ~sampler() = default;

  /// The density and its gradient are finite at `position`. It must draw no random number.
  virtual void move_to(std::span<const double> position) = 0;
  virtual void transition() = 0;
  virtual std::span<const double> position() const = 0;
  virtual double log_density() const = 0;

  /// The columns after `lp__`, and their values in the last transition.
  virtual std::vector<std::string> statistic_names() const { return {}; }
  virtual std::span<const double> statistics() const { return {}; }
  /// The same for those that only `diagnostic_file` gets.
  virtual std::vector<std::string> diagnostic_names() const { return {}; }
  virtual std::vector<double> diagnostics() const { return {}; }

  virtual void begin() {}
  /// `iteration` counts from 0.
  virtual void learn(int /*iteration*/) {}
  /// Returns a comment on what was learnt, or nothing. It comes before `exchange` if a chain resumes past its warm-up.
  virtual std::string end_warm_up() { return ""; }
  /// The file that `save_metric=1` asks for, or nothing.
  virtual std::string tuning_json() const { return ""; }
  /// The file OUTPUT_warm_up.json, on what the warm-up met and did, or nothing.
  virtual std::string warm_up_json() const { return ""; }

  /// Shows a checkpoint all that later draws depend on, but for the position and the random stream.
  virtual void exchange(state_archive& /*archive*/) {}
};

}  // namespace stan_math_like
