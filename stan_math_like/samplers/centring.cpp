#include "stan_math_like/samplers/centring.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <tuple>

#include "stan_math_like/replay/hessian_query.hpp"

namespace stan_math_like::detail {
namespace {

/// Where the data outweigh the prior by this much in every draw, the model's own coordinate is as good, and cheaper.
constexpr double pinned_share = 16;
/// They are never taken to weigh less than this at the greatest scale, which bounds their pull beyond it.
constexpr double idle_share = 1.0 / 64;

/// The prior's share v / s^2 of the precision, and sqrt(v).
struct conditional {
  double weight;
  double spread;

  static conditional of(double prior_precision, double precision) {
    const double variance = 1 / (prior_precision + precision);
    return {prior_precision * variance, std::sqrt(variance)};
  }

  double x_at(double z, double location, data_pull pull) const {
    return weight * location + spread * (spread * pull.at(location) + z);
  }
  double z_at(double x, double location, data_pull pull) const {
    return (x - weight * location) / spread - spread * pull.at(location);
  }
  double slope_in_location(data_pull pull) const { return weight + spread * spread * pull.slope; }
  /// That of the Jacobian's logarithm is `weight`.
  double slope_in_log_scale(double z, double location, data_pull pull) const {
    return weight * (2 * (weight - 1) * location + spread * (2 * spread * pull.at(location) + z));
  }
};

double scatter_of_values(std::span<const double> values) {
  double mean = 0, sum = 0;
  for (const double value : values) mean += value / static_cast<double>(values.size());
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

/// Chooses d, b and e for one coordinate. If they are right, z is standard normal and its gradient is -z in every draw.
/// So d makes the two vary equally, and b and e make their sum least. For a normal likelihood no estimate has any
/// noise.
class element_fit {
 public:
  element_fit(const nested_coordinate& nested, std::span<density_point> draws)
      : nested_(nested), draws_(draws), z_(draws.size()), slopes_(draws.size()), shapes_(draws.size()) {
    for (const density_point& draw : draws) {
      locations_.push_back(value_of_terms(nested.location.constant, nested.location.terms, draw.position));
      priors_.push_back(
          std::exp(-2 * value_of_terms(nested.log_scale.constant, nested.log_scale.terms, draw.position)));
    }
  }

  /// Precisions are powers of two, so that many elements share one.
  std::optional<centring_choice> choose() {
    const auto [least, greatest] = std::ranges::minmax(priors_);
    if (!std::isnormal(idle_share * least) || !std::isnormal(pinned_share * greatest)) return std::nullopt;
    int low = std::ilogb(idle_share * least), high = std::ilogb(pinned_share * greatest) + 1;
    double above = excess_at(std::ldexp(1, high)), below = excess_at(std::ldexp(1, low));
    if (!(above > 0) || !std::isfinite(below)) return std::nullopt;
    while (below < 0 && high - low > 1) {
      const int middle = (low + high) / 2;
      const double excess = excess_at(std::ldexp(1, middle));
      (excess < 0 ? low : high) = middle;
      (excess < 0 ? below : above) = excess;
    }
    const double precision = std::ldexp(1, -below < above ? low : high);
    if (!std::isfinite(excess_at(precision))) return std::nullopt;
    return centring_choice{nested_.coordinate, precision, pull_};
  }

  /// Takes the draws to the coordinate that was chosen. Those that it reads must come later.
  void apply() const {
    for (std::size_t n = 0; n < draws_.size(); ++n) {
      std::vector<double>& gradient = draws_[n].gradient;
      const double adjoint = gradient[nested_.coordinate];
      add_slopes(adjoint * shapes_[n].slope_in_location(pull_), nested_.location.terms, gradient);
      add_slopes(adjoint * shapes_[n].slope_in_log_scale(z_[n], locations_[n], pull_) + shapes_[n].weight,
                 nested_.log_scale.terms, gradient);
      gradient[nested_.coordinate] = slopes_[n];
      draws_[n].position[nested_.coordinate] = z_[n];
      draws_[n].log_density += std::log(shapes_[n].spread);
    }
  }

 private:
  /// The logarithm of the ratio of the two variances, which rises with the precision.
  double excess_at(double precision) {
    for (std::size_t n = 0; n < draws_.size(); ++n) {
      const conditional shape = shapes_[n] = conditional::of(priors_[n], precision);
      z_[n] = shape.z_at(draws_[n].position[nested_.coordinate], locations_[n], {});
      slopes_[n] = shape.spread * draws_[n].gradient[nested_.coordinate];
    }
    pull_ = best_pull(precision);
    for (std::size_t n = 0; n < draws_.size(); ++n) z_[n] -= shapes_[n].spread * pull_.at(locations_[n]);
    return std::log(scatter_of_values(z_) / scatter_of_values(slopes_));
  }

  /// By least squares, from z as it would be with no pull.
  data_pull best_pull(double precision) const {
    double total = 0, centre = 0, level = 0, squares = 0, products = 0;
    for (std::size_t n = 0; n < draws_.size(); ++n) {
      const double spread = shapes_[n].spread;
      total += spread * spread;
      centre += spread * spread * locations_[n];
      level += spread * (z_[n] + slopes_[n]);
    }
    centre /= total;
    for (std::size_t n = 0; n < draws_.size() && !nested_.location.terms.empty(); ++n) {
      const double offset = shapes_[n].spread * (locations_[n] - centre);
      squares += offset * offset;
      products += offset * (z_[n] + slopes_[n]);
    }
    const double slope = squares > 0 ? std::clamp(products / squares, 0.0, precision) : 0;
    return {level / total - slope * centre, slope};
  }

  const nested_coordinate& nested_;
  std::span<density_point> draws_;
  std::vector<double> locations_, priors_;
  // As of the last precision that was tried.
  std::vector<double> z_, slopes_;
  std::vector<conditional> shapes_;
  data_pull pull_;
};

/// The greatest product of a coordinate's variance and its gradient's. Independent normals have 1, and others more.
double worst_dependence(std::span<const density_point> draws) {
  double worst = 0;
  std::vector<double> values(draws.size()), slopes(draws.size());
  for (std::size_t i = 0; i < draws[0].position.size(); ++i) {
    for (std::size_t n = 0; n < draws.size(); ++n) {
      values[n] = draws[n].position[i];
      slopes[n] = draws[n].gradient[i];
    }
    const double product = scatter_of_values(values) * scatter_of_values(slopes);
    worst = std::isnan(product) ? std::numeric_limits<double>::infinity() : std::max(worst, product);
  }
  return worst;
}

}  // namespace

centring::centring(std::vector<nested_coordinate> hierarchy, std::span<const centring_choice> choices) {
  std::map<std::size_t, centring_choice> chosen;
  for (const centring_choice& choice : choices) chosen.emplace(choice.coordinate, choice);
  std::erase_if(hierarchy, [&](const nested_coordinate& each) { return !chosen.contains(each.coordinate); });
  const auto key_of = [&](const nested_coordinate& each) {
    return std::tie(each.level, each.log_scale, chosen.at(each.coordinate).precision, each.coordinate);
  };
  std::ranges::sort(hierarchy, [&](const auto& a, const auto& b) { return key_of(a) < key_of(b); });
  for (std::size_t n = 0; n < hierarchy.size(); ++n) {
    const nested_coordinate& each = hierarchy[n];
    const centring_choice& choice = chosen.at(each.coordinate);
    if (n == 0 || each.log_scale != hierarchy[n - 1].log_scale || choice.precision != groups_.back().precision) {
      groups_.push_back({store(each.log_scale), choice.precision, n, n});
    }
    ++groups_.back().last;
    elements_.push_back({each.coordinate, store(each.location), choice.pull});
  }
}

centring centring::fitted(const std::vector<nested_coordinate>& hierarchy, std::vector<density_point>& draws) {
  std::vector<density_point> moved = draws;
  std::vector<centring_choice> choices;
  for (std::size_t n = hierarchy.size(); n-- > 0;) {
    element_fit fit(hierarchy[n], moved);
    const std::optional<centring_choice> choice = fit.choose();
    if (!choice) continue;
    fit.apply();
    choices.push_back(*choice);
  }
  // A prior may be far from linear in what it reads.
  constexpr double tolerated_rise = 10;
  if (!(worst_dependence(moved) < tolerated_rise * worst_dependence(draws))) return {};
  draws = std::move(moved);
  return {hierarchy, choices};
}

centring::stored_form centring::store(const linear_form& form) {
  terms_.insert(terms_.end(), form.terms.begin(), form.terms.end());
  return {form.constant, terms_.size() - form.terms.size(), terms_.size()};
}

std::vector<centring_choice> centring::choices() const {
  std::vector<centring_choice> all;
  for (const centred_element& one : elements()) all.push_back(one.choice);
  return all;
}

std::vector<centred_element> centring::elements() const {
  std::vector<centred_element> all;
  for (const group& each : groups_) {
    for (const element& one : std::span(elements_).subspan(each.first, each.last - each.first)) {
      all.push_back({{one.coordinate, each.precision, one.pull},
                     one.location.constant,
                     each.log_scale.constant,
                     terms_of(one.location),
                     terms_of(each.log_scale)});
    }
  }
  return all;
}

double centring::to_model(std::span<const double> z, std::span<double> x) {
  std::ranges::copy(z, x.begin());
  double log_jacobian = 0;
  for (group& each : groups_) {
    const double log_scale = value_of_terms(each.log_scale.constant, terms_of(each.log_scale), x);
    const conditional shape = conditional::of(std::exp(-2 * log_scale), each.precision);
    each.last_weight = shape.weight;
    each.last_spread = shape.spread;
    log_jacobian += static_cast<double>(each.last - each.first) * std::log(shape.spread);
    for (std::size_t n = each.first; n < each.last; ++n) {
      element& one = elements_[n];
      one.last_location = value_of_terms(one.location.constant, terms_of(one.location), x);
      x[one.coordinate] = shape.x_at(z[one.coordinate], one.last_location, one.pull);
    }
  }
  return log_jacobian;
}

void centring::pull_back(std::span<const double> z, std::span<double> gradient) const {
  for (auto each = groups_.rbegin(); each != groups_.rend(); ++each) {
    const conditional shape{each->last_weight, each->last_spread};
    double of_log_scale = static_cast<double>(each->last - each->first) * shape.weight;
    for (std::size_t n = each->last; n-- > each->first;) {
      const element& one = elements_[n];
      const double adjoint = gradient[one.coordinate];
      gradient[one.coordinate] = adjoint * shape.spread;
      add_slopes(adjoint * shape.slope_in_location(one.pull), terms_of(one.location), gradient);
      of_log_scale += adjoint * shape.slope_in_log_scale(z[one.coordinate], one.last_location, one.pull);
    }
    add_slopes(of_log_scale, terms_of(each->log_scale), gradient);
  }
}

std::vector<double> centring::from_model(std::span<const double> x) const {
  std::vector<double> z(x.begin(), x.end());
  for (const group& each : groups_) {
    const double log_scale = value_of_terms(each.log_scale.constant, terms_of(each.log_scale), x);
    const conditional shape = conditional::of(std::exp(-2 * log_scale), each.precision);
    for (std::size_t n = each.first; n < each.last; ++n) {
      const element& one = elements_[n];
      const double location = value_of_terms(one.location.constant, terms_of(one.location), x);
      z[one.coordinate] = shape.z_at(x[one.coordinate], location, one.pull);
    }
  }
  return z;
}

bool centred_model::differentiate_twice(hessian_query& asked, density_terms terms) const {
  if (!map.empty() || !plain_.differentiate_twice(asked, terms)) return false;
  evaluations += 2 * (asked.whole != nullptr ? asked.whole->products : 1);  // A product costs about two gradients.
  return true;
}

double centred_model::log_density(std::span<const double> z, std::span<double> gradient, density_terms terms) const {
  ++evaluations;
  if (map.empty()) return plain_.log_density(z, gradient, terms);
  const double log_jacobian = map.to_model(z, point_);
  if (!std::isfinite(log_jacobian)) return -std::numeric_limits<double>::infinity();
  const double density = plain_.log_density(point_, gradient, terms);
  if (!gradient.empty()) map.pull_back(z, gradient);
  return density + log_jacobian;
}

}  // namespace stan_math_like::detail
