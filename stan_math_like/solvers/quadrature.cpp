// `integrate_1d`. Each derivative is an integral too, and one sweep of the integrand's tape gives a sample of them all.
#include <cmath>
#include <utility>

#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/solvers/adaptive_integral.hpp"
#include "stan_math_like/solvers/solvers.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/emitted.hpp"

namespace stan_math_like::detail::lang {

real integrate(function_ref<real(real, real)> integrand, real from, real to, double tolerance,
               const dependencies& inputs) {
  if (!(from <= to) || (from == to && std::isinf(from.val()))) {
    fail<std::domain_error>("integrate_1d", "cannot integrate from ", from.val(), " to ", to.val());
  }
  const int caller = this_thread.location;
  // The integrand's value, then its derivative by each input.
  const auto sample = [&](double x, double distance, double* values) {
    const tape_scope inner;
    const var y = back_at(caller, integrand(x, distance));
    settle_checks();
    values[0] = y.val();
    if (y.id() != 0) sweep(y.id());
    for (std::size_t k = 0; k < inputs.ids.size(); ++k) {
      const double slope = y.id() != 0 ? std::exchange(adjoints()[inputs.ids[k]], 0) : 0;
      // Far in a tail, a vanishing integrand may have the slope 0 times infinity.
      values[k + 1] = std::isnan(slope) && y.val() == 0 ? 0 : slope;
    }
  };
  const std::size_t count = 1 + inputs.ids.size();
  const pooled_vector<double> integrals = adaptive_integrals(sample, count, from.val(), to.val(), tolerance);
  scalar_node result;
  result.value = integrals[0];
  for (std::size_t k = 1; k < count; ++k) result.depend_on(inputs.ids[k - 1], integrals[k]);
  for (const auto& [end, sign] : {std::pair{from, -1}, std::pair{to, 1}}) {
    if (end.id() == 0 || std::isinf(end.val())) continue;
    pooled_vector<double> values(count);
    sample(end.val(), 0, values.data());
    result.depend_on(end.id(), sign * values[0]);
  }
  return result.result();
}

}  // namespace stan_math_like::detail::lang
