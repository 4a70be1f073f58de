// Climbs a log density by L-BFGS or BFGS, with Stan's tests of convergence.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "stan_math_like/optimizers/line_search.hpp"
#include "stan_math_like/optimizers/optimizer.hpp"

namespace stan_math_like {

struct quasi_newton_settings {
  /// The steps that L-BFGS remembers; 0 for BFGS, which keeps a dense matrix.
  int history = 5;
  double first_length = 1e-3;
  double least_change = 1e-12;
  double least_gradient = 1e-8;
  double least_step = 1e-8;
  /// These two count in units of the machine's epsilon.
  double least_relative_change = 1e4;
  double least_relative_gradient = 1e7;
};

std::unique_ptr<optimizer> make_quasi_newton(const optimizer_setup& setup, const quasi_newton_settings& settings = {});

namespace detail {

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

class quasi_newton final : public optimizer {
 public:
  quasi_newton(const optimizer_setup& setup, const quasi_newton_settings& settings)
      : optimizer(setup), settings_(settings), direction_(current_.gradient) {}

  std::string progress(bool due) const override;
  const optimizer_move& last_move() const { return move_; }

 private:
  optimizer_status advance() override;
  bool knows_curvature() const { return !history_.empty() || inverse_hessian_; }
  std::optional<line_step> search();
  void learn(const secant_pair& pair);
  void choose_direction();
  optimizer_status judge(double density_before) const;

  quasi_newton_settings settings_;
  std::vector<double> direction_;
  std::deque<secant_pair> history_;       // Of L-BFGS, the oldest first.
  std::optional<dense> inverse_hessian_;  // Of BFGS.
  optimizer_move move_;
};

}  // namespace detail
}  // namespace stan_math_like
