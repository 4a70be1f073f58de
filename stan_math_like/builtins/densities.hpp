// Stan's vectorised univariate distributions, over the families of prob/.
//
// Scalars broadcast, and the containers among the arguments need only agree in length.
#pragma once

#include <span>
#include <string_view>

#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/support/rng.hpp"
#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/prior_search.hpp"

namespace stan_math_like::detail::lang {

template <typename Row, typename... T>
auto summed(kept_terms kept, const T&... x) {
  if constexpr (has_tensor<T...>) {
    const arg operands[] = {x...};
    return sum_row(primitive_of<Row>, operands, kept);
  } else {
    const var operands[] = {real(x)...};
    show_density<var>(primitive_of<Row>, operands);
    return real(apply_scalar(primitive_of<Row>, operands, kept));
  }
}

// These are objects for the reason that `call` is.

/// `~`, `_lupdf` and `_lupmf`, which pass `context::kept`.
template <typename Family>
inline constexpr auto density =
    [](kept_terms kept, const auto&... x) { return summed<density_row<Family>>(kept, x...); };

template <typename Family>
inline constexpr auto whole_density = [](const auto&... x) { return summed<density_row<Family>>(all_terms, x...); };

template <typename Family>
inline constexpr auto lcdf = [](const auto&... x) { return summed<lcdf_row<Family>>(all_terms, x...); };

template <typename Family>
inline constexpr auto lccdf = [](const auto&... x) { return summed<lccdf_row<Family>>(all_terms, x...); };

template <typename Family>
inline constexpr auto cdf = [](const auto&... x) {
  const arg operands[] = {x...};
  return multiply_row_out(primitive_of<cdf_row<Family>>, operands);
};

/// `_rng`: a real if all parameters are scalars, else an array.
template <typename Family>
inline constexpr auto random = []<typename... T>(rng& source, const T&... x) {
  if constexpr (has_tensor<T...>) {
    const arg parameters[] = {x...};
    return draw_each(Family::name, &detail::draw<Family>, source, parameters);
  } else {
    const std::array<double, sizeof...(T)> parameters{real(x).val()...};
    return real(detail::draw<Family>(source, parameters));
  }
};

}  // namespace stan_math_like::detail::lang
