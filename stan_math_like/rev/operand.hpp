// The types that the library's functions take, and the type that each mix of them gives.
#pragma once

#include <concepts>
#include <type_traits>

#include "stan_math_like/expr/sym.hpp"
#include "stan_math_like/rev/float_var.hpp"
#include "stan_math_like/rev/operations.hpp"

namespace stan_math_like {

template <typename T>
class matrix_cl;
template <typename T>
class lazy_scalar;

namespace detail {

enum class operand_form { scalar, lazy_scalar, matrix, symbol };

/// A specialisation gives `element`, `form` and, unless it is a scalar or a symbol, `static array lower(const T&)`.
template <typename T>
struct operand_traits;

template <typename Element, operand_form Form>
struct operand_of {
  using element = std::conditional_t<std::integral<Element>, int, Element>;
  static constexpr operand_form form = Form;
};

template <std::integral T>
struct operand_traits<T> : operand_of<int, operand_form::scalar> {};
template <std::floating_point T>
struct operand_traits<T> : operand_of<T, operand_form::scalar> {};
template <std::derived_from<var> T>
struct operand_traits<T> : operand_of<var, operand_form::scalar> {};
template <>
struct operand_traits<float_var> : operand_of<float_var, operand_form::scalar> {};
template <>
struct operand_traits<sym> : operand_of<double, operand_form::symbol> {};
template <typename T>
struct operand_traits<lazy_scalar<T>> : operand_of<T, operand_form::lazy_scalar> {
  static const array& lower(const lazy_scalar<T>& x) { return x.graph(); }
};
template <typename T>
struct operand_traits<matrix_cl<T>> : operand_of<T, operand_form::matrix> {
  static array lower(const matrix_cl<T>& x) { return x.graph(); }
};

}  // namespace detail

/// A number, a `var`, a `matrix_cl`, a `lazy_scalar`, an Eigen matrix or std::vector of numbers or `var`, or a `sym`.
template <typename T>
concept operand = requires {
  detail::operand_traits<T>::form;
};

namespace detail {

template <typename T>
using element_of = typename operand_traits<T>::element;

template <operand_form Form, typename... T>
inline constexpr bool has_form = ((operand_traits<T>::form == Form) || ...);

template <typename Element, typename... T>
inline constexpr bool has_element = (std::same_as<element_of<T>, Element> || ...);

template <typename Element>
inline constexpr bool is_variable = std::same_as<Element, var> || std::same_as<Element, float_var>;

template <typename Element>
inline constexpr bool is_single = std::same_as<Element, float> || std::same_as<Element, float_var>;

/// The type of an element's value, and of its adjoint.
template <typename Element>
using value_type_of =
    std::conditional_t<is_variable<Element>, std::conditional_t<is_single<Element>, float, double>, Element>;

template <typename... T>
using promoted_number =
    std::conditional_t<has_element<var, T...> || has_element<double, T...> || has_element<long double, T...>, double,
                       std::conditional_t<(is_single<element_of<T>> || ...), float, int>>;

/// C++'s promotion; a variable, if any of them is one.
template <typename... T>
using promoted_element =
    std::conditional_t<(is_variable<element_of<T>> || ...),
                       std::conditional_t<std::same_as<promoted_number<T...>, float>, float_var, var>,
                       promoted_number<T...>>;

/// The same for a function of reals, which makes a double of integers.
template <typename... T>
using real_element = std::conditional_t<std::same_as<promoted_element<T...>, int>, double, promoted_element<T...>>;

template <operand T>
array lower(const T& x) {
  if constexpr (has_form<operand_form::scalar, T>) {
    return to_array(to_var(x));
  } else {
    return operand_traits<T>::lower(x);
  }
}

/// Bit i is set if argument i has variables for elements: the terms that `propto` keeps.
template <typename... T>
constexpr kept_terms variable_arguments() {
  kept_terms bits = 0;
  int position = 0;
  ((bits |= static_cast<kept_terms>(is_variable<element_of<T>>) << position++), ...);
  return bits;
}

}  // namespace detail
}  // namespace stan_math_like
