// The matrix product.
#pragma once

#include "stan_math_like/rev/operations.hpp"

namespace stan_math_like::detail {

/// Forces both factors and multiplies them, with one callback on the tape.
array dense_product(const array& a, const array& b);

/// Lazy where the product can fuse with its neighbours.
inline array matrix_product(const array& a, const array& b) {
  return is_skinny_product(a, b) ? skinny_product(a, b) : dense_product(a, b);
}

}  // namespace stan_math_like::detail
