// A file gives a complex variable with one more dimension, of size 2: the real and the imaginary part.
#pragma once

#include "stan_math_like/data/data.hpp"

namespace stan_math_like::detail {

/// If `name` is "z.real", replaces `z` by the variables "z.real" and "z.imag", which have the dimensions `dims`.
/// Throws as `data_source::take` does.
void split_if_complex(data_source& data, std::string_view name, std::span<const std::size_t> dims);

}  // namespace stan_math_like::detail
