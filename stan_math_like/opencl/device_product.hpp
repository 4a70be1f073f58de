// The dense matrix product on the device.
#pragma once

#include <cstddef>

#include "stan_math_like/expr/buffer.hpp"

namespace stan_math_like::detail {

/// The kernels have no edges: every side is padded with zeros to a multiple of this.
inline constexpr std::size_t product_tile = 64;

/// `c = a * transpose(b)`, all column-major, where `a` is `rows` by `depth` and `b` is `cols` by `depth`.
void multiply_on_device(const buffer& a, const buffer& b, const buffer& c, std::size_t rows, std::size_t cols,
                        std::size_t depth);

}  // namespace stan_math_like::detail
