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

double objective::accepted(std::span<const double> gradient, const auto& density) {
  ++evaluations_;
  try {
    if (const double value = density(); std::isfinite(value) && all_finite(gradient)) return value;
  } catch (const std::domain_error& rejection) {
    if (say_) say_(concat("Informational Message: A trial point is rejected:\nException: ", rejection.what()));
  }
  return -std::numeric_limits<double>::infinity();
}

double objective::evaluate(std::span<const double> position, std::span<double> gradient) {
  return accepted(gradient, [&] { return target_.log_density(position, gradient, terms_); });
}

void objective::fill(std::span<density_point> points, bool with_gradient) {
  std::vector<density_query> queries;
  for (density_point& next : points) {
    next.gradient.resize(with_gradient ? next.position.size() : 0);
    queries.push_back({next.position, next.gradient});
  }
  if (points.size() > 1) target_.log_densities(queries, terms_);
  for (std::size_t k = 0; k < points.size(); ++k) {
    const density_query& asked = queries[k];
    points[k].log_density = points.size() == 1 ? evaluate(asked.point, asked.gradient) : accepted(asked.gradient, [&] {
      if (asked.error) std::rethrow_exception(asked.error);
      return asked.log_density;
    });
  }
}

std::size_t objective::batch_size() const {
  constexpr std::size_t most_points = 64, most_values = std::size_t{1} << 20;
  return std::clamp<std::size_t>(most_values / (target_.dimension() + 1), 1, most_points);
}

density_point objective::at(std::vector<double> position) {
  std::vector<double> gradient(position.size());
  const double density = evaluate(position, gradient);
  return {std::move(position), std::move(gradient), density};
}

double objective::log_density(std::span<const double> position) { return evaluate(position, {}); }

}  // namespace stan_math_like
