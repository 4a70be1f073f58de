// Small steps that the compiler writes around calls.
#pragma once

#include <optional>
#include <span>

#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/values/calls.hpp"

namespace stan_math_like::detail::lang {

/// `current_location = N` names the statement that runs next.
inline constexpr struct location_setter {
  void operator=(int location) const { this_thread.location = location; }
} current_location;

/// The result of a user's function, after which errors belong to the caller's line again.
template <typename T>
T back_at(int location, T result) {
  this_thread.location = location;
  return result;
}

tensor array_of(std::span<const arg> items);
tensor row_of(std::span<const arg> items);

/// The result of an element-wise function whose values are whole, as an array of ints.
inline tensor as_ints(const tensor& x) { return x.as({base::integer, x.type().sizes()}); }

// The sizes of an array of tuples with `rank` dimensions, from one of its leaves.
inline int outer_size(arg leaf, int rank) { return rank == 0 ? 1 : leaf.container().dim(0); }

inline tensor outer_dims(arg leaf, int rank) {
  tensor sizes = tensor::uninitialized({base::integer, {rank}});
  for (int d = 0; d < rank; ++d) sizes.writable_values()[d] = leaf.container().dim(d);
  return sizes;
}

}  // namespace stan_math_like::detail::lang
