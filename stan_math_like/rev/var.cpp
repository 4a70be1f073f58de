#include "stan_math_like/rev/var.hpp"

#include <algorithm>
#include <array>
#include <ostream>

#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/recorded_call.hpp"
#include "stan_math_like/runtime/scalar_call.hpp"

namespace stan_math_like {

double& var::adj() const { return detail::adjoints()[vi_]; }

void var::grad() const {
  detail::settle_checks();
  detail::sweep(vi_);
}

std::ostream& operator<<(std::ostream& out, var x) { return out << x.val(); }

namespace detail {

var apply_scalar(const primitive& row, std::span<const var> arguments, kept_terms kept) {
  if (std::ranges::any_of(arguments, [](var x) { return is_traced(x.id()); })) [[unlikely]] {
    std::array<recorded_value, most_arguments> given;
    std::ranges::transform(arguments, given.begin(), to_recorded);
    return from_recorded(record_row(row, kept, {given.data(), arguments.size()}));
  }
  std::array<double, most_arguments> values{};
  std::array<tape_id, most_arguments> ids;
  std::array<double, most_arguments> partials;
  unsigned active = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    values[i] = arguments[i].val();
    ids[i] = arguments[i].id();
    active |= static_cast<unsigned>(ids[i] != 0) << i;
  }
  if (row.whole_valued) active = 0;
  const double value = call_on_scalars(row, kept, active, values.data(), partials.data());
  if (active == 0) return constant(value);
  return {value, record({ids.data(), arguments.size()}, partials.data())};
}

}  // namespace detail
}  // namespace stan_math_like
