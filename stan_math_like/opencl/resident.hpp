// Arrays whose values are on the device alone, between the steps that make and use them.
#pragma once

#include "stan_math_like/expr/buffer.hpp"

namespace stan_math_like::detail {

/// A smaller array costs less to read back with its stage than to fetch later.
inline constexpr std::size_t least_resident_size = 4096;

/// Gives the array memory on the device, not initialised, in place of its values. Memory is reused, since a driver
/// takes longer to allocate a large buffer than to fill it.
void reside_on_device(const buffer& array);
/// The same, with zeros.
void reside_as_zeros(const buffer& array);

/// Throws `device_error`.
void fetch_resident(const buffer& array);

/// Call this before the host reads an array that a device may have written.
inline void bring_home(const buffer& array) {
  if (array.is_resident) fetch_resident(array);
}

}  // namespace stan_math_like::detail
