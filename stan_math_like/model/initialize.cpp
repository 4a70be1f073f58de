#include "stan_math_like/model/initialize.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr int init_attempts = 100;

/// Why sampling cannot start at `point`; empty if it can.
std::string fault_of_start(const model& target, std::span<const double> point) {
  std::vector<double> gradient(point.size());
  try {
    const double density = target.log_density(point, gradient, {});
    if (!std::isfinite(density)) {
      const std::string place = target.find_infinite_term(point);
      return concat("  Log probability evaluates to ", density < 0 ? "log(0), i.e. negative infinity" : concat(density),
                    place.empty() ? "." : ".\n  " + place);
    }
  } catch (const std::domain_error& rejection) {
    return concat("  Error evaluating the log probability at the initial value.\nException: ", rejection.what());
  }
  const auto bad = std::find_if(gradient.begin(), gradient.end(), [](double slope) { return !std::isfinite(slope); });
  if (bad == gradient.end()) return "";
  return concat("  Gradient evaluated at the initial value is not finite: it is ", *bad, " for ",
                target.unconstrained_names()[bad - gradient.begin()], '.');
}

/// Returns whether all were given.
bool place_given_values(const model& target, const init_settings& settings, std::span<double> point) {
  const rounding_allowance allowance(settings.allowed);
  return target.unconstrain(settings.values, point, false);
}

}  // namespace

std::vector<double> find_initial_point(const model& target, const init_settings& settings, rng& random,
                                       const message_sink& say) {
  std::vector<double> point(target.dimension());
  std::string last_breach;
  for (int attempt = 0; attempt < init_attempts; ++attempt) {
    for (double& coordinate : point) coordinate = settings.radius * (2 * random.uniform() - 1) + 0.0;
    bool hopeless = false;
    std::string fault;
    try {
      hopeless = place_given_values(target, settings, point);
      fault = fault_of_start(target, point);
    } catch (const std::domain_error& outside) {
      // A bound may depend on a parameter that was drawn, so another attempt can succeed, unless nothing changes.
      hopeless = std::exchange(last_breach, outside.what()) == outside.what();
      fault = concat("  An initial value breaks its constraint.\nException: ", outside.what());
    }
    if (fault.empty()) return point;
    say(concat("Rejecting initial value:\n", fault));
    if (hopeless || settings.radius == 0 || point.empty()) {
      throw std::runtime_error("Initialization failed: the model rejects the initial values.");
    }
  }
  throw std::runtime_error(concat("Initialization between (-", settings.radius, ", ", settings.radius,
                                  ") failed after ", init_attempts,
                                  " attempts. Give initial values, or narrow the parameters' bounds."));
}

}  // namespace stan_math_like::detail
