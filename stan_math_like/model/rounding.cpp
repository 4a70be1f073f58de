#include "stan_math_like/model/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {
namespace {

/// Half a unit in the last digit, doubled for a square, and again for a bound that comes from rounded values.
double share_lost_at(int digits) { return 2 * std::pow(10.0, 1 - digits); }

}  // namespace

rounding_allowance::rounding_allowance(rounded level, int digits)
    : outer_level_(std::exchange(this_thread.rounding_level, level)),
      outer_share_(std::exchange(this_thread.rounding_share, share_lost_at(digits))) {}

rounding_allowance::~rounding_allowance() {
  this_thread.rounding_level = outer_level_;
  this_thread.rounding_share = outer_share_;
}

bool rounding_explains(rounded level) { return this_thread.rounding_level >= level; }

double rounding_tolerance(double magnitude) {
  const double least = rounding_explains(rounded::draws) ? 1e-4 : 1e-8;
  return std::isfinite(magnitude) ? std::max(least, this_thread.rounding_share * magnitude) : least;
}

double least_step_from(double x) {
  using limits = std::numeric_limits<double>;
  return std::max(4 * limits::epsilon() * std::fabs(x), rounding_explains(rounded::draws) ? limits::denorm_min() : 0);
}

}  // namespace stan_math_like::detail
