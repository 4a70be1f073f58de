// Stan's hypergeometric functions and Wiener distributions, whose arguments do not fit the generic calls.
#pragma once

#include "stan_math_like/fun/hypergeometric.hpp"
#include "stan_math_like/prob/wiener.hpp"
#include "stan_math_like/values/calls.hpp"

namespace stan_math_like::detail::lang {

real hypergeometric_1F0(const auto&... x) { return call<hypergeometric_1F0_row>(x...); }
real hypergeometric_2F1(const auto&... x) { return call<hypergeometric_2F1_row>(x...); }

inline real hypergeometric_3F2(const tensor& a, const tensor& b, real z) {
  return hypergeometric_3F2_series(elements_of(a.elements()), elements_of(b.elements()), z);
}

inline real hypergeometric_pFq(const tensor& a, const tensor& b, real z) {
  return hypergeometric_series("hypergeometric_pFq", elements_of(a.elements()), elements_of(b.elements()), z);
}

/// A trailing precision is not passed on: the row always works to its own, finer one.
inline summands wiener_terms(wiener_form form, kept_terms kept, std::initializer_list<arg> arguments) {
  const primitive& row = wiener_row(form, arguments.size());
  return sum_row(row, {arguments.begin(), row.arity}, kept);
}

summands wiener_lpdf(kept_terms kept, const auto&... x) { return wiener_terms(wiener_form::lpdf, kept, {x...}); }
summands wiener_lcdf_unnorm(const auto&... x) { return wiener_terms(wiener_form::lcdf_unnorm, all_terms, {x...}); }
summands wiener_lccdf_unnorm(const auto&... x) { return wiener_terms(wiener_form::lccdf_unnorm, all_terms, {x...}); }

}  // namespace stan_math_like::detail::lang
