// Eigen's matrices as operands and results, and `var` as their scalar. Only the umbrella header includes this one, so
// that generated code never parses Eigen.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <limits>
#include <stdexcept>

#include "stan_math_like/rev/adjoints.hpp"
#include "stan_math_like/rev/conversions.hpp"
#include "stan_math_like/support/text.hpp"

template <>
struct Eigen::NumTraits<stan_math_like::var> : Eigen::NumTraits<double> {
  using Real = stan_math_like::var;
  using NonInteger = stan_math_like::var;
  using Nested = stan_math_like::var;
  using Literal = stan_math_like::var;
  enum { RequireInitialization = 1, ReadCost = 2, AddCost = 10, MulCost = 10 };
};

template <>
struct Eigen::NumTraits<stan_math_like::float_var> : Eigen::NumTraits<float> {
  using Real = stan_math_like::float_var;
  using NonInteger = stan_math_like::float_var;
  using Nested = stan_math_like::float_var;
  using Literal = stan_math_like::float_var;
  enum { RequireInitialization = 1, ReadCost = 2, AddCost = 10, MulCost = 10 };
};

template <typename Operation>
struct Eigen::ScalarBinaryOpTraits<stan_math_like::var, double, Operation> {
  using ReturnType = stan_math_like::var;
};
template <typename Operation>
struct Eigen::ScalarBinaryOpTraits<double, stan_math_like::var, Operation> {
  using ReturnType = stan_math_like::var;
};

/// Eigen's blocked kernels pass a product's scale through the type of one factor, which would drop its gradient, so a
/// product of doubles and `var`s goes coefficient by coefficient.
template <typename Left, typename Right>
requires(std::same_as<typename Left::Scalar, stan_math_like::var> !=
         std::same_as<typename Right::Scalar, stan_math_like::var>) struct Eigen::internal::product_type<Left, Right> {
  enum {
    value = Left::RowsAtCompileTime == 1 && Right::ColsAtCompileTime == 1 ? InnerProduct : CoeffBasedProductMode,
    ret = value
  };
};

namespace stan_math_like {
namespace detail {

template <typename Derived>
void takes_eigen_dense(const Eigen::DenseBase<Derived>&);

template <typename T>
concept eigen_dense = matrix_element<typename T::Scalar> && requires(const T& x) {
  takes_eigen_dense(x);
};

template <eigen_dense T>
struct operand_traits<T> : operand_of<typename T::Scalar, operand_form::matrix> {
  static array lower(const T& x) {
    const auto& plain = x.eval();
    const Eigen::Index rows = plain.rows();
    if constexpr (is_variable<typename T::Scalar>) {
      return collect(rows, plain.cols(), [&](Eigen::Index i) { return plain(i % rows, i / rows); });
    } else {
      array result = array::uninitialized(rows, plain.cols());
      Eigen::Map<Eigen::MatrixXd>(result->storage.values(), rows, plain.cols()) =
          plain.matrix().template cast<double>();
      return result;
    }
  }
};

template <matrix_element T, int Rows, int Cols, int Options, int MostRows, int MostCols>
struct host_copy<Eigen::Matrix<T, Rows, Cols, Options, MostRows, MostCols>> {
  using element_type = T;

  static auto from(const array& stored) {
    const auto rows = static_cast<Eigen::Index>(stored.rows());
    const auto cols = static_cast<Eigen::Index>(stored.cols());
    if ((Rows != Eigen::Dynamic && Rows != rows) || (Cols != Eigen::Dynamic && Cols != cols)) {
      throw std::invalid_argument(
          concat("from_matrix_cl: the Eigen type cannot hold ", rows, " by ", cols, " elements"));
    }
    Eigen::Matrix<T, Rows, Cols, Options, MostRows, MostCols> result;
    result.resize(rows, cols);
    for (Eigen::Index c = 0; c < cols; ++c) {
      for (Eigen::Index r = 0; r < rows; ++r) result(r, c) = from_var<T>(element(stored, c * rows + r));
    }
    return result;
  }
};

template <std::floating_point T, int Rows, int Cols, int Options, int MostRows, int MostCols>
struct variable_for<Eigen::Matrix<T, Rows, Cols, Options, MostRows, MostCols>>
    : std::type_identity<Eigen::Matrix<var_value<T>, Rows, Cols, Options, MostRows, MostCols>> {};

/// A copy of the adjoints of an Eigen matrix. Assignments to the whole write through.
template <typename Values>
class eigen_adjoints : public Values {
 public:
  explicit eigen_adjoints(const matrix_cl<var>& variables)
      : Values(host_copy<Values>::from(adjoint_array(variables.graph()))), variables_(variables) {}
  eigen_adjoints(const eigen_adjoints&) = default;

  void operator=(const eigen_adjoints& b) const { variables_.adj() = to_matrix_cl(b); }
  void operator=(const array_operand auto& b) const { variables_.adj() = to_matrix_cl(b); }
  void operator+=(const array_operand auto& b) const { variables_.adj() += to_matrix_cl(b); }
  void operator-=(const array_operand auto& b) const { variables_.adj() -= to_matrix_cl(b); }

 private:
  matrix_cl<var> variables_;
};

/// The results are const, so that a write to a part of one, which would be lost, does not compile.
template <typename Matrix, typename Values>
struct eigen_variables : Eigen::MatrixBase<Matrix> {
  using Eigen::MatrixBase<Matrix>::operator=;

  const Values val() const {
    return this->unaryExpr([](var x) { return x.val(); });
  }
  const eigen_adjoints<Values> adj() const { return eigen_adjoints<Values>(to_matrix_cl(this->derived())); }
};

}  // namespace detail

/// Runs `x` and the pending checks, and copies it into an Eigen matrix. The first parameter keeps the `Target` of the
/// other overload from being tried as `T`, which clang 14 makes an error.
template <int = 0, detail::matrix_element T>
Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> from_matrix_cl(const matrix_cl<T>& x) {
  return from_matrix_cl<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>, T>(x);
}

}  // namespace stan_math_like

/// Gives a matrix of `var` its `val` and `adj`. Eigen's plugin macro would need this header to come before Eigen's own.
template <int Rows, int Cols, int Options, int MostRows, int MostCols>
struct Eigen::internal::dense_xpr_base<Eigen::Matrix<stan_math_like::var, Rows, Cols, Options, MostRows, MostCols>,
                                       Eigen::MatrixXpr> {
  template <typename T>
  using matrix = Matrix<T, Rows, Cols, Options, MostRows, MostCols>;
  using type = stan_math_like::detail::eigen_variables<matrix<stan_math_like::var>, matrix<double>>;
};
