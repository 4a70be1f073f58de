// Stan's constants, and its functions that make a container from sizes and a few values.
#pragma once

#include <limits>
#include <numbers>

#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

inline real e() { return std::numbers::e; }
inline real pi() { return std::numbers::pi; }
inline real sqrt2() { return std::numbers::sqrt2; }
inline real log2() { return std::numbers::ln2; }
inline real log10() { return std::numbers::ln10; }
inline real machine_precision() { return std::numeric_limits<double>::epsilon(); }
inline real not_a_number() { return unset_real; }
inline real positive_infinity() { return std::numeric_limits<double>::infinity(); }
inline real negative_infinity() { return -std::numeric_limits<double>::infinity(); }

tensor rep_array(arg x, int n);
tensor rep_array(arg x, int n1, int n2);
tensor rep_array(arg x, int n1, int n2, int n3);
tensor rep_vector(real x, int n);
tensor rep_row_vector(real x, int n);
tensor rep_matrix(real x, int rows, int cols);
tensor rep_matrix(const tensor& x, int n);

tensor zeros_array(int n);
tensor zeros_int_array(int n);
tensor zeros_vector(int n);
tensor zeros_row_vector(int n);
tensor ones_array(int n);
tensor ones_int_array(int n);
tensor ones_vector(int n);
tensor ones_row_vector(int n);
tensor uniform_simplex(int n);

tensor one_hot_array(int n, int hot);
tensor one_hot_int_array(int n, int hot);
tensor one_hot_vector(int n, int hot);
tensor one_hot_row_vector(int n, int hot);

tensor linspaced_array(int n, real low, real high);
tensor linspaced_int_array(int n, int low, int high);
tensor linspaced_vector(int n, real low, real high);
tensor linspaced_row_vector(int n, real low, real high);

tensor identity_matrix(int n);
tensor diag_matrix(const tensor& diagonal);
tensor add_diag(const tensor& x, arg diagonal);
tensor diag_pre_multiply(const tensor& diagonal, const tensor& x);
tensor diag_post_multiply(const tensor& x, const tensor& diagonal);
tensor quad_form_diag(const tensor& x, const tensor& diagonal);

}  // namespace stan_math_like::detail::lang
