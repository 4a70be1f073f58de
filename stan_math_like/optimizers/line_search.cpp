#include "stan_math_like/optimizers/line_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "stan_math_like/model/vectors.hpp"

namespace stan_math_like::detail {
namespace {

constexpr double least_rise_share = 1e-4;
constexpr double most_slope_share = 0.9;
constexpr double length_growth = 10;
constexpr int most_line_trials = 80;

struct line_probe {
  double length;
  double height;
  double slope;
};

/// The peak of the cubic through two probes, kept a tenth of their distance from either.
double next_length(const line_probe& good, const line_probe& other) {
  constexpr double margin = 0.1;
  const double width = other.length - good.length;
  const double start = good.slope * width;
  const double end = other.slope * width;
  const double rise = other.height - good.height;
  const double quadratic = 3 * rise - 2 * start - end;
  const double cubic = start + end - 2 * rise;
  const double share = start / (std::sqrt(quadratic * quadratic - 3 * cubic * start) - quadratic);
  return good.length + width * (std::isfinite(share) ? std::clamp(share, margin, 1 - margin) : margin);
}

}  // namespace

std::optional<line_step> search_line(objective& density, const density_point& from, std::span<const double> direction,
                                     double first_length) {
  const double first_slope = inner_product(from.gradient, direction);
  if (!(first_slope > 0)) return std::nullopt;
  const double resolution = std::numeric_limits<double>::epsilon() * std::fabs(from.log_density);

  // A peak lies between `good`, the highest probe that rose enough, and `other`.
  line_probe good{0, from.log_density, first_slope};
  std::optional<line_probe> other;
  std::optional<line_step> best;
  double length = first_length;
  for (int trial = 0; trial < most_line_trials; ++trial) {
    std::vector<double> position = from.position;
    add_multiple(length, direction, position);
    density_point point = density.at(std::move(position));
    const line_probe probe{length, point.log_density, inner_product(point.gradient, direction)};

    if (probe.height >= from.log_density + least_rise_share * length * first_slope && probe.height >= good.height) {
      best = {std::move(point), length, std::fabs(probe.slope) <= most_slope_share * first_slope};
      if (best->levels_off) break;
      if (probe.slope * (other ? other->length - length : 1) < 0) other = good;
      good = probe;
    } else {
      other = probe;
    }
    if (other && std::fabs(other->length - good.length) * first_slope <= resolution) break;
    length = other ? next_length(good, *other) : length * length_growth;
  }
  return best;
}

}  // namespace stan_math_like::detail
