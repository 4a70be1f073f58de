// The little of Stan Math that CmdStanR's conversions between R and Eigen use.
#pragma once

#include <Eigen/Core>
#include <tuple>
#include <type_traits>

#include "stanfuse_r.hpp"

namespace stan {

template <typename T>
using scalar_type_t = typename T::Scalar;
template <typename T>
using is_eigen_col_vector = std::bool_constant<T::ColsAtCompileTime == 1>;

namespace math {

using std::apply;

template <typename Matrix>
std::vector<double> to_array_1d(const Matrix& x) {
  return {x.data(), x.data() + x.size()};
}

}  // namespace math
}  // namespace stan
