#include "stan_math_like/model/objective.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {

using namespace detail;

bool density_point::usable() const { return std::isfinite(log_density); }

objective::objective(const model& target, density_terms terms, message_sink say)
    : target_(target), terms_(terms), say_(std::move(say)) {}

double objective::evaluate(std::span<const double> position, std::span<double> gradient) {
  ++evaluations_;
  try {
    const double density = target_.log_density(position, gradient, terms_);
    if (std::isfinite(density) && all_finite(gradient)) return density;
  } catch (const std::domain_error& rejection) {
    if (say_) say_(concat("Informational Message: A trial point is rejected:\nException: ", rejection.what()));
  }
  return -std::numeric_limits<double>::infinity();
}

density_point objective::at(std::vector<double> position) {
  std::vector<double> gradient(position.size());
  const double density = evaluate(position, gradient);
  return {std::move(position), std::move(gradient), density};
}

double objective::log_density(std::span<const double> position) { return evaluate(position, {}); }

}  // namespace stan_math_like
