// Gives the untyped results of linalg/ their Stan types.
#pragma once

#include <utility>

#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

inline tensor matrix_tensor(array x) {
  const shape type(base::matrix, {static_cast<int>(x.rows()), static_cast<int>(x.cols())});
  return {type, std::move(x)};
}

/// A vector, or with another `kind` a row vector or a flat array.
inline tensor flat_tensor(array x, base kind = base::vector) {
  const shape type(kind, {static_cast<int>(x.size())});
  return {type, std::move(x)};
}

/// One column for each vector or row vector of `x`, or for each real of a flat array.
inline array columns_of(const tensor& x) {
  const shape& type = x.type();
  const std::size_t count = type.count(0, type.array_rank());
  return reshape(x.elements(), type.count(type.array_rank(), type.rank), count);
}

}  // namespace stan_math_like::detail::lang
