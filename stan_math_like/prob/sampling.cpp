// Boost.Random supplies the algorithms: unlike the standard library's, its streams are the same on every platform.
#include "stan_math_like/prob/sampling.hpp"

#include <algorithm>
#include <boost/random/binomial_distribution.hpp>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <sstream>
#include <stdexcept>
#include <string>

#include "stan_math_like/rev/operations.hpp"
#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail::sample {
namespace {

/// Marsaglia and Tsang's rejection. The terms of its test grow with the shape and cancel; what they leave is a series.
double gamma_of_huge_shape(rng& source, double shape) {
  const double d = shape - 1.0 / 3;
  while (true) {
    const double t = normal(source) / (3 * std::sqrt(d));
    const double log_chance = -3 * t * t * (d * t * t) * (1.0 / 4 - t * (1.0 / 5 - t / 6));
    if (-exponential(source) < log_chance) return d + d * t * (3 + t * (3 + t));
  }
}

// Best and Fisher's rejection from a wrapped Cauchy. At the extremes, the limiting forms are exact to rounding.
double von_mises_offset(rng& source, double concentration) {
  using std::numbers::pi;
  if (concentration < 1e-16) return pi * (2 * source.uniform() - 1);
  if (concentration > 1e8) return normal(source) / std::sqrt(concentration);
  const double r = (0.5 + std::hypot(0.5, concentration)) / concentration;
  while (true) {
    const double z = std::cos(pi * source.uniform());
    const double cosine = (1 + r * z) / (r + z);
    const double c = concentration * (r - cosine);
    if (std::log(c / source.uniform()) + 1 >= c) {
      return std::copysign(std::acos(std::clamp(cosine, -1.0, 1.0)), source.uniform() - 0.5);
    }
  }
}

}  // namespace

double normal(rng& source) { return boost::random::normal_distribution<>()(source); }
double exponential(rng& source) { return boost::random::exponential_distribution<>()(source); }

double gamma(rng& source, double shape) {
  if (shape > 1e6) return gamma_of_huge_shape(source, shape);
  return shape < 1 ? std::exp(log_of_gamma(source, shape)) : boost::random::gamma_distribution<>(shape)(source);
}

double log_of_gamma(rng& source, double shape) {
  if (shape >= 1) return std::log(gamma(source, shape));
  const double raised = gamma(source, shape + 1);
  return std::log(raised) - exponential(source) / shape;
}

double poisson(rng& source, std::string_view family, double rate) {
  require(rate < 0x1p30, family, "the Poisson rate", rate, "less than 2^30");
  return rate == 0 ? 0 : boost::random::poisson_distribution<>(rate)(source);
}

double binomial(rng& source, double trials, double chance) {
  const auto count = static_cast<std::int64_t>(trials);
  return static_cast<double>(boost::random::binomial_distribution<std::int64_t>(count, chance)(source));
}

double whole(rng& source, double least, double greatest) {
  const auto steps = static_cast<std::int64_t>(greatest - least);
  return least + static_cast<double>(boost::random::uniform_int_distribution<std::int64_t>(0, steps)(source));
}

double between(rng& source, double least, double greatest) { return std::lerp(least, greatest, source.uniform()); }

// The distribution is symmetric in `draws` and `good`, so the smaller of them sets the number of steps.
double hypergeometric(rng& source, double draws, double good, double bad) {
  const auto steps = static_cast<std::int64_t>(std::min(draws, good));
  double found = 0;
  for (std::int64_t step = 0; step < steps; ++step) {
    const double left = good + bad - static_cast<double>(step);
    if (source.uniform() * left < std::max(draws, good) - found) ++found;
  }
  return found;
}

double von_mises(rng& source, double centre, double concentration) {
  constexpr double turn = 2 * std::numbers::pi;
  return std::fmod(std::fmod(centre, turn) + turn, turn) + von_mises_offset(source, concentration);
}

void require(bool holds, std::string_view family, std::string_view name, double value, std::string_view must_be) {
  if (holds) return;
  std::ostringstream message;
  message << family << "_rng: " << name << " is " << value << ", but must be " << must_be;
  throw std::domain_error(message.str());
}

void check_parameters(std::string_view family, std::span<const argument> rules, std::span<const double> values) {
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const auto& [name, allowed] = rules[i];
    require(allowed.must_be.empty() || allowed.allows(values[i]), family, name, values[i], allowed.must_be);
    require(std::isfinite(values[i]), family, name, values[i], "finite");
  }
}

std::vector<double> each(std::string_view family, double (*one)(rng&, std::span<const double>), rng& source,
                         std::span<const array> parameters) {
  const auto sized = std::find_if(parameters.begin(), parameters.end(), [](const array& x) { return !x.is_scalar(); });
  const std::size_t size = sized == parameters.end() ? 1 : sized->size();
  std::vector<array> stored;
  for (const array& x : parameters) {
    if (!x.is_scalar() && x.size() != size) {
      throw std::invalid_argument(std::string(family) + "_rng: the parameters have sizes " + std::to_string(size) +
                                  " and " + std::to_string(x.size()) + ", but must agree");
    }
    stored.push_back(x.is_scalar() ? broadcast(x, size, 1) : x);
  }
  store(stored);
  settle_checks();

  std::vector<double> result(size);
  std::vector<double> at(parameters.size());
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t k = 0; k < at.size(); ++k) at[k] = values(stored[k])[i];
    result[i] = one(source, at);
  }
  return result;
}

}  // namespace stan_math_like::detail::sample
