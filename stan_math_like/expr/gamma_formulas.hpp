// The arithmetic of the log gamma function and its slope, for a `sym` or a vector of doubles.
//
// Rows write it into graphs like any other text. The host finds it there again (host/formula_steps.hpp), and runs this
// same text in registers. The recurrence moves every argument up by eight, into the range of Stirling's series: that
// needs no branch, and lgamma and digamma share most of it. Its error is absolute, a few times 1e-15.
#pragma once

#include <type_traits>

#include "stan_math_like/expr/sym.hpp"

namespace stan_math_like::detail::gamma_formulas {

/// Beyond this, the recurrence's product would overflow, and no longer matters.
inline constexpr double cap = 1e20;

/// The polynomial with these coefficients, the constant first.
template <typename Number>
Number horner(Number x, double constant, double next, auto... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return next * x + constant;
  } else {
    return horner(x, next, rest...) * x + constant;
  }
}

template <typename Number>
Number capped(Number x) {
  if constexpr (std::is_same_v<Number, sym>) {
    return make_sym(op::minimum, {x, cap});
  } else {
    return x < cap ? x : cap;
  }
}

/// What is left of Stirling's series, from 7.5 on. Past their first terms, both are Chebyshev fits within 1e-16.
template <typename Number>
struct remainders {
  explicit remainders(Number x) : r(1.0 / x), w(r * r) {}

  /// lgamma(x) - ((x - 1/2) log(x) - x + log(2 pi) / 2).
  Number value() const {
    return r * horner(w, 1.0 / 12, -0.0027777777777594236, 0.0007936507419496822, -0.0005952146406270692,
                      0.0008379898360775471, -0.0016658243529099259);
  }
  /// digamma(x) - log(x) + 1 / (2x).
  Number slope() const {
    return w * horner(w, -1.0 / 12, 0.008333333333101338, -0.003968253314606135, 0.004166369775261737,
                      -0.007528022325811281, 0.017878879807110882);
  }

  Number r;
  Number w;
};

template <typename Number>
struct recurrence {
  explicit recurrence(Number at) : x(capped(at)), ends(x * (x + 7.0)) {}

  /// (x + 1) (x + 2) ... (x + 7).
  Number value() const { return (x + 7.0) * middle(); }
  /// x times that.
  Number product() const { return ends * middle(); }
  /// The derivative of the product's logarithm.
  Number slope() const { return horner(ends, 720, 504, 84, 4) * (2.0 * x + 7.0) / product(); }
  Number middle() const { return horner(ends, 720, 252, 28, 1); }

  Number x;
  Number ends;  // x (x + 7). The other factors pair up as this plus 6, 10 and 12.
};

/// lgamma and digamma, for x >= 0. They take the logarithms of `shifted` and of the product.
template <typename Number>
struct shifted_gamma {
  explicit shifted_gamma(Number at) : x(at), shifted(at + 8.0), moves(at), left(shifted) {}

  Number value(Number log_shifted, Number log_product) const {
    constexpr double half_log_two_pi = 0.9189385332046728;
    const Number whole =
        ((shifted - 0.5) * (log_shifted - 1.0) + (left.value() + (half_log_two_pi - 0.5))) - log_product;
    const Number is_no_root = x * (x - 3.0) + 2.0;  // Counts put the argument at 1 and 2.
    if constexpr (std::is_same_v<Number, sym>) {
      return select(is_no_root, whole, 0.0);
    } else {
      return is_no_root != 0 ? whole : Number{};
    }
  }
  Number slope(Number log_shifted) const { return ((left.slope() + log_shifted) + -0.5 * left.r) - moves.slope(); }

  Number x;
  Number shifted;
  recurrence<Number> moves;
  remainders<Number> left;
};

}  // namespace stan_math_like::detail::gamma_formulas
