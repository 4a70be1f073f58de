// The time at which a drifting diffusion first reaches its upper boundary.
//
// The arguments are y, alpha, tau, beta and delta; then optionally the spread of the drift; then optionally those of
// the bias and of the non-decision time. Stan's forms may end in a precision, which is not needed here: the integrals
// are always refined to about ten digits.
#pragma once

#include <cstddef>

#include "stan_math_like/prob/family.hpp"

namespace stan_math_like {
namespace detail {

enum class wiener_form { lpdf, lcdf_unnorm, lccdf_unnorm };

/// The row for one observation, for a call with 5 to 9 arguments. It takes the first `arity` of them.
const primitive& wiener_row(wiener_form form, std::size_t count);

template <typename... T>
auto sum_wiener(wiener_form form, kept_terms kept, const T&... x) {
  static_assert(sizeof...(T) >= 5 && sizeof...(T) <= 9, "the Wiener distribution takes 5 to 9 arguments");
  const primitive& row = wiener_row(form, sizeof...(T));
  if constexpr (has_form<operand_form::matrix, T...> || has_form<operand_form::lazy_scalar, T...>) {
    const array operands[] = {lower(x)...};
    return reduced<T...>(reduction::sum, map(row, {operands, row.arity}, kept));
  } else {
    const var arguments[] = {to_var(x)...};
    return from_var<real_element<T...>>(apply_scalar(row, {arguments, row.arity}, kept));
  }
}

}  // namespace detail

template <bool Propto = false, operand... T>
auto wiener_lpdf(const T&... x) {
  return detail::sum_wiener(detail::wiener_form::lpdf, detail::kept_by<Propto, T...>, x...);
}

auto wiener_lcdf_unnorm(const operand auto&... x) {
  return detail::sum_wiener(detail::wiener_form::lcdf_unnorm, detail::all_terms, x...);
}
auto wiener_lccdf_unnorm(const operand auto&... x) {
  return detail::sum_wiener(detail::wiener_form::lccdf_unnorm, detail::all_terms, x...);
}

}  // namespace stan_math_like
