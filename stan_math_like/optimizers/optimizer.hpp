// Climbs a log density by L-BFGS, BFGS or Newton's method, with Stan's tests of convergence.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "stan_math_like/optimizers/line_search.hpp"

namespace stan_math_like::detail {

enum class optimizer_kind { lbfgs, bfgs, newton };

struct optimizer_settings {
  optimizer_kind kind = optimizer_kind::lbfgs;
  int most_iterations = 2000;
  int history = 5;
  double first_length = 1e-3;
  double least_change = 1e-12;
  double least_gradient = 1e-8;
  double least_step = 1e-8;
  /// These two count in units of the machine's epsilon.
  double least_relative_change = 1e4;
  double least_relative_gradient = 1e7;
};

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

/// CmdStan's words for it, which its clients look for.
std::string_view status_text(optimizer_status status);

/// A step, and the fall of the gradient over it.
struct secant_pair {
  std::vector<double> step;
  std::vector<double> fall;
};

/// The BFGS update, after which `inverse_hessian * fall` is `step`. Their product must be positive.
void apply_bfgs_update(dense& inverse_hessian, const secant_pair& pair);

struct optimizer_move {
  secant_pair secant;
  double first_length = 0;
  double length = 0;
  /// Whether the curvature learnt so far led nowhere, and was dropped.
  bool restarted = false;
};

class optimizer {
 public:
  /// Throws std::runtime_error if `start` has no density.
  optimizer(objective& density, const optimizer_settings& settings, std::vector<double> start);

  optimizer_status step();

  const density_point& current() const { return current_; }
  const optimizer_move& last_move() const { return move_; }
  int iterations() const { return iterations_; }

 private:
  bool knows_curvature() const { return !history_.empty() || inverse_hessian_; }
  std::optional<line_step> search();
  void learn(const secant_pair& pair);
  void choose_direction();
  optimizer_status judge(double density_before) const;
  optimizer_status newton_step();

  objective& density_;
  optimizer_settings settings_;
  density_point current_;
  std::vector<double> direction_;
  std::deque<secant_pair> history_;       // Of L-BFGS, the oldest first.
  std::optional<dense> inverse_hessian_;  // Of BFGS.
  optimizer_move move_;
  int iterations_ = 0;
};

}  // namespace stan_math_like::detail
