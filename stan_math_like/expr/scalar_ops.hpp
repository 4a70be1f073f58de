// What each element-wise operation gives for one element. The vector loops and the kernels must agree with this.
#pragma once

#include <cmath>

#include "stan_math_like/expr/op.hpp"

namespace stan_math_like::detail {

double philox_uniform(double seed, double stream, double counter);

/// `code` is at most `op::library`, which alone uses `function`.
[[gnu::always_inline]] inline double compute(op code, double a, double b, double c, const library_function* function) {
  switch (code) {
    case op::add: return a + b;
    case op::subtract: return a - b;
    case op::multiply: return a * b;
    case op::divide: return a / b;
    case op::negate: return -a;
    case op::multiply_add: return a * b + c;
    case op::fabs: return std::fabs(a);
    case op::floor: return std::floor(a);
    case op::sqrt: return std::sqrt(a);
    case op::exp: return std::exp(a);
    case op::log: return std::log(a);
    case op::log1p: return std::log1p(a);
    case op::minimum: return a < b ? a : b;
    case op::maximum: return a > b ? a : b;
    case op::less: return a < b;
    case op::less_equal: return a <= b;
    case op::equal: return a == b;
    case op::not_equal: return a != b;
    case op::both: return a != 0 && b != 0;
    case op::either: return a != 0 || b != 0;
    case op::select: return a != 0 ? b : c;
    case op::random: return philox_uniform(a, b, c);
    case op::library: return function->unary != nullptr ? function->unary(a) : function->binary(a, b);
    default: __builtin_unreachable();
  }
}

}  // namespace stan_math_like::detail
