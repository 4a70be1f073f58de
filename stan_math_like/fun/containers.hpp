// What a formula that is written once asks of a container, for arrays and for short lists of variables.
//
// `apply<Row>` takes containers and what they reduce to, `greatest` and `sum` reduce a container, and `spread` undoes
// that. lanes/lane_functions.cpp has the same for lanes.
#pragma once

#include <limits>
#include <numeric>

#include "stan_math_like/fun/array_functions.hpp"
#include "stan_math_like/fun/shifted_exponentials.hpp"
#include "stan_math_like/rev/elementwise.hpp"

namespace stan_math_like::detail {

struct along_axis {
  template <typename Row>
  static array apply(const auto&... x) {
    return map<Row>(x...);
  }
  array greatest(const array& x) const { return reduce(reduction::max, along, x); }
  array sum(const array& x) const { return reduce(reduction::sum, along, x); }
  array spread(const array& reduced, const array& like) const { return detail::spread(along, reduced, like); }

  axis along;
};

using short_list = pooled_vector<var>;

short_list list_of(std::size_t size, const auto& elements) {
  short_list list(size);
  for (std::size_t i = 0; i < size; ++i) list[i] = elements[i];
  return list;
}

struct over_list {
  template <typename Row>
  static var apply(std::same_as<var> auto... x) {
    if constexpr (std::same_as<Row, add_row>) return (x + ...);
    if constexpr (std::same_as<Row, subtract_row>) return (... - x);
    if constexpr (std::same_as<Row, multiply_row>) return (x * ...);
    if constexpr (std::same_as<Row, divide_row>) return (... / x);
    return apply_to_scalars<Row>(x...);
  }
  template <typename Row>
  static short_list apply(short_list x, auto... rest) {
    for (var& each : x) each = apply<Row>(each, rest...);
    return x;
  }
  static var greatest(const short_list& x) {
    if (x.empty()) return constant(-std::numeric_limits<double>::infinity());
    return std::accumulate(x.begin() + 1, x.end(), x[0],
                           [](var a, var b) { return apply<greater_exponent_row>(a, b); });
  }
  static var sum(const short_list& x) { return x.empty() ? var() : std::accumulate(x.begin() + 1, x.end(), x[0]); }
  static var spread(var reduced, const short_list& /*like*/) { return reduced; }
};

struct vector_length_row {
  static constexpr std::string_view name = "unit_vector_constrain";
  static constexpr std::tuple arguments{argument{"norm", rules::positive_finite}};
  static sym value(sym squares) { return sqrt(squares); }
};

/// `x` over its length, and the term that gives that length a distribution.
template <typename On>
auto direction_of(On on, const auto& x) {
  const auto squares = on.sum(On::template apply<square_row>(x));
  return std::pair{On::template apply<divide_row>(x, On::template apply<vector_length_row>(squares)),
                   On::template apply<multiply_row>(squares, constant(-0.5))};
}

}  // namespace stan_math_like::detail
