#include "stan_math_like/model/model.hpp"

#include <algorithm>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like {

void model::log_densities(std::span<density_query> queries, density_terms terms) const {
  for (density_query& next : queries) {
    try {
      next.log_density = log_density(next.point, next.gradient, terms);
      next.error = nullptr;
    } catch (...) {
      next.error = std::current_exception();
    }
  }
}

void model::write_draws(std::span<draw_query> queries, draw_parts parts) const {
  for (draw_query& next : queries) {
    try {
      write_draw(next.point, next.draw, parts, *next.random);
      next.error = nullptr;
    } catch (...) {
      next.error = std::current_exception();
    }
  }
}

std::vector<std::string> model::unconstrained_names() const {
  std::vector<std::string> names(dimension());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = detail::concat("x.", i + 1);
  return names;
}

void model::write_draw(std::span<const double> point, std::span<double> draw, draw_parts /*parts*/,
                       rng& /*random*/) const {
  std::ranges::copy(point, draw.begin());
}

bool model::unconstrain(data_source values, std::span<double> point, bool require_all) const {
  if (!require_all && !values.contains("x")) return false;
  std::ranges::copy(values.take("x", std::vector{point.size()}, false), point.begin());
  return true;
}

}  // namespace stan_math_like
