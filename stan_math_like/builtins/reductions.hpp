// Stan's functions that summarise or order the elements of a container.
#pragma once

#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

summands sum(const tensor& x);
real prod(const tensor& x);
real mean(const tensor& x);
real variance(const tensor& x);
real sd(const tensor& x);
real log_sum_exp(const tensor& x);
/// Of mixing weights, and one log density for each; or an array of such vectors, whose results are added.
real log_mix(const tensor& weights, const tensor& log_densities);

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
real min(const tensor& x);
real max(const tensor& x);

summands dot_product(const tensor& a, const tensor& b);
summands dot_self(const tensor& x);
real norm1(const tensor& x);
real norm2(const tensor& x);
real squared_distance(arg a, arg b);
real distance(const tensor& a, const tensor& b);
tensor columns_dot_product(const tensor& a, const tensor& b);
tensor rows_dot_product(const tensor& a, const tensor& b);
tensor columns_dot_self(const tensor& x);
tensor rows_dot_self(const tensor& x);

tensor softmax(const tensor& x);
tensor log_softmax(const tensor& x);
tensor cumulative_sum(const tensor& x);

tensor sort_asc(const tensor& x);
tensor sort_desc(const tensor& x);
tensor sort_indices_asc(const tensor& x);
tensor sort_indices_desc(const tensor& x);
int rank(const tensor& x, int index);
real quantile(const tensor& x, real p);
tensor quantile(const tensor& x, const tensor& p);

}  // namespace stan_math_like::detail::lang
