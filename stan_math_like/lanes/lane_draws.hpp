// `_rng` in a lifted loop, and on long containers. Each call takes a key from the chain's sequential stream, and its
// elements come from the counter-based stream of that key.
//
// Those are other numbers than scalar calls would give, so whether a call is fused may follow the program and its sizes
// alone: never the device, nor what the thread has run before, nor the numbers drawn. Transformed data, which a
// checkpoint must find unchanged, always draws in sequence.
#pragma once

#include <optional>
#include <span>

#include "stan_math_like/builtins/densities.hpp"
#include "stan_math_like/lanes/lanes.hpp"
#include "stan_math_like/program/program.hpp"

namespace stan_math_like::detail::lang::lanes {

/// `row` is that of a `draw_row`. A container among the parameters gives a container of draws.
lane draw(context& c, const primitive& row, std::span<const lane> parameters);
inline lane draw(context& c, const primitive& row, std::initializer_list<lane> parameters) {
  return draw(c, row, std::span(parameters));
}

lane categorical_rng(context& c, const lane& theta);
lane categorical_logit_rng(context& c, const lane& beta);
lane ordered_logistic_rng(context& c, const lane& eta, const lane& cuts);
lane ordered_probit_rng(context& c, const lane& eta, const lane& cuts);

/// Outside a lifted loop: a draw for each element in one pass, or nothing if they are to be drawn in sequence.
std::optional<tensor> draw_together(context& c, const primitive& row, std::span<const arg> parameters);

/// `random` for containers, by whichever of the two ways applies.
template <typename Family>
tensor draw_all(context& c, const auto&... x) {
  const arg parameters[] = {x...};
  std::optional<tensor> together = draw_together(c, primitive_of<draw_row<Family>>, parameters);
  return together ? std::move(*together) : random<Family>(*c.random, x...);
}

}  // namespace stan_math_like::detail::lang::lanes
