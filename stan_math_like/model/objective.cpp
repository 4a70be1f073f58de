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

dense detail::hessian_of(objective& density, const density_point& centre) {
  // This step balances the error of truncation against that of rounding.
  const double relative_step = std::cbrt(std::numeric_limits<double>::epsilon());
  const std::size_t size = centre.position.size();
  dense result(size, size);
  for (std::size_t j = 0; j < size; ++j) {
    const auto beside = [&](double sign) {
      std::vector<double> moved = centre.position;
      moved[j] += sign * relative_step * std::max(1.0, std::fabs(moved[j]));
      const density_point near = density.at(std::move(moved));
      return near.usable() ? near : centre;
    };
    const density_point above = beside(1);
    const density_point below = beside(-1);
    const double width = above.position[j] - below.position[j];
    if (width == 0) {
      throw std::runtime_error(concat("The Hessian cannot be found: the density is not finite after a small step in ",
                                      density.target().unconstrained_names()[j], '.'));
    }
    for (std::size_t i = 0; i < size; ++i) {
      const double half = (above.gradient[i] - below.gradient[i]) / (2 * width);
      result(i, j) += half;
      result(j, i) += half;
    }
  }
  return result;
}

}  // namespace stan_math_like
