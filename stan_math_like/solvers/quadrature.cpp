// `integrate_1d`. Each derivative is an integral too, and one run of the integrand gives a sample of them all.
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <utility>

#include "stan_math_like/solvers/adaptive_integral.hpp"
#include "stan_math_like/solvers/linearize.hpp"
#include "stan_math_like/solvers/solvers.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {

real integrate(const user_call& integrand, real from, real to, double tolerance) {
  if (this_thread.recorder != nullptr) throw cannot_record{"it calls integrate_1d"};
  const call_inputs inputs(integrand, {line_of(base::real, 0), 1, derivatives::if_columns});
  if (!(from <= to) || (from == to && std::isinf(from.val()))) {
    fail<std::domain_error>("integrate_1d", "cannot integrate from ", from.val(), " to ", to.val());
  }
  std::optional<linearization> local(std::in_place, "integrate_1d", *inputs.form, inputs.values.data(), integrand.keep);
  const std::size_t count = 1 + inputs.form->columns();
  const outputs which = count > 1 ? outputs::jacobian : outputs::values;
  bool is_blank = true;
  // The integrand's value, then its derivative by each column.
  const auto sample = [&](double x, double distance, double* values) {
    const linearization::point at{nullptr, 1, x, distance};
    local->find(which, at);
    is_blank = is_blank && local->value[0] == 0;
    if (is_blank &&
        !inputs.form->paths().empty()) {  // The flags must tell of the function, and of no branch that it skips.
      std::feclearexcept(FE_UNDERFLOW | FE_OVERFLOW);
      local->find_on_tape(which, at);
    }
    std::fill_n(values, count, 0.0);
    values[0] = local->value[0];
    for (std::size_t k = 0; k < local->pattern.size(); ++k) {
      // Far in a tail, a vanishing integrand may have the slope 0 times infinity.
      if (!std::isnan(local->partials[k]) || values[0] != 0) values[1 + local->pattern[k].column] = local->partials[k];
    }
  };
  const pooled_vector<double> integrals = adaptive_integrals(sample, count, from.val(), to.val(), tolerance);
  const auto height_at = [&](real end) {
    if (end.id() == 0 || std::isinf(end.val())) return 0.0;
    local->find(outputs::values, {nullptr, 1, end.val(), 0});
    return local->value[0];
  };
  const double by_from = -height_at(from), by_to = height_at(to);
  local.reset();

  scalar_node result;
  result.value = integrals[0];
  for (std::size_t k = 1; k < count; ++k) result.depend_on(inputs.id_of_column(k - 1), integrals[k]);
  result.depend_on(from.id(), by_from);
  result.depend_on(to.id(), by_to);
  return result.result();
}

}  // namespace stan_math_like::detail::lang
