// Arithmetic, comparison and logic on arrays. `*` of two arrays is the matrix product, as in Stan Math.
#pragma once

#include <concepts>
#include <type_traits>

#include "stan_math_like/fun/elementary.hpp"
#include "stan_math_like/linalg/product.hpp"
#include "stan_math_like/rev/adjoints.hpp"
#include "stan_math_like/rev/conversions.hpp"
#include "stan_math_like/rev/elementwise.hpp"

namespace stan_math_like {
namespace detail {

/// The operators must leave alone the mixes that have their own: those of `var`, of `sym`, and of Eigen.
template <typename A, typename B>
concept lazy_operands = (graph_handle<A> || graph_handle<B>)&&operand<A>&& operand<B>;

template <typename Row, typename... T>
auto arithmetic(const T&... x) {
  return elementwise_as<Row, promoted_element<T...>>(x...);
}

/// Towards zero, as C++ converts.
struct to_whole_row {
  static constexpr std::string_view name = "to_int";
  static constexpr bool whole_valued = true;
  static sym value(sym x) { return select(x < 0.0, -floor(-x), floor(x)); }
};

}  // namespace detail

auto add(const operand auto& a, const operand auto& b) { return detail::arithmetic<detail::add_row>(a, b); }
auto subtract(const operand auto& a, const operand auto& b) { return detail::arithmetic<detail::subtract_row>(a, b); }
auto minus(const operand auto& x) { return detail::arithmetic<detail::negate_row>(x); }
auto elt_multiply(const operand auto& a, const operand auto& b) {
  return detail::arithmetic<detail::multiply_row>(a, b);
}
/// Of integers too, the quotient is real.
auto elt_divide(const operand auto& a, const operand auto& b) { return elementwise<detail::divide_row>(a, b); }

template <operand A, operand B>
auto multiply(const A& a, const B& b) {
  if constexpr (detail::array_operand<A> && detail::array_operand<B>) {
    return detail::typed<detail::promoted_element<A, B>, A, B>(
        detail::matrix_product(detail::lower(a), detail::lower(b)));
  } else {
    return elt_multiply(a, b);
  }
}

template <operand A, operand B>
auto divide(const A& a, const B& b) {
  static_assert(!detail::array_operand<A> || !detail::array_operand<B>,
                "to divide arrays element by element, use elt_divide");
  return elt_divide(a, b);
}

/// Nothing of the side not chosen, not even a NaN, reaches the value or the gradient.
template <operand Condition, operand A, operand B>
requires(!detail::has_form<detail::operand_form::symbol, Condition, A, B>) auto select(const Condition& condition,
                                                                                       const A& a, const B& b) {
  return detail::elementwise_as<detail::select_row, detail::promoted_element<A, B>>(condition, a, b);
}

/// The elements as another type of number, with no gradient.
template <typename Element, detail::array_operand T>
requires std::is_arithmetic_v<Element>
auto cast(const T& x) {
  if constexpr (std::same_as<Element, bool>) {
    return detail::elementwise_as<detail::not_equal_row, bool>(x, 0);
  } else {
    using row = std::conditional_t<std::integral<Element>, detail::to_whole_row, detail::value_of_row>;
    return detail::elementwise_as<row, Element>(x);
  }
}

template <detail::array_operand T>
auto value_of(const T& x) {
  return cast<detail::value_type_of<detail::element_of<T>>>(x);
}

template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator+(const A& a, const B& b) { return add(a, b); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator-(const A& a, const B& b) { return subtract(a, b); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator*(const A& a, const B& b) { return multiply(a, b); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator/(const A& a, const B& b) { return divide(a, b); }
template <typename A, typename B>
requires detail::lazy_operands<A, B> && std::same_as < detail::promoted_element<A, B>,
int > auto operator%(const A& a, const B& b) { return detail::arithmetic<detail::fmod_row>(a, b); }
auto operator-(const detail::graph_handle auto& x) { return minus(x); }
auto operator+(const detail::graph_handle auto& x) { return x; }

template <typename T>
lazy_scalar<T>& operator+=(lazy_scalar<T>& a, const operand auto& b) {
  return a = a + b;
}
template <typename T>
lazy_scalar<T>& operator-=(lazy_scalar<T>& a, const operand auto& b) {
  return a = a - b;
}
template <typename T>
lazy_scalar<T>& operator*=(lazy_scalar<T>& a, const operand auto& b) {
  return a = a * b;
}
template <typename T>
lazy_scalar<T>& operator/=(lazy_scalar<T>& a, const operand auto& b) {
  return a = a / b;
}

// These give 0 or 1 in each element.
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator<(const A& a, const B& b) { return elementwise<detail::less_row>(a, b); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator<=(const A& a, const B& b) { return elementwise<detail::less_equal_row>(a, b); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator>(const A& a, const B& b) { return elementwise<detail::less_row>(b, a); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator>=(const A& a, const B& b) { return elementwise<detail::less_equal_row>(b, a); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator==(const A& a, const B& b) { return elementwise<detail::equal_row>(a, b); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator!=(const A& a, const B& b) { return elementwise<detail::not_equal_row>(a, b); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator&&(const A& a, const B& b) { return elementwise<detail::logical_and_row>(a, b); }
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto operator||(const A& a, const B& b) { return elementwise<detail::logical_or_row>(a, b); }
auto operator!(const detail::graph_handle auto& x) { return x == 0; }

// OpenCL's names. Plain numbers are left to the C library.
auto isnan(const detail::graph_handle auto& x) { return is_nan(x); }
auto isinf(const detail::graph_handle auto& x) { return is_inf(x); }
auto isfinite(const detail::graph_handle auto& x) { return fabs(x) < detail::constants::infinity; }
auto rsqrt(const detail::graph_handle auto& x) { return inv_sqrt(x); }
/// Only the reciprocal tells -0 from 0.
template <typename A, typename B>
requires detail::lazy_operands<A, B>
auto copysign(const A& a, const B& b) { return select(b < 0 || inv(b) < 0, -fabs(a), fabs(a)); }

/// Of NaN it is 1, as in Stan Math.
auto sign(const operand auto& x) { return select(x == 0, 0, select(x < 0, -1, 1)); }

}  // namespace stan_math_like
