// The mathematics of simplexes and categories, for any type of number: a `var`, a `sym` or a lane.
#pragma once

#include <cstddef>

#include "stan_math_like/fun/elementary.hpp"
#include "stan_math_like/fun/gamma.hpp"
#include "stan_math_like/fun/log_scale.hpp"

namespace stan_math_like::detail {

/// Within Stan's allowance, as the sum of a simplex and the diagonal of a correlation matrix must be.
auto is_nearly_one(const auto& x) { return fabs(x - 1.0) <= 1e-8; }

/// Of `term(k)` for each k below `count`.
auto sum_of_terms(std::size_t count, const auto& term) {
  using number = std::decay_t<decltype(term(0))>;
  number total = count == 0 ? number(constant(0)) : term(0);
  for (std::size_t k = 1; k < count; ++k) total = total + term(k);
  return total;
}

auto times_log(const auto& a, const auto& b) { return lmultiply(a, b); }
/// The tape takes two operators more quickly than a row.
inline var times_log(var a, var b) { return is_traced(b.id()) || b == 0.0 ? lmultiply(a, b) : a * log(b); }

// The two parts of Dirichlet's log density, from the functions that give each element.
auto dirichlet_kernel(std::size_t size, const auto& theta, const auto& alpha) {
  return sum_of_terms(size, [&](std::size_t k) { return times_log(alpha(k) - 1.0, theta(k)); });
}
auto dirichlet_normaliser(std::size_t size, const auto& alpha) {
  return lgamma(sum_of_terms(size, alpha)) - sum_of_terms(size, [&](std::size_t k) { return lgamma(alpha(k)); });
}

/// Of the category between two cut points. One that is absent is not read, and counts as infinite.
template <typename T>
T ordered_logistic_log_mass(T eta, T lower, T upper, bool has_lower = true, bool has_upper = true) {
  if (!has_lower) return log1m_inv_logit(eta - upper);
  if (!has_upper) return log_inv_logit(eta - lower);
  return log_inv_logit(eta - lower) + log1m_inv_logit(eta - upper) + log1m_exp(lower - upper);
}

}  // namespace stan_math_like::detail
