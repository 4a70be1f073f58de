#include "stan_math_like/samplers/energy_gauge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "stan_math_like/model/precision_model.hpp"

namespace stan_math_like::detail {

bool energy_gauge::measure(const model& target, std::span<const double> point) {
  if (std::ranges::equal(point, point_)) return false;
  std::vector<double> exact(point.size()), error(point.size());
  const double in_doubles = target.log_density(point, exact, {});
  const double density_error = log_density_in_singles(target, point, error) - in_doubles;
  has_seen_singles_ = has_seen_singles_ || density_error != 0 || error != exact;
  std::ranges::transform(error, exact, error.begin(), std::minus<>());

  if (!point_.empty()) {
    double work = 0;
    for (std::size_t i = 0; i < point.size(); ++i) work += (error[i] + gradient_error_[i]) / 2 * (point[i] - point_[i]);
    const double change = density_error - density_error_;
    if (is_full()) errors_.erase(errors_.begin());
    errors_.push_back(std::isfinite(work + change) ? std::max(std::fabs(work), std::fabs(change))
                                                   : std::numeric_limits<double>::infinity());
  }
  point_.assign(point.begin(), point.end());
  gradient_error_ = std::move(error);
  density_error_ = density_error;
  return true;
}

double energy_gauge::typical_error() const {
  const double squares = std::inner_product(errors_.begin(), errors_.end(), errors_.begin(), 0.0);
  return errors_.empty() ? 0 : std::sqrt(squares / static_cast<double>(errors_.size()));
}

}  // namespace stan_math_like::detail
