// A step is halved until the next one, by the same Jacobian, would be shorter (Deuflhard's natural monotonicity test).
// Unlike a test of the residual, that does not depend on the units of the equations, so a steep valley slows nothing.
#include "stan_math_like/solvers/newton.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "stan_math_like/values/emitted.hpp"

namespace stan_math_like::detail::lang {
namespace {

matrix_ref jacobian_in(equations& local) { return {local.jacobian.data(), local.size, local.size, 1, local.size}; }
matrix_ref value_in(equations& local) { return {local.value.data(), local.size, 1, 1, local.size}; }

double length_of_column(matrix_ref x) {
  double length = 0;
  for (std::size_t i = 0; i < x.rows; ++i) length = std::hypot(length, x(i, 0));
  return length;
}

dense weights_of_rows(matrix_ref a) {
  dense weights(a.rows, 1);
  for (std::size_t i = 0; i < a.rows; ++i) {
    double largest = 0x1p-1000;
    for (std::size_t j = 0; j < a.cols; ++j) largest = std::max(largest, std::fabs(a(i, j)));
    weights(i, 0) = std::ldexp(1.0, -std::min(std::ilogb(largest), 1000));
  }
  return weights;
}

class newton_iteration {
 public:
  newton_iteration(equations& local, tolerances limits, matrix_ref x)
      : local_(local), limits_(limits), point_(x), factors_(linearize()) {}

  /// Whether it has reached a root.
  bool run() {
    for (std::int64_t steps = 0; static_cast<double>(steps) < limits_.most_steps; ++steps) {
      const double length = length_of_column(correction_);
      if (!std::isfinite(length)) return false;
      if (is_solved() && is_settled()) {
        take_step(1);
        return true;
      }
      const bool was_fresh = std::exchange(is_fresh_, false);
      if (!take_step(1) && was_fresh) {
        // Only rounding keeps so short a step from helping.
        if (length <= 1e-8 * length_of_column(point_) && is_solved()) return true;
        if (!take_damped_step()) return false;
      }
      // A Jacobian serves for as long as each step gains about two digits.
      if (!(length_of_column(correction_) <= length / 64)) factors_ = linearize();
    }
    return is_solved();
  }

  matrix_ref point() const { return point_; }

 private:
  jacobian_factors linearize() {
    local_.find_derivatives(point_.data);
    jacobian_factors factors(local_);
    correction_ = factors.solve(value_in(local_));
    left_ = length_of_column(value_in(local_));
    is_fresh_ = true;
    return factors;
  }

  bool is_solved() const { return left_ <= limits_.absolute; }

  bool is_settled() const {
    for (std::size_t i = 0; i < point_.rows; ++i) {
      if (std::fabs(correction_(i, 0)) > limits_.relative * std::fabs(point_(i, 0))) return false;
    }
    return true;
  }

  /// False if the function rejects `trial`, which a shorter step may avoid.
  bool evaluate_at(const dense& trial) {
    const int caller = this_thread.location;
    try {
      local_.find_value(trial.data);
      return true;
    } catch (const std::domain_error&) {
      return back_at(caller, false);
    }
  }

  /// Moves nothing unless the step passes the test.
  bool take_step(double share) {
    dense trial(point_, triangle::whole);
    add_scaled(-share, correction_, trial);
    if (!evaluate_at(trial)) return false;
    dense next = factors_.solve(value_in(local_));
    if (!(length_of_column(next) < (1 - share / 1024) * length_of_column(correction_))) return false;
    point_ = std::move(trial);
    correction_ = std::move(next);
    left_ = length_of_column(value_in(local_));
    return true;
  }

  bool take_damped_step() {
    for (int halvings = 1; halvings <= 40; ++halvings) {
      if (take_step(std::ldexp(1.0, -halvings))) return true;
    }
    return false;
  }

  equations& local_;
  tolerances limits_;
  dense point_;
  dense correction_{0, 0};  // The full step, negated.
  double left_ = 0;         // The norm of the residual.
  bool is_fresh_ = false;   // The Jacobian is that at the point.
  jacobian_factors factors_;
};

}  // namespace

void equations::find_value(const double* point) {
  function_.find(outputs::values, {point});
  std::copy_n(function_.value, size, value.begin());
}

void equations::find_derivatives(const double* point) {
  function_.find(outputs::jacobian, {point});
  std::copy_n(function_.value, size, value.begin());
  std::ranges::fill(jacobian, 0);
  const double* partial = function_.partials;
  for (const jacobian_entry& entry : function_.pattern) jacobian[entry.row + entry.column * size] = *partial++;
}

jacobian_factors::jacobian_factors(equations& local)
    : weights_(weights_of_rows(jacobian_in(local))), factors_(weighted(jacobian_in(local))) {}

dense jacobian_factors::weighted(matrix_ref rows) const {
  dense result(rows);
  for (std::size_t j = 0; j < rows.cols; ++j) {
    for (std::size_t i = 0; i < rows.rows; ++i) result(i, j) *= weights_(i, 0);
  }
  return result;
}

bool solve_by_newton(equations& local, tolerances limits, dense& x) {
  newton_iteration iteration(local, limits, x);
  if (!iteration.run()) return false;
  local.find_derivatives(iteration.point().data);
  if (!(length_of_column(value_in(local)) <= limits.absolute)) return false;
  copy_elements(iteration.point(), x);
  return true;
}

}  // namespace stan_math_like::detail::lang
