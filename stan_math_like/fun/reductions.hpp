// Reductions of a whole array, which give a lazy scalar; of each row, which give a column; and of each column.
#pragma once

#include "stan_math_like/fun/array_functions.hpp"
#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/fun/views.hpp"

namespace stan_math_like {
namespace detail {

inline array sum_along(axis along, const array& x) { return reduce(reduction::sum, along, x); }
inline array product_along(axis along, const array& x) { return reduce(reduction::product, along, x); }
inline array maximum(axis along, const array& x) { return reduce(reduction::max, along, x); }

using array_function = array (*)(axis, const array&);

/// Sums are accumulated in double whatever the elements are. `Real` says that integers give a double.
template <axis Along, bool Real = false, typename T>
auto typed_reduction(array_function function, const T& x) {
  using element = std::conditional_t<Real, real_element<T>, element_of<T>>;
  return typed<element, std::conditional_t<Along == axis::all, double, T>>(function(Along, lower(x)));
}

template <typename T>
auto normalised(array_function function, axis along, const T& x) {
  return typed<real_element<T>, T>(function(along, lower(x)));
}

}  // namespace detail

auto sum(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::all>(detail::sum_along, x);
}
auto prod(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::all>(detail::product_along, x);
}
auto min(const detail::array_operand auto& x) { return detail::typed_reduction<detail::axis::all>(detail::minimum, x); }
auto max(const detail::array_operand auto& x) { return detail::typed_reduction<detail::axis::all>(detail::maximum, x); }
auto mean(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::all, true>(detail::mean, x);
}
auto variance(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::all, true>(detail::variance, x);
}
auto log_sum_exp(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::all, true>(detail::log_sum_exp, x);
}
auto softmax(const detail::array_operand auto& x) { return detail::normalised(detail::softmax, detail::axis::all, x); }
auto log_softmax(const detail::array_operand auto& x) {
  return detail::normalised(detail::log_softmax, detail::axis::all, x);
}

auto rowwise_sum(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::rowwise>(detail::sum_along, x);
}
auto rowwise_prod(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::rowwise>(detail::product_along, x);
}
auto rowwise_min(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::rowwise>(detail::minimum, x);
}
auto rowwise_max(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::rowwise>(detail::maximum, x);
}
auto rowwise_mean(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::rowwise, true>(detail::mean, x);
}
auto rowwise_variance(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::rowwise, true>(detail::variance, x);
}
auto rowwise_log_sum_exp(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::rowwise, true>(detail::log_sum_exp, x);
}
auto rowwise_softmax(const detail::array_operand auto& x) {
  return detail::normalised(detail::softmax, detail::axis::rowwise, x);
}
auto rowwise_log_softmax(const detail::array_operand auto& x) {
  return detail::normalised(detail::log_softmax, detail::axis::rowwise, x);
}

auto colwise_sum(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::colwise>(detail::sum_along, x);
}
auto colwise_prod(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::colwise>(detail::product_along, x);
}
auto colwise_min(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::colwise>(detail::minimum, x);
}
auto colwise_max(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::colwise>(detail::maximum, x);
}
auto colwise_mean(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::colwise, true>(detail::mean, x);
}
auto colwise_variance(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::colwise, true>(detail::variance, x);
}
auto colwise_log_sum_exp(const detail::array_operand auto& x) {
  return detail::typed_reduction<detail::axis::colwise, true>(detail::log_sum_exp, x);
}
auto colwise_softmax(const detail::array_operand auto& x) {
  return detail::normalised(detail::softmax, detail::axis::colwise, x);
}
auto colwise_log_softmax(const detail::array_operand auto& x) {
  return detail::normalised(detail::log_softmax, detail::axis::colwise, x);
}

auto sd(const detail::array_operand auto& x) { return sqrt(variance(x)); }
auto dot_self(const detail::array_operand auto& x) { return sum(square(x)); }

/// The two need only agree in size.
template <detail::array_operand A, detail::array_operand B>
auto dot_product(const A& a, const B& b) {
  return detail::typed<detail::promoted_element<A, B>, double>(
      detail::sum_all(detail::map<detail::multiply_row>(detail::lower(a), detail::lower(b))));
}

template <detail::array_operand T>
auto cumulative_sum(const T& x) {
  return detail::typed<detail::element_of<T>, T>(detail::cumulative_sum(detail::lower(x)));
}

auto rows_dot_product(const detail::array_operand auto& a, const detail::array_operand auto& b) {
  return rowwise_sum(elt_multiply(a, b));
}
auto columns_dot_product(const detail::array_operand auto& a, const detail::array_operand auto& b) {
  return colwise_sum(elt_multiply(a, b));
}
auto rows_dot_self(const detail::array_operand auto& x) { return rows_dot_product(x, x); }
auto columns_dot_self(const detail::array_operand auto& x) { return columns_dot_product(x, x); }
auto squared_distance(const detail::array_operand auto& a, const detail::array_operand auto& b) {
  return dot_self(to_vector(a) - to_vector(b));
}
auto distance(const detail::array_operand auto& a, const detail::array_operand auto& b) {
  return sqrt(squared_distance(a, b));
}
auto trace(const detail::array_operand auto& x) { return sum(diagonal(x)); }

// Stan Math leaves these partial, one element for each work-group. Here they are complete, and 1 by 1.
auto sum_2d(const detail::array_operand auto& x) { return rep_matrix(sum(x), 1, 1); }
auto prod_2d(const detail::array_operand auto& x) { return rep_matrix(prod(x), 1, 1); }
auto min_2d(const detail::array_operand auto& x) { return rep_matrix(min(x), 1, 1); }
auto max_2d(const detail::array_operand auto& x) { return rep_matrix(max(x), 1, 1); }

/// Each column of `log_densities` is one observation, with an element for each weight; so is a single row.
template <detail::array_operand Weights, detail::array_operand Densities>
auto log_mix(const Weights& weights, const Densities& log_densities) {
  const detail::array both[] = {detail::lower(weights), detail::lower(log_densities)};
  detail::read_back(both);
  const bool is_one = both[1].rows() == 1 && both[1].size() == both[0].size();
  const var total = detail::log_mixture(both[0], both[1], is_one ? both[1].cols() : both[1].rows());
  return detail::from_var<detail::real_element<Weights, Densities>>(total);
}

template <detail::array_operand T>
auto sort_asc(const T& x) {
  return detail::promoted_matrix<T>(detail::sorted("sort_asc", to_matrix_cl(x).eval().graph(), 1));
}
template <detail::array_operand T>
auto sort_desc(const T& x) {
  return detail::promoted_matrix<T>(detail::sorted("sort_desc", to_matrix_cl(x).eval().graph(), -1));
}

/// How many elements are less than the one at `index`.
int rank(const detail::array_operand auto& x, int index) {
  return sum(to_matrix_cl(x) < broadcast<true, true>(segment(x, index, 1)));
}

}  // namespace stan_math_like
