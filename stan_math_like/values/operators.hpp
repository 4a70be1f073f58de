// C++'s operators on Stan's containers, for generated code.
//
// Each is a better match than the public one, from which it differs as Stan does: short operands are computed at once,
// and errors give Stan's types.
#pragma once

#include <concepts>

#include "stan_math_like/values/calls.hpp"

namespace stan_math_like::detail::lang {

template <typename T>
concept scalar_value = std::is_arithmetic_v<T> || std::derived_from<T, var>;

inline tensor operator+(const tensor& a, const tensor& b) { return lang::add(a, b); }
tensor operator+(const tensor& a, const scalar_value auto& b) { return lang::add(a, b); }
tensor operator+(const scalar_value auto& a, const tensor& b) { return lang::add(a, b); }
inline tensor operator-(const tensor& a, const tensor& b) { return lang::subtract(a, b); }
tensor operator-(const tensor& a, const scalar_value auto& b) { return lang::subtract(a, b); }
tensor operator-(const scalar_value auto& a, const tensor& b) { return lang::subtract(a, b); }
inline tensor operator*(const tensor& a, const tensor& b) { return lang::multiply(a, b); }
tensor operator*(const tensor& a, const scalar_value auto& b) { return lang::multiply(a, b); }
tensor operator*(const scalar_value auto& a, const tensor& b) { return lang::multiply(a, b); }
tensor operator/(const tensor& a, const scalar_value auto& b) { return lang::divide(a, b); }
inline tensor operator-(const tensor& x) { return lang::minus(x); }

}  // namespace stan_math_like::detail::lang
