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

// The two parts of Dirichlet's log density, from the functions that give each element.
auto dirichlet_kernel(std::size_t size, const auto& theta, const auto& alpha) {
  return sum_of_terms(size, [&](std::size_t k) { return lmultiply(alpha(k) - 1.0, theta(k)); });
}
auto dirichlet_normaliser(std::size_t size, const auto& alpha) {
  return lgamma(sum_of_terms(size, alpha)) - sum_of_terms(size, [&](std::size_t k) { return lgamma(alpha(k)); });
}

struct logistic_link {
  static constexpr std::string_view name = "ordered_logistic_lpmf";
  static sym log_mass(sym eta, sym lower, sym upper) {
    return log_inv_logit(eta - lower) + log1m_inv_logit(eta - upper) + log1m_exp(lower - upper);
  }
};

/// Of category `y` among `count`, which lies between two cut points. The first ignores `lower`, and the last `upper`.
template <typename Link>
struct ordered_row {
  static constexpr std::string_view name = Link::name;
  static sym value(sym y, sym count, sym eta, sym lower, sym upper) {
    return Link::log_mass(eta, select(y == 1.0, -constants::infinity, lower),
                          select(y == count, constants::infinity, upper));
  }
};

}  // namespace stan_math_like::detail
