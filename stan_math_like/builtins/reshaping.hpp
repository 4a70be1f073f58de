// Stan's functions that measure, cut, join or convert containers without computing new elements.
#pragma once

#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

inline int size(arg x) {
  if (x.is_scalar()) return 1;
  return x.container().type().is_array() ? x.container().dim(0) : static_cast<int>(x.size());
}
inline int num_elements(arg x) { return static_cast<int>(x.size()); }
inline int rows(const tensor& x) { return x.rows(); }
inline int cols(const tensor& x) { return x.cols(); }
tensor dims(arg x);

tensor head(const tensor& x, int n);
tensor tail(const tensor& x, int n);
tensor segment(const tensor& x, int first, int n);
tensor reverse(const tensor& x);
tensor col(const tensor& x, int j);
tensor row(const tensor& x, int i);
tensor block(const tensor& x, int i, int j, int rows, int cols);
tensor sub_col(const tensor& x, int i, int j, int n);
tensor sub_row(const tensor& x, int i, int j, int n);
tensor diagonal(const tensor& x);

tensor append_array(const tensor& a, const tensor& b);
tensor append_col(arg a, arg b);
tensor append_row(arg a, arg b);

tensor to_vector(const tensor& x);
tensor to_row_vector(const tensor& x);
tensor to_matrix(const tensor& x);
tensor to_matrix(const tensor& x, int rows, int cols, int column_major = 1);
tensor to_array_1d(const tensor& x);
tensor to_array_2d(const tensor& x);

}  // namespace stan_math_like::detail::lang
