#include "stan_math_like/rev/conversions.hpp"

namespace stan_math_like::detail {

array side_by_side(std::span<const array> columns) {
  check_same_shape("to_matrix_cl", columns);
  const std::size_t rows = columns.empty() ? 0 : columns.front().size();
  return collect(rows, columns.size(), [&](std::size_t i) { return element(columns[i / rows], i % rows); });
}

}  // namespace stan_math_like::detail
