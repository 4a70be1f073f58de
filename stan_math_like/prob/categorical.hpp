// Distributions over the categories 1, ..., K.
//
// The untyped functions give a lazy array with the log mass of each observation. Their last argument holds one row for
// each observation, or a single row for all of them. Bit i of `kept` stands for argument i.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "stan_math_like/prob/family.hpp"

namespace stan_math_like {
namespace detail {

array categorical_terms(const array& y, const array& theta, kept_terms kept);
array categorical_logit_terms(const array& y, const array& beta, kept_terms kept,
                              std::string_view function = "categorical_logit_lpmf");
array ordered_logistic_terms(const array& y, const array& eta, const array& cuts, kept_terms kept,
                             std::string_view function = "ordered_logistic_lpmf");
array ordered_probit_terms(const array& y, const array& eta, const array& cuts, kept_terms kept);

int draw_categorical(rng& source, std::span<const double> theta);
int draw_categorical_logit(rng& source, std::span<const double> beta);
int draw_ordered_logistic(rng& source, double eta, std::span<const double> cuts);
int draw_ordered_probit(rng& source, double eta, std::span<const double> cuts);

/// A vector of either kind as one row; a matrix as it is.
inline array as_rows(const array& x) { return x.cols() == 1 ? reshape(x, 1, x.size()) : x; }

template <bool Propto, typename... T>
auto summed_terms(auto terms_of, const T&... x) {
  return reduced<T...>(reduction::sum, terms_of(lower(x)..., kept_by<Propto, T...>));
}

/// The values of a vector, for as long as `x` lives.
std::span<const double> settled_values(const array& x);

}  // namespace detail

// The last argument of each density is a vector, or a matrix of several columns with one row for each observation.

template <bool Propto = false>
auto categorical_lpmf(const operand auto& y, const operand auto& theta) {
  return detail::summed_terms<Propto>(
      [](auto n, auto all, auto kept) { return detail::categorical_terms(n, detail::as_rows(all), kept); }, y, theta);
}

template <bool Propto = false>
auto categorical_logit_lpmf(const operand auto& y, const operand auto& beta) {
  return detail::summed_terms<Propto>(
      [](auto n, auto all, auto kept) { return detail::categorical_logit_terms(n, detail::as_rows(all), kept); }, y,
      beta);
}

template <bool Propto = false>
auto ordered_logistic_lpmf(const operand auto& y, const operand auto& eta, const operand auto& cuts) {
  return detail::summed_terms<Propto>(
      [](auto n, auto at, auto all, auto kept) {
        return detail::ordered_logistic_terms(n, at, detail::as_rows(all), kept);
      },
      y, eta, cuts);
}

template <bool Propto = false>
auto ordered_probit_lpmf(const operand auto& y, const operand auto& eta, const operand auto& cuts) {
  return detail::summed_terms<Propto>(
      [](auto n, auto at, auto all, auto kept) {
        return detail::ordered_probit_terms(n, at, detail::as_rows(all), kept);
      },
      y, eta, cuts);
}

int categorical_rng(const operand auto& theta, rng& source) {
  return detail::draw_categorical(source, detail::settled_values(detail::lower(theta)));
}
int categorical_logit_rng(const operand auto& beta, rng& source) {
  return detail::draw_categorical_logit(source, detail::settled_values(detail::lower(beta)));
}
int ordered_logistic_rng(double eta, const operand auto& cuts, rng& source) {
  return detail::draw_ordered_logistic(source, eta, detail::settled_values(detail::lower(cuts)));
}
int ordered_probit_rng(double eta, const operand auto& cuts, rng& source) {
  return detail::draw_ordered_probit(source, eta, detail::settled_values(detail::lower(cuts)));
}

}  // namespace stan_math_like
