// Applies a row of the table to any mix of operands: inside another row's text, to scalars at once, or to arrays
// lazily.
#pragma once

#include <concepts>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like {
namespace detail {

template <typename Row>
concept inlined_row = Row::inlined;

/// See fun/open_matrix.hpp.
template <typename T>
concept open_operand = operand_traits<T>::is_open;

template <typename Row>
var apply_inline(var x) {
  const double result = Row::value(x.val());
  return {result, record(x.id(), std::get<0>(Row::partials(x.val(), result)))};
}

template <typename Row>
var apply_inline(var a, var b) {
  const double result = Row::value(a.val(), b.val());
  const auto [by_a, by_b] = Row::partials(a.val(), b.val(), result);
  return {result, record(a.id(), by_a, b.id(), by_b)};
}

template <typename Row>
var apply_to_scalars(std::same_as<var> auto... x) {
  if constexpr (inlined_row<Row> && whole_valued_row<Row>) {
    if (!is_traced((x.id() | ...))) return constant(Row::value(x.val()...));
  } else if constexpr (inlined_row<Row>) {
    if (!is_traced((x.id() | ...))) return apply_inline<Row>(x...);
  }
  const var arguments[] = {x...};
  return apply_scalar(primitive_of<Row>, arguments);
}

/// The typed handle for `graph`, which was computed from operands of types `T`.
template <typename Element, typename... T>
auto typed(array graph) {
  if constexpr (is_single<Element>) graph = round_to_float(graph);
  using handle = std::conditional_t<has_form<operand_form::matrix, T...>, matrix_cl<Element>, lazy_scalar<Element>>;
  return handle(std::move(graph));
}

/// Gives an element-wise result the Stan type of its first operand that has one.
template <typename Result>
Result like_operands(Result result) {
  return result;
}
template <typename Result, typename First>
Result like_operands(Result result, const First& first, const auto&... rest) {
  if constexpr (array_operand<First> && graph_handle<First>) {
    if (first.size() == result.size()) return {first.type().promoted(), std::move(result.elements())};
  }
  return like_operands(std::move(result), rest...);
}

template <typename Row, typename Element, operand... T>
auto elementwise_as(const T&... x) {
  static_assert(sizeof...(T) == arity_of<Row>(std::index_sequence<0>{}), "wrong number of arguments for this row");
  if constexpr (has_form<operand_form::symbol, T...>) {
    const sym arguments[] = {sym(x)...};
    return call(primitive_of<Row>, arguments);
  } else if constexpr ((open_operand<T> || ...)) {
    return with_shared_extents([](const auto&... sized) { return elementwise_as<Row, Element>(sized...); }, x...);
  } else if constexpr (has_form<operand_form::matrix, T...> || has_form<operand_form::lazy_scalar, T...>) {
    const array operands[] = {lower(x)...};
    check_same_shape(Row::name, operands);
    return like_operands(typed<Element, T...>(map(primitive_of<Row>, operands)), x...);
  } else {
    return from_var<Element>(apply_to_scalars<Row>(to_var(x)...));
  }
}

}  // namespace detail

/// `Row` on each element. Scalars broadcast, and arrays must have one shape. expr/primitive.hpp says what a row holds.
template <typename Row, operand... T>
auto elementwise(const T&... x) {
  using element = std::conditional_t<detail::whole_valued_row<Row>, int, detail::real_element<T...>>;
  return detail::elementwise_as<Row, element>(x...);
}

auto exp(const operand auto& x) { return elementwise<detail::exp_row>(x); }
auto log(const operand auto& x) { return elementwise<detail::log_row>(x); }
auto sqrt(const operand auto& x) { return elementwise<detail::sqrt_row>(x); }
auto square(const operand auto& x) { return elementwise<detail::square_row>(x); }
auto fabs(const operand auto& x) { return elementwise<detail::fabs_row>(x); }
auto floor(const operand auto& x) { return elementwise<detail::floor_row>(x); }

}  // namespace stan_math_like
