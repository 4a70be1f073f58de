#include "stan_math_like/model/precision_model.hpp"

#include <cmath>
#include <utility>

#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/support/all_finite.hpp"

namespace stan_math_like::detail {
namespace {

struct singles_scope {
  singles_scope() { exchange_precision(true); }
  ~singles_scope() { exchange_precision(false); }
  singles_scope(const singles_scope&) = delete;
  singles_scope& operator=(const singles_scope&) = delete;
};

}  // namespace

[[gnu::noipa]] bool exchange_precision(bool singles) { return std::exchange(this_thread.rows_in_singles, singles); }

double log_density_in_singles(const model& target, std::span<const double> point, std::span<double> gradient,
                              density_terms terms) {
  {
    const singles_scope in_floats;
    const double density = target.log_density(point, gradient, terms);
    if (std::isfinite(density) && all_finite(gradient)) return density;
  }
  return target.log_density(point, gradient, terms);
}

double precision_model::log_density(std::span<const double> point, std::span<double> gradient,
                                    density_terms terms) const {
  if (in_singles) return log_density_in_singles(inner_, point, gradient, terms);
  has_used_doubles = true;
  return inner_.log_density(point, gradient, terms);
}

}  // namespace stan_math_like::detail
