// log_sum_exp, softmax and log_softmax, once for every kind of container: arrays, lanes and short lists of variables.
#pragma once

#include <cmath>
#include <limits>

#include "stan_math_like/expr/arithmetic.hpp"

namespace stan_math_like::detail {

/// A NaN need not win, since it reaches the sum through its own exponential.
struct greater_exponent_row {
  static constexpr std::string_view name = "max";
  static constexpr bool whole_valued = true, inlined = true;
  static double value(double a, double b) { return a > b ? a : b; }
  static sym value(sym a, sym b) { return make_sym(op::maximum, {a, b}); }
};

/// What to subtract before exponentiating. The result does not depend on it, so it carries no gradient.
struct shift_row {
  static constexpr std::string_view name = "shift";
  static constexpr bool whole_valued = true, inlined = true;
  static double value(double largest) { return std::isfinite(largest) ? largest : 0; }
  static sym value(sym largest) {
    return select(make_sym(op::fabs, {largest}) <= std::numeric_limits<double>::max(), largest, 0.0);
  }
};

/// Where every element is -infinity the sum is 0, and the gradient is taken to be 0 too.
struct log_total_row : log_row {
  static auto partials(double total, double /*result*/) { return std::tuple{total != 0 ? 1 / total : 0}; }
  static auto partials(sym total, sym /*result*/) { return std::tuple{select(total, 1.0 / total, 0.0)}; }
};

struct inverse_total_row {
  static constexpr std::string_view name = "inv";
  static sym value(sym total) { return 1.0 / total; }
};

/// containers.hpp says what `on` must have.
template <typename Operations, typename Container>
class shifted_exponentials {
 public:
  shifted_exponentials(Operations on, const Container& x)
      : on_(on),
        shift_(apply<shift_row>(on.greatest(x))),
        centred_(apply<subtract_row>(x, on.spread(shift_, x))),
        each_(apply<exp_row>(centred_)),
        total_(on.sum(each_)) {}

  auto log_sum_exp() const { return apply<add_row>(shift_, apply<log_total_row>(total_)); }
  Container softmax() const { return apply<multiply_row>(each_, on_.spread(apply<inverse_total_row>(total_), each_)); }
  Container log_softmax() const {
    return apply<subtract_row>(centred_, on_.spread(apply<log_total_row>(total_), each_));
  }

 private:
  using reduced = decltype(std::declval<Operations>().sum(std::declval<Container>()));

  template <typename Row>
  static auto apply(const auto&... x) {
    return Operations::template apply<Row>(x...);
  }

  Operations on_;
  reduced shift_;
  Container centred_, each_;
  reduced total_;
};

}  // namespace stan_math_like::detail
