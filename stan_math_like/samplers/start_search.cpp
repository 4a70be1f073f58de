#include "stan_math_like/samplers/start_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "stan_math_like/model/initialize.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/optimizers/quasi_newton.hpp"
#include "stan_math_like/samplers/funnel_guard.hpp"

namespace stan_math_like::detail {
namespace {

/// Cheap climbs go on to the second number. Where they reach more than one peak, there may be more still.
constexpr std::size_t fewest_climbs = 4, usual_climbs = 8, most_climbs = 16;
/// Shares of the radius. Far from zero, many models overflow or saturate, and show no way back.
constexpr std::array start_radii{0.1, 0.5, 1.0};

/// Far down, the relative tests would take the first step off a cliff for the last.
constexpr quasi_newton_settings patient_climb{
    .history = 20, .least_change = 1e-5, .least_step = 0, .least_relative_change = 0, .least_relative_gradient = 0};

/// A difference of log masses that the errors of their estimates do not explain, and that leaves under 1e-4.
double negligible_log_mass(std::size_t dimension) { return 10 + std::sqrt(static_cast<double>(dimension)); }

/// Of the estimate of one log mass.
double log_mass_noise(std::size_t dimension) { return 1 + 0.25 * std::sqrt(static_cast<double>(dimension)); }

/// Tells when a climb has passed the bulk on its way into a funnel, where the density rises for ever.
class mass_watch {
 public:
  explicit mass_watch(objective& density) : density_(density) {}

  bool sees_fall(const std::vector<double>& position) {
    const density_point point = density_.at(position);
    const double log_mass = point.log_density + scales_around(density_, point).log_volume();
    most_ = std::max(most_, log_mass);
    return log_mass < most_ - 4 * log_mass_noise(position.size());
  }

 private:
  objective& density_;
  double most_ = -HUGE_VAL;
};

struct climb_path {
  /// The first point, the last, and ever rarer ones between them.
  std::vector<density_point> marks;
  bool converged = false;
};

/// Up `hill`, watching the mass of `density`. Nothing if it comes to a point that `is_known`.
std::optional<climb_path> climb_from(objective& hill, objective& density, std::vector<double> start, std::size_t effort,
                                     const auto& is_known) {
  constexpr std::size_t gradients_between_looks = 50;
  const std::size_t limit = hill.evaluations() + effort;
  quasi_newton climber({hill, std::move(start)}, patient_climb);
  climb_path path;
  mass_watch watch(density);
  std::size_t next_look = hill.evaluations() + gradients_between_looks;
  optimizer_status status = optimizer_status::running;
  for (int next_mark = 0; status == optimizer_status::running && hill.evaluations() < limit;) {
    if (climber.iterations() == next_mark) {
      if (hill.evaluations() >= next_look) {
        if (watch.sees_fall(climber.current().position)) break;
        next_look = hill.evaluations() + gradients_between_looks;
      }
      path.marks.push_back(climber.current());
      next_mark += 1 + next_mark / 8;
    }
    status = climber.step();
    if (is_known(climber.current())) return std::nullopt;
  }
  path.marks.push_back(climber.current());
  // A solver's error stops the line search just short of a peak.
  const double last_rise = path.marks.back().log_density - path.marks[(path.marks.size() - 1) * 7 / 8].log_density;
  path.converged = status > optimizer_status::running || (status == optimizer_status::stuck && last_rise < 0.1);
  return path;
}

struct landing {
  density_point point;
  local_shape shape;
  /// The most that its climb met, without the correlations.
  double log_mass;
  bool is_peak = false;
  /// Where the climb of the guarded density ended, if that was on a peak.
  std::optional<density_point> approach{};
};

/// Whether the slope, in units of the local scales, is that of a peak.
bool is_level(const density_point& point, const local_shape& shape) {
  double squares = 0;
  for (std::size_t i = 0; i < shape.diagonal.size(); ++i) {
    squares += point.gradient[i] * point.gradient[i] * shape.diagonal[i];
  }
  return squares < 1 && std::isfinite(shape.log_volume());
}

/// The path's end, if that is a peak of the mass. Otherwise its first point from which a chain needs only a few
/// iterations to the most mass, since it falls by half the dimension in each, but takes hundreds to leave a funnel's
/// neck. The path may be that of another hill.
landing land_on(objective& density, const climb_path& path) {
  const std::size_t dimension = density.target().dimension();
  const double noise = log_mass_noise(dimension), easy_rise = 2 * noise + static_cast<double>(dimension);
  const auto landing_at = [&](const density_point& mark) {
    const density_point point = density.at(mark.position);
    const local_shape shape = scales_around(density, point);
    return landing{point, shape, point.log_density + shape.log_volume()};
  };
  landing best = landing_at(path.marks.back());
  best.is_peak = path.converged && is_level(best.point, best.shape);
  double height = path.marks.back().log_density, most = best.log_mass;
  for (auto mark = path.marks.rbegin(); mark != path.marks.rend(); ++mark) {
    if (mark->log_density > height - 2 * noise) continue;
    height = mark->log_density;
    landing earlier = landing_at(*mark);
    // In a neck the estimates are wild.
    if (earlier.log_mass < most - (best.is_peak ? noise : easy_rise + 30 * noise)) break;
    const bool is_better = earlier.log_mass > most + (best.is_peak ? noise : -easy_rise);
    most = std::max(most, earlier.log_mass);
    if (is_better) best = std::move(earlier);
  }
  if (!best.is_peak) best.log_mass = most;
  return best;
}

bool has_valley_between(objective& density, const density_point& a, const density_point& b) {
  constexpr double least_depth = 3;
  const std::vector<double> way = difference_of(b.position, a.position);
  return std::ranges::any_of(std::array{0.5, 0.2, 0.8}, [&](double share) {
    std::vector<double> between = a.position;
    add_multiple(share, way, between);
    return density.at(std::move(between)).log_density < std::min(a.log_density, b.log_density) - least_depth;
  });
}

bool is_same_peak(objective& density, const density_point& a, const density_point& b) {
  return std::fabs(a.log_density - b.log_density) < 1 && !has_valley_between(density, a, b);
}

/// A volume with the correlations is larger than one without, so it counts only if both have it.
double log_mass_ratio(const landing& a, const landing& b) {
  const bool are_whole = a.shape.is_whole && b.shape.is_whole;
  return a.log_mass - b.log_mass + (are_whole ? a.shape.log_stretch() - b.shape.log_stretch() : 0);
}

/// One for each climb that does not end on a peak already known.
class landing_list {
 public:
  landing_list(const model& target, std::span<const nested_coordinate> hierarchy, std::size_t effort)
      : guard_(target, hierarchy), density_(target, {}), guarded_(guard_, {}), effort_(effort) {}

  std::size_t gradients() const { return density_.evaluations() + guarded_.evaluations(); }

  void climb(std::vector<double> start) {
    std::optional<density_point> approach;
    if (guard_.changes_anything() && guarded_.at(start).usable()) {
      const auto is_repeated = [&](const density_point& point) {
        return std::ranges::any_of(found_, [&](const landing& known) {
          return known.approach && is_same_peak(guarded_, *known.approach, point);
        });
      };
      const std::optional<climb_path> path = climb_from(guarded_, density_, std::move(start), effort_, is_repeated);
      if (!path) return;
      const density_point& end = path->marks.back();
      if (path->converged && is_level(end, scales_around(guarded_, end))) approach = end;
      start = approach ? end.position : land_on(density_, *path).point.position;
    }
    const auto is_known = [&](const density_point& point) {
      return std::ranges::any_of(
          found_, [&](const landing& known) { return known.is_peak && is_same_peak(density_, known.point, point); });
    };
    const std::optional<climb_path> path = climb_from(density_, density_, std::move(start), effort_, is_known);
    if (!path) return;
    landing& reached = found_.emplace_back(land_on(density_, *path));
    reached.approach = std::move(approach);
    if (reached.is_peak) complete_shape(density_, reached.point, reached.shape);
  }

  bool is_in_doubt() const { return found_.size() > 1 && std::ranges::any_of(found_, &landing::is_peak); }

  chosen_start choice() {
    const landing& heaviest =
        *std::ranges::max_element(found_, [](const landing& a, const landing& b) { return log_mass_ratio(a, b) < 0; });
    const double least = -negligible_log_mass(density_.target().dimension());
    const auto matters = [&](const landing& each) { return !(log_mass_ratio(each, heaviest) < least); };
    const landing& first = *std::ranges::find_if(found_, matters);
    const landing& kept = first.is_peak || are_apart(first, heaviest) ? first : heaviest;
    chosen_start start{kept.point.position, kept.shape};
    for (const landing& other : found_) {
      if (&other == &kept || !other.is_peak || !are_apart(kept, other)) continue;
      const double log_ratio = log_mass_ratio(other, kept);
      if (matters(other)) start.rivals.push_back({other.point.position, log_ratio});
      if (!matters(other) && &other == found_.data()) start.abandoned_mode = log_ratio;
    }
    return start;
  }

 private:
  /// A funnel's neck may hold a peak of the density that is no mode of the mass.
  bool are_apart(const landing& a, const landing& b) {
    if (a.approach && b.approach && !has_valley_between(guarded_, *a.approach, *b.approach)) return false;
    return has_valley_between(density_, a.point, b.point);
  }

  funnel_guard guard_;
  objective density_;
  objective guarded_;
  std::size_t effort_;
  std::vector<landing> found_;
};

}  // namespace

std::optional<std::vector<double>> random_start(const model& target, double radius, rng& random) {
  try {
    return find_initial_point(target, {radius, {}}, random, [](std::string_view) {});
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

chosen_start search_start(const model& target, std::span<const nested_coordinate> hierarchy, std::vector<double> own,
                          double radius, std::size_t effort, rng& random) {
  landing_list landings(target, hierarchy, effort);
  landings.climb(std::move(own));
  for (std::size_t k = 1; radius > 0 && k < most_climbs; ++k) {
    const std::size_t spent = landings.gradients();
    const bool is_usual = k < fewest_climbs || (k < usual_climbs && spent < effort);
    if (spent > 6 * effort || !(is_usual || landings.is_in_doubt())) break;
    const double reach = radius * start_radii[(k - 1) % start_radii.size()];
    if (auto start = random_start(target, reach, random)) landings.climb(std::move(*start));
  }
  return landings.choice();
}

}  // namespace stan_math_like::detail
