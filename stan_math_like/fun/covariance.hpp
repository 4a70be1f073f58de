// Covariance matrices of Gaussian processes. The stationary ones are lazy, so each entry and its partial derivatives
// are computed in the pass that uses them.
//
// Points are the columns of `x1` and `x2`; the result has a row for each of `x1` and a column for each of `x2`.
#pragma once

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail {

enum class stationary_kernel { exp_quad, exponential, matern32, matern52 };

/// One for all dimensions, or one for each.
struct length_scales {
  var shared;
  array each;

  bool is_shared() const { return !each; }
};

array stationary_covariance(stationary_kernel kernel, const array& x1, const array& x2, var sigma,
                            const length_scales& length_scale);
array periodic_covariance(const array& x1, const array& x2, var sigma, var length_scale, var period);
array dot_product_covariance(const array& x1, const array& x2, var sigma);

}  // namespace stan_math_like::detail
