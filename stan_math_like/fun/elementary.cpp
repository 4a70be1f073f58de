// The elementary functions whose formulas have several branches.
#include "stan_math_like/fun/elementary.hpp"

#include <array>

namespace stan_math_like::detail {
namespace {

constexpr double largest_squared_exponent = 16;

/// By repeated squaring, for an exponent that is a multiple of one half.
sym small_power(sym base, sym exponent) {
  using state = std::array<sym, 3>;
  const sym count = fabs(exponent);
  const sym product = iterate(
      5, state{select(is_whole(count), 1.0, sqrt(base)), base, floor(count)}, [](const state& s) { return s[2] > 0.0; },
      [](const state& s) {
        const auto& [result, factor, left] = s;
        return state{select(is_odd(left), result * factor, result), factor * factor, floor(0.5 * left)};
      })[0];
  return select(exponent < 0.0, 1.0 / product, product);
}

}  // namespace

// exp(exponent * log(base)) loses as many ulps as its argument is large, and misses exact results such as 2^3. So it
// serves only the usual case: a moderate result from an exponent that is a parameter.
sym pow_row::value(sym base, sym exponent) {
  if (is_uniform(base) && is_uniform(exponent)) return from_library<pow_row>(base, exponent);
  const auto carefully = [&] {
    const sym small = is_whole(2.0 * exponent) && fabs(exponent) <= largest_squared_exponent && fabs(base) < 1e15 &&
                      (exponent >= 0.0 || fabs(base) > 1e-15);
    return branch(
        small, [&] { return small_power(base, exponent); }, [&] { return from_library<pow_row>(base, exponent); });
  };
  const sym log_base = log(base);  // Outside the branch, so that for data it is computed once.
  const auto unless_square = [&] {
    const sym log_result = exponent * log_base;
    return only_where(is_whole(2.0 * exponent) || !(fabs(log_result) < 40.0 || base == 0.0), carefully,
                      exp(log_result));
  };
  return only_where(exponent != 2.0, unless_square, square(base));
}

sym expm1_row::value(sym x) {
  const sym taylor = polynomial(x, {1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
                                    1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800});
  return select(fabs(x) < 0.35, x + x * x * taylor, exp(x) - 1.0);
}

}  // namespace stan_math_like::detail
