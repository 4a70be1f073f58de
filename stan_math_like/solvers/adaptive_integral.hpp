// The integrals of several functions over one range, from samples at the same points.
#pragma once

#include <cstddef>

#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail::lang {

/// Writes each function's value at `x`. `distance` is the nearer end less `x`, or NaN if that part of the range is
/// infinite; 0 counts as an end.
using integrands = function_ref<void(double x, double distance, double* values)>;

/// Each of the `count` results is within `tolerance` of the integral of its function's size. Throws std::domain_error
/// if that cannot be reached, or if the first function underflows wherever it is tried.
pooled_vector<double> adaptive_integrals(integrands f, std::size_t count, double from, double to, double tolerance);

}  // namespace stan_math_like::detail::lang
