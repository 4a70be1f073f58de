#include "stan_math_like/fun/views.hpp"

#include <algorithm>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

void check_stretch(const char* function, const char* what, std::int64_t first, int count, std::size_t size) {
  const std::int64_t end = first + static_cast<std::int64_t>(as_extent(function, count));
  if (first >= 0 && end <= static_cast<std::int64_t>(size)) return;
  throw std::out_of_range(concat(function, ": ", what, " ", first < 0 ? first + 1 : end,
                                 " is out of range; it must be between 1 and ", size));
}

}  // namespace

region block_region(const char* function, const array& whole, int row, int col, int rows, int cols) {
  check_stretch(function, "row", row, rows, whole.rows());
  check_stretch(function, "column", col, cols, whole.cols());
  const auto height = static_cast<std::int32_t>(whole.rows());
  return {static_cast<std::size_t>(rows), static_cast<std::size_t>(cols), {row + col * height, 1, height}};
}

region segment_region(const char* function, const array& whole, int first, int count) {
  check_stretch(function, "index", first, count, whole.size());
  const auto size = static_cast<std::size_t>(count);
  return whole.rows() == 1 && whole.cols() != 1 ? region{1, size, {first, 0, 1}} : region{size, 1, {first, 1, 0}};
}

region diagonal_region(const array& whole) {
  return {std::min(whole.rows(), whole.cols()), 1, {0, static_cast<std::int32_t>(whole.rows()) + 1, 0}};
}

std::vector<int> packed_positions(matrix_cl_view part, int rows) {
  std::vector<int> positions;
  for (int c = 0; c < rows; ++c) {
    for (int r = 0; r < rows; ++r) {
      if (part == matrix_cl_view::Lower ? r >= c : r <= c) positions.push_back(c * rows + r + 1);
    }
  }
  return positions;
}

array elements_at(const array& x, const array& row, const array& col) {
  const array indices[] = {row, col};
  check_same_shape("indexing", indices);
  defer_index_check(map<add_row>(row, array::literal(1)), x.rows(), "indexing (rows, counted from 1)");
  defer_index_check(map<add_row>(col, array::literal(1)), x.cols(), "indexing (columns, counted from 1)");
  return gather(x, map<add_row>(row, map<multiply_row>(col, array::literal(static_cast<double>(x.rows())))));
}

}  // namespace stan_math_like::detail
