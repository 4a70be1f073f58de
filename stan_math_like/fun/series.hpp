// Infinite sums, continued fractions and integrals inside a row.
//
// No derivative passes through a loop, so a row that needs one runs the same text again on `dual` numbers. A loop
// that reaches its limit of steps gives NaN, never a half-finished value.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "stan_math_like/fun/log_scale.hpp"
#include "stan_math_like/fun/trigonometry.hpp"

namespace stan_math_like::detail {

/// A value with its derivative in one direction.
struct dual {
  dual() = default;
  dual(double constant) : value(constant), slope(0.0) {}
  dual(sym constant) : value(constant), slope(0.0) {}
  dual(sym at, sym derivative) : value(at), slope(derivative) {}

  friend dual operator+(dual a, dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend dual operator-(dual a, dual b) { return {a.value - b.value, a.slope - b.slope}; }
  friend dual operator-(dual a) { return {-a.value, -a.slope}; }
  friend dual operator*(dual a, dual b) { return {a.value * b.value, a.slope * b.value + a.value * b.slope}; }
  friend dual operator/(dual a, dual b) {
    const sym quotient = a.value / b.value;
    return {quotient, (a.slope - quotient * b.slope) / b.value};
  }
  friend dual select(sym condition, dual a, dual b) {
    return {select(condition, a.value, b.value), select(condition, a.slope, b.slope)};
  }
  friend dual exp(dual a) { return {stan_math_like::exp(a.value), stan_math_like::exp(a.value) * a.slope}; }
  friend dual log(dual a) { return {stan_math_like::log(a.value), a.slope / a.value}; }
  friend dual sin(dual a) { return {stan_math_like::sin(a.value), stan_math_like::cos(a.value) * a.slope}; }
  friend dual cos(dual a) { return {stan_math_like::cos(a.value), -stan_math_like::sin(a.value) * a.slope}; }
  friend dual log_sum_exp(dual a, dual b) {
    const logistic_parts parts(gap_between(a.value, b.value));
    const auto weighted = [](sym weight, sym slope) { return select(weight == 0.0, 0.0, weight * slope); };
    return {stan_math_like::log_sum_exp(a.value, b.value),
            weighted(parts.below(), a.slope) + weighted(parts.above(), b.slope)};
  }

  sym value;
  sym slope;
};

inline sym primal(sym x) { return x; }
inline sym primal(dual x) { return x.value; }

/// The partial derivatives of `formula`, from one run on `dual` numbers for each. The planner drops the runs of those
/// that are not needed.
template <typename... Sym>
std::tuple<Sym...> slopes_of(auto formula, Sym... x) {
  std::array<sym, sizeof...(x)> slopes;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    std::array<dual, sizeof...(x)> at{dual(x)...};
    at[i].slope = 1.0;
    slopes[i] = std::apply(formula, at).slope;
  }
  return std::tuple_cat(slopes);
}

/// Enough for the incomplete gamma and beta functions at shapes up to about 1e10.
inline constexpr int most_terms = 1'000'000;

/// Whether adding `change` to `total` makes a difference. False for NaN.
inline sym matters(sym change, sym total) { return fabs(change) > 0x1p-52 * fabs(total); }
inline sym matters(dual change, dual total) {
  return matters(change.value, total.value) || matters(change.slope, fabs(total.slope) + 1e-3 * fabs(total.value));
}

/// `iterate` for a state of `sym` or of `dual`. `step` also gets the number of the step, from 1.
template <typename Number, std::size_t N>
std::array<Number, N> converge(const std::array<Number, N>& initial, auto goes_on, auto step) {
  constexpr bool with_slopes = std::is_same_v<Number, dual>;
  using flat = std::array<sym, (with_slopes ? 2 * N : N) + 1>;
  const auto pack = [](const std::array<Number, N>& numbers, sym k) {
    flat result;
    for (std::size_t i = 0; i < N; ++i) {
      result[i] = primal(numbers[i]);
      if constexpr (with_slopes) result[N + i] = numbers[i].slope;
    }
    result.back() = k;
    return result;
  };
  const auto unpack = [](const flat& state) {
    std::array<Number, N> result;
    for (std::size_t i = 0; i < N; ++i) {
      result[i] = state[i];
      if constexpr (with_slopes) result[i].slope = state[N + i];
    }
    return result;
  };

  flat last = iterate(
      most_terms, pack(initial, 1.0), [&](const flat& state) { return goes_on(unpack(state)); },
      [&](const flat& state) { return pack(step(unpack(state), state.back()), state.back() + 1.0); });
  const sym unfinished = last.back() > most_terms;
  for (sym& each : last) each = select(unfinished, constants::nan, each);
  return unpack(last);
}

/// 1 + r(1) + r(1) r(2) + ...
template <typename Number>
Number sum_by_ratios(auto ratio) {
  using state = std::array<Number, 2>;
  return converge(
      state{1.0, 1.0}, [](const state& s) { return matters(s[1], s[0]); },
      [&](const state& s, sym k) {
        const Number term = s[1] * ratio(k);
        return state{s[0] + term, term};
      })[0];
}

/// first + a(1) / (b(1) + a(2) / (b(2) + ...)), where `level(k)` gives the pair a(k), b(k). This is Steed's method,
/// whose increments are products: they shrink without meeting rounding noise. No partial denominator may vanish.
template <typename Number>
Number continued_fraction(Number first, auto level) {
  using state = std::array<Number, 3>;
  const auto [a, b] = level(1.0);
  return converge(
      state{first + a / b, a / b, 1.0 / b}, [](const state& s) { return matters(s[1], s[0]); },
      [&](const state& s, sym k) {
        const auto& [total, change, ratio] = s;
        const auto [numerator, denominator] = level(k + 1.0);
        const Number next_ratio = 1.0 / (denominator + numerator * ratio);
        const Number next_change = -(numerator * ratio * next_ratio * change);
        return state{total + next_change, next_change, next_ratio};
      })[0];
}

/// The sum of f(0), ..., f(count - 1).
sym sum_over(sym count, auto f) {
  using state = std::array<sym, 2>;
  return converge(
      state{0.0, 0.0}, [&](const state& s) { return s[1] < count && is_number(s[0]); },
      [&](const state& s, sym k) {
        return state{s[0] + f(s[1]), k};
      })[0];
}

/// A node of the tanh-sinh rule on (0, 1), for k from -per_side to per_side. The nodes crowd towards both ends.
struct quadrature_node {
  quadrature_node(sym k, sym per_side) {
    const sym step = 3.2 / per_side;
    const sym growth = exp(k * step);
    const sym odds = exp(0.5 * constants::pi * (growth - 1.0 / growth));
    position = 1.0 / (1.0 + odds);
    weight = 0.5 * constants::pi * step * (growth + 1.0 / growth) * odds * square(position);
  }

  sym position;
  sym weight;
};

/// The integral of f over (0, width).
sym integral_from_zero(sym width, auto f, int per_side = 64) {
  return width * sum_over(2.0 * per_side + 1.0, [&](sym k) {
           const quadrature_node node(k - per_side, per_side);
           return node.weight * f(width * node.position);
         });
}

}  // namespace stan_math_like::detail
