#include "stan_math_like/optimizers/optimizer.hpp"

#include <stdexcept>

#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {

optimizer::optimizer(const optimizer_setup& setup)
    : density_(setup.density), current_(density_.at(setup.start)), most_iterations_(setup.most_iterations) {
  if (!current_.usable()) throw std::runtime_error("The log density or its gradient is not finite at the start.");
}

optimizer_status optimizer::step() {
  using enum optimizer_status;
  ++iterations_;
  density_before_ = current_.log_density;
  const optimizer_status status = advance();
  return status == running && iterations_ >= most_iterations_ ? out_of_iterations : status;
}

std::string optimizer::progress(bool due) const {
  using namespace detail;
  if (!due) return "";
  return concat("Iteration ", right_aligned(concat(iterations_), 2),
                ". Log joint probability = ", right_aligned(number_text(current_.log_density, 6), 10), ". Improved by ",
                number_text(current_.log_density - density_before_, 6), '.');
}

std::string_view status_text(optimizer_status status) {
  using enum optimizer_status;
  switch (status) {
    case running: return "Successful step completed";
    case small_step: return "Convergence detected: absolute parameter change was below tolerance";
    case small_change: return "Convergence detected: absolute change in objective function was below tolerance";
    case small_relative_change:
      return "Convergence detected: relative change in objective function was below tolerance";
    case small_gradient: return "Convergence detected: gradient norm is below tolerance";
    case small_relative_gradient: return "Convergence detected: relative gradient magnitude is below tolerance";
    case out_of_iterations: return "Maximum number of iterations hit, may not be at an optima";
    case stuck: break;
  }
  return "Line search failed to achieve a sufficient decrease, no more progress can be made";
}

}  // namespace stan_math_like
