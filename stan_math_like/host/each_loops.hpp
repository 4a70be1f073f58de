// The loops of each.hpp. Include it only in a file that is built for one vector width.
#pragma once

#include "stan_math_like/host/each.hpp"
#include "stan_math_like/host/simd_math.hpp"

namespace stan_math_like::detail {

template <int Lanes, auto Function>
[[gnu::flatten]] void apply_to_each(double* values, std::size_t count) {
  for (std::size_t i = 0; i < count; i += Lanes)
    simd<Lanes>::store(values + i, Function(simd<Lanes>::load(values + i)));
}

template <int Lanes>
each_routine routine_for_each(op code) {
  if (code == op::exp) return apply_to_each<Lanes, simd<Lanes>::exp>;
  return code == op::log ? apply_to_each<Lanes, simd<Lanes>::log> : apply_to_each<Lanes, simd<Lanes>::log1p>;
}

}  // namespace stan_math_like::detail
