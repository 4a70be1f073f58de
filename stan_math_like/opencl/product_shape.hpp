// The kernel for sixteen points at a time on a GPU with units for products of matrices of doubles.
//
// A work-group takes a block of 32 rows, and each of its four teams 8 of them. `X * beta` for the sixteen is a few
// products of 16 x 8 by 8 x 8, which leave each work-item two neighbouring rows of two points. It does their
// element-wise work as one vector, and that vector is, as it lies, the left factor of `X' * adj`. So the loop has no
// barrier.
#pragma once

#include "stan_math_like/opencl/algebra_source.hpp"
#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

/// The kernel's `points` counts squads of this many, and its distances are those between squads.
inline constexpr std::size_t points_in_a_squad = 16;

/// Whether the stage is mostly products, and their totals fit the registers.
bool suits_product_shape(const plan& whole, const stage& sweep);

/// Without tensor cores a team multiplies in local memory, which only serves to test the kernel.
kernel_text write_product_kernel(const plan& whole, const stage& sweep, tensor_cores cores);

}  // namespace stan_math_like::detail
