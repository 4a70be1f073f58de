// A matrix laid over someone else's elements, wherever those are.
#pragma once

#include <cstddef>

namespace stan_math_like::detail {

enum class triangle { whole, lower, upper };

/// `Pointer` names an element, and adding a count to it names a later one. One of the two steps is 1.
template <typename Pointer>
struct strided {
  Pointer data{};
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t row_step = 1;
  std::size_t col_step = 0;

  auto& operator()(std::size_t i, std::size_t j) const { return data[i * row_step + j * col_step]; }
  std::size_t size() const { return rows * cols; }

  strided transposed() const { return {data, cols, rows, col_step, row_step}; }
  strided block(std::size_t i, std::size_t j, std::size_t height, std::size_t width) const {
    return {data + (i * row_step + j * col_step), height, width, row_step, col_step};
  }
  strided row_range(std::size_t first, std::size_t count) const { return block(first, 0, count, cols); }
  strided col_range(std::size_t first, std::size_t count) const { return block(0, first, rows, count); }
};

}  // namespace stan_math_like::detail
