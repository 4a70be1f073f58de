// Reading and writing the adjoints of a `matrix_cl`, and starting a sweep from them.
#pragma once

#include <concepts>

#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like {
namespace detail {

/// A copy of the adjoints of `x`. If `x` was used as an expression, reading the copy throws std::logic_error.
array adjoint_array(const array& x);
/// Adds the values of `increments` to them.
void add_to_adjoint(const array& x, const array& increments);
/// Replaces them. Throws std::logic_error if `x` was used as an expression.
void set_adjoint(const array& x, const array& replacement);

template <typename T>
class adjoint_view : public matrix_cl<T> {
 public:
  explicit adjoint_view(const array& variables)
      : matrix_cl<T>(is_single<T> ? round_to_float(adjoint_array(variables)) : adjoint_array(variables)),
        variables_(variables) {}
  adjoint_view(const adjoint_view&) = default;

  void operator=(const adjoint_view& b) const { set_adjoint(variables_, b.graph()); }
  void operator=(const matrix_cl<double>& b) const { set_adjoint(variables_, b.graph()); }
  void operator+=(const matrix_cl<double>& b) const { add_to_adjoint(variables_, b.graph()); }
  void operator-=(const matrix_cl<double>& b) const { add_to_adjoint(variables_, map<negate_row>(b.graph())); }
  void setZero() const { *this = matrix_cl<double>(this->rows(), this->cols()); }

 private:
  array variables_;
};

template <typename T>
struct operand_traits<adjoint_view<T>> : operand_traits<matrix_cl<T>> {};

}  // namespace detail

template <typename T>
auto matrix_cl<T>::adj() const requires detail::is_variable<T> {
  return detail::adjoint_view<detail::value_type_of<T>>(graph_);
}

decltype(auto) adjoint_of(const operand auto& x) { return x.adj(); }

/// Sweeps from the adjoints as they are.
inline void grad() { var().grad(); }
/// `grad(x.vi_)` is `x.grad()`.
void grad(std::same_as<detail::tape_id> auto id) { var(0, id).grad(); }

}  // namespace stan_math_like
