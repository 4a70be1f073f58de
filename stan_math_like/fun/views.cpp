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

std::size_t as_extent(const char* function, int size) {
  if (size < 0) throw std::invalid_argument(concat(function, ": a size is ", size, ", but must be nonnegative"));
  return size;
}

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

}  // namespace stan_math_like::detail
