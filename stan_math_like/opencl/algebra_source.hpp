// The OpenCL C of dense algebra.
#pragma once

#include <string>

namespace stan_math_like::detail {

/// Work-items in a group of the kernel `product`, in the GPU's shape.
inline constexpr std::size_t product_group_size = 128;
/// The elements that one work-item of a scan takes.
inline constexpr std::size_t scan_run = 64;

/// What the kernel `copy` writes. Its `number` is the factor of the diagonal for `lower`, and the tolerance for
/// `lower_if_symmetric`, which writes NaN for an element that differs from its mirror image.
enum class copy_rule { whole, lower, lower_if_symmetric, mirrored_lower };

std::string algebra_source(bool gpu_shape);

}  // namespace stan_math_like::detail
