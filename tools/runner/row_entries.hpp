// Makes the entries of `row_table`.
#pragma once

#include "stan_math_like/fun/complex.hpp"
#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "tools/runner/library.hpp"

namespace stan_math_like::detail::runner {

template <typename Row>
constexpr row_entry entry_for_row(std::string_view name) {
  row_entry entry{name, &primitive_of<Row>};
  if constexpr (inlined_row<Row> && primitive_of<Row>.arity == 1) {
    entry.unary = [](var x) { return apply_to_scalars<Row>(x); };
  } else if constexpr (inlined_row<Row>) {
    entry.binary = [](var a, var b) { return apply_to_scalars<Row>(a, b); };
  }
  return entry;
}

template <typename Family>
constexpr row_entry entry_for_rng(std::string_view name) {
  row_entry entry{.name = name, .draw = &detail::draw<Family>, .family = Family::name};
  if constexpr (draws_by_counter<Family>) entry.row = &primitive_of<draw_row<Family>>;
  return entry;
}

}  // namespace stan_math_like::detail::runner
