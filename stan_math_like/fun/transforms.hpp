// Stan's constraining transforms as lazy arrays, for C++ programs and for the long parameters of Stan programs.
#pragma once

#include <limits>
#include <tuple>

#include "stan_math_like/rev/accumulator.hpp"
#include "stan_math_like/rev/elementwise.hpp"

namespace stan_math_like {
namespace detail {

// Each adds the log of the Jacobian's determinant to `jacobian`, unless that is null. An infinite bound is no bound.

// The caller has checked the limits.
template <typename T>
T within_bounds(const T& x, var lower, var upper, running_sum* jacobian);
template <typename T>
T rescaled(const T& x, var offset, var multiplier, running_sum* jacobian);

// These check them, and take one for each element too.
array within_each_bound(const array& x, const array& lower, const array& upper, running_sum* jacobian);
array each_rescaled(const array& x, const array& offset, const array& multiplier, running_sum* jacobian);
/// Its term is not a Jacobian's: it gives the length of `x` a distribution.
array of_unit_length(const array& x, running_sum* jacobian);

/// `transform` of the operands. `lp` is one number or variable, or none.
template <bool Jacobian, operand... T>
auto constrained(auto transform, const std::tuple<const T&...>& x, auto&... lp) {
  static_assert(sizeof...(lp) <= 1, "too many arguments for this transform");
  using element = real_element<T...>;
  running_sum log_slope;
  running_sum* const wanted = Jacobian && sizeof...(lp) == 1 ? &log_slope : nullptr;
  const array result = std::apply([&](const T&... each) { return transform(lower(each)..., wanted); }, x);
  if constexpr (Jacobian) ((lp += from_var<element>(log_slope.total())), ...);
  return typed<element, T...>(result);
}

/// In the precision of the operands, so that it promotes nothing.
template <typename... T>
inline constexpr auto no_bound = std::numeric_limits<value_type_of<real_element<T...>>>::infinity();

}  // namespace detail

// A last argument, `lp`, has the log of the Jacobian's determinant added to it, unless `Jacobian` is false.

template <bool Jacobian = true>
auto lub_constrain(const operand auto& x, const operand auto& lower, const operand auto& upper, auto&... lp) {
  return detail::constrained<Jacobian>(detail::within_each_bound, std::tie(x, lower, upper), lp...);
}

template <bool Jacobian = true, operand T, operand Bound>
auto lb_constrain(const T& x, const Bound& lower, auto&... lp) {
  return lub_constrain<Jacobian>(x, lower, detail::no_bound<T, Bound>, lp...);
}

template <bool Jacobian = true, operand T, operand Bound>
auto ub_constrain(const T& x, const Bound& upper, auto&... lp) {
  return lub_constrain<Jacobian>(x, -detail::no_bound<T, Bound>, upper, lp...);
}

template <bool Jacobian = true>
auto offset_multiplier_constrain(const operand auto& x, const operand auto& offset, const operand auto& multiplier,
                                 auto&... lp) {
  return detail::constrained<Jacobian>(detail::each_rescaled, std::tie(x, offset, multiplier), lp...);
}

template <bool Jacobian = true>
auto unit_vector_constrain(const detail::array_operand auto& x, auto&... lp) {
  return detail::constrained<Jacobian>(detail::of_unit_length, std::tie(x), lp...);
}

}  // namespace stan_math_like
