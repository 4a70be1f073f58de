// What an optimiser implements. doc/inference.md has an example.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/model/objective.hpp"

namespace stan_math_like {

/// The numbers are those of CmdStan's `converged__` column.
enum class optimizer_status {
  stuck = -1,
  running = 0,
  small_step = 10,
  small_change = 20,
  small_relative_change = 21,
  small_gradient = 30,
  small_relative_gradient = 31,
  out_of_iterations = 40,
};

struct optimizer_setup {
  objective& density;
  std::vector<double> start;
  int most_iterations = 2000;
};

class optimizer {
 public:
  /// Throws std::runtime_error if the start has no density.
  explicit optimizer(const optimizer_setup& setup);
  virtual ~optimizer() = default;

  optimizer_status step();

  const density_point& current() const { return current_; }
  int iterations() const { return iterations_; }
  /// Lines about the last step, or nothing. The user has asked for them if they are `due`.
  virtual std::string progress(bool due) const;

 protected:
  /// Moves `current_` uphill once, and says whether to go on.
  virtual optimizer_status advance() = 0;

  objective& density_;
  density_point current_;

 private:
  int most_iterations_;
  int iterations_ = 0;
  double density_before_ = 0;
};

/// CmdStan's words for it, which its clients look for.
std::string_view status_text(optimizer_status status);

}  // namespace stan_math_like
