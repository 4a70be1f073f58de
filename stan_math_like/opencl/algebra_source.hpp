// The OpenCL C of dense algebra.
#pragma once

#include <string>

namespace stan_math_like::detail {

/// Work-items in a group of the kernel `product`, in the GPU's shape.
inline constexpr std::size_t product_group_size = 128;
/// The columns that a group of the kernel `solve_blocks` takes.
inline constexpr std::size_t solved_columns = 8;
/// The elements that one work-item of a scan takes.
inline constexpr std::size_t scan_run = 64;

/// What the kernel `copy` writes. Its `number` is the factor of the diagonal for `lower`, and the tolerance for
/// `lower_if_symmetric`, which writes NaN for an element that differs from its mirror image. `averaged` is the mean of
/// the two.
enum class copy_rule { whole, lower, lower_if_symmetric, mirrored_lower, averaged };

/// The instruction with which an NVIDIA card multiplies small matrices of doubles, as PTX within the OpenCL C.
enum class tensor_cores { none, by_8_rows, by_16_rows };

std::string algebra_source(bool gpu_shape, tensor_cores cores);

/// The kernel `probe`, for one group of 32. Each work-item writes 1 if the instruction gave it the right sums.
std::string tensor_probe_source(tensor_cores cores);

}  // namespace stan_math_like::detail
