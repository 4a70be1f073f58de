#include "stan_math_like/model/precision_model.hpp"

#include <algorithm>
#include <cmath>

#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {
namespace {

/// A call of the model may return on another thread, so no address of the flag may be kept across one.
[[gnu::noinline]] void ask_for_singles(bool wanted) { this_thread.rows_in_singles = wanted; }

struct singles_scope {
  singles_scope() { ask_for_singles(true); }
  ~singles_scope() { ask_for_singles(false); }
  singles_scope(const singles_scope&) = delete;
  singles_scope& operator=(const singles_scope&) = delete;
};

}  // namespace

double log_density_in_singles(const model& target, std::span<const double> point, std::span<double> gradient,
                              density_terms terms) {
  {
    const singles_scope in_floats;
    const double density = target.log_density(point, gradient, terms);
    if (std::isfinite(density) && std::ranges::all_of(gradient, [](double x) { return std::isfinite(x); }))
      return density;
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
