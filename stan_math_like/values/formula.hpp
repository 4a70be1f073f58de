// Scalar arithmetic that puts one variable on the tape for a whole expression, and not one for each operation.
//
// A `formula<N>` carries its value and its partial derivatives by the N variables that it was computed from. Only the
// number of variables is in the type, so a model instantiates few templates however many expressions it has.
#pragma once

#include <array>
#include <cstddef>

#include "stan_math_like/values/calls.hpp"

namespace stan_math_like::detail::lang {

template <std::size_t N>
struct formula {
  double value;
  std::array<tape_id, N> ids;
  std::array<double, N> partials;
};

/// Where a variable enters a formula. Data enters as a plain double.
[[gnu::always_inline]] inline formula<1> input(var x) { return {x.val(), {x.id()}, {1}}; }

/// Where a formula ends.
template <std::size_t N>
[[gnu::always_inline]] inline real recorded(const formula<N>& x) {
  return var(x.value, record(x.ids, x.partials.data()));
}

/// The chain rule. As on the tape, a slope of zero stops even an infinite derivative below it.
template <std::size_t N>
[[gnu::always_inline]] inline formula<N> chained(double value, formula<N> x, double slope) {
  x.value = value;
#pragma GCC unroll 16
  for (double& partial : x.partials) partial = slope == 0 ? 0 : slope * partial;
  return x;
}

template <std::size_t N, std::size_t M>
[[gnu::always_inline]] inline formula<N + M> operator+(const formula<N>& a, const formula<M>& b) {
  formula<N + M> sum{a.value + b.value, {}, {}};
#pragma GCC unroll 16
  for (std::size_t i = 0; i < N + M; ++i) {
    sum.ids[i] = i < N ? a.ids[i] : b.ids[i - N];
    sum.partials[i] = i < N ? a.partials[i] : b.partials[i - N];
  }
  return sum;
}

template <std::size_t N>
[[gnu::always_inline]] inline formula<N> operator+(formula<N> a, double b) {
  a.value += b;
  return a;
}

template <std::size_t N>
[[gnu::always_inline]] inline formula<N> operator+(double a, const formula<N>& b) {
  return b + a;
}

template <std::size_t N>
[[gnu::always_inline]] inline formula<N> operator-(const formula<N>& x) {
  return chained(-x.value, x, -1);
}

template <std::size_t N>
[[gnu::always_inline]] inline auto operator-(const formula<N>& a, const auto& b) {
  return a + -b;
}

template <std::size_t N>
[[gnu::always_inline]] inline formula<N> operator-(double a, const formula<N>& b) {
  return -b + a;
}

template <std::size_t N, std::size_t M>
[[gnu::always_inline]] inline formula<N + M> operator*(const formula<N>& a, const formula<M>& b) {
  auto product = chained(0, a, b.value) + chained(0, b, a.value);
  product.value = a.value * b.value;
  return product;
}

template <std::size_t N>
[[gnu::always_inline]] inline formula<N> operator*(const formula<N>& a, double b) {
  return chained(a.value * b, a, b);
}

template <std::size_t N>
[[gnu::always_inline]] inline formula<N> operator*(double a, const formula<N>& b) {
  return b * a;
}

template <std::size_t N, std::size_t M>
[[gnu::always_inline]] inline formula<N + M> operator/(const formula<N>& a, const formula<M>& b) {
  const double quotient = a.value / b.value, inverse = 1 / b.value;
  auto result = chained(0, a, inverse) + chained(0, b, -quotient * inverse);
  result.value = quotient;
  return result;
}

template <std::size_t N>
[[gnu::always_inline]] inline formula<N> operator/(const formula<N>& a, double b) {
  return chained(a.value / b, a, 1 / b);
}

template <std::size_t N>
[[gnu::always_inline]] inline formula<N> operator/(double a, const formula<N>& b) {
  const double quotient = a / b.value;
  return chained(quotient, b, -quotient / b.value);
}

/// A function of one argument whose row is `inlined`.
template <inlined_row Row, std::size_t N>
[[gnu::always_inline]] inline formula<N> chain(const formula<N>& x) {
  const double result = Row::value(x.value);
  return chained(result, x, std::get<0>(Row::partials(x.value, result)));
}

}  // namespace stan_math_like::detail::lang
