// A first guess, and then Newton's steps on w + log(w / x), which overflows nowhere.
#include "stan_math_like/fun/lambert.hpp"

#include <numbers>

namespace stan_math_like::detail {
namespace {

/// `side` is 1 for the upper branch and -1 for the lower. `far_guess` serves away from the branch point.
sym solve_lambert(sym x, double side, sym far_guess) {
  constexpr double rounding_of_branch_point = -1.2428753672788363e-17;
  const sym distance = greater_of(0.0, (x - lambert_branch_point) + rounding_of_branch_point);
  const sym p = side * sqrt(2 * std::numbers::e * distance);
  const sym series =
      polynomial(p, {-1, 1, -1.0 / 3, 11.0 / 72, -43.0 / 540, 769.0 / 17280, -221.0 / 8505, 680863.0 / 43545600});

  sym w = select(fabs(p) < 0.8, series, far_guess);
  for (int step = 0; step < 4; ++step) w = w / (1.0 + w) * (1.0 + (side > 0 ? log(x / w) : log(-x) - log(-w)));
  return select(fabs(p) < 0.02, series, w);
}

}  // namespace

sym lambert_w0_row::value(sym x) {
  const sym size = log1p(x);
  return select(x == 0.0 || x == constants::infinity, x,
                solve_lambert(x, 1, size * (1.0 - log1p(size) / (2.0 + size))));
}

sym lambert_wm1_row::value(sym x) {
  const sym once = log(-x);
  const sym twice = log(-once);
  return select(x == 0.0, -constants::infinity, solve_lambert(x, -1, once - twice + twice / once));
}

}  // namespace stan_math_like::detail
