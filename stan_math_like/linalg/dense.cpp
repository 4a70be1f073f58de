#include "stan_math_like/linalg/dense.hpp"

#include <algorithm>

#include "stan_math_like/linalg/gemm.hpp"

namespace stan_math_like::detail {
namespace {

template <typename Visit>
void for_each_pair(matrix_ref from, matrix_ref to, Visit visit) {
  const std::size_t strip = from.row_step == 1 && to.row_step == 1 ? to.rows : crossing_strip;
  for (std::size_t top = 0; top < to.rows; top += strip) {
    const std::size_t bottom = std::min(to.rows, top + strip);
    for (std::size_t j = 0; j < to.cols; ++j) {
      for (std::size_t i = top; i < bottom; ++i) visit(from(i, j), to(i, j));
    }
  }
}

}  // namespace

std::size_t split_point(std::size_t size) {
  constexpr std::size_t tile_multiple = 24;
  const std::size_t unit = size > 2 * tile_multiple ? tile_multiple : size > 8 ? 4 : 1;
  return (size / 2 + unit / 2) / unit * unit;
}

quadrants::quadrants(matrix_ref whole) {
  const std::size_t first = split_point(whole.rows);
  const std::size_t second = whole.rows - first;
  top_left = whole.block(0, 0, first, first);
  top_right = whole.block(0, first, first, second);
  bottom_left = whole.block(first, 0, second, first);
  bottom_right = whole.block(first, first, second, second);
}

dense::dense(array owner)
    : matrix_ref{owner->storage.values(), owner.rows(), owner.cols(), 1, owner.rows()}, owner_(std::move(owner)) {}

dense dense::uninitialized(std::size_t height, std::size_t width) { return dense(array::uninitialized(height, width)); }

dense::dense(std::size_t height, std::size_t width) : dense(uninitialized(height, width)) {
  std::fill_n(data, size(), 0.0);
}

dense::dense(matrix_ref source, triangle part) : dense(uninitialized(source.rows, source.cols)) {
  if (source.row_step != 1) copy_elements(source, *this);
  for (std::size_t j = 0; j < cols; ++j) {
    const std::size_t first = part == triangle::lower ? std::min(j, rows) : 0;
    const std::size_t end = part == triangle::upper ? std::min(j + 1, rows) : rows;
    double* column = data + j * rows;
    std::fill(column, column + first, 0.0);
    if (source.row_step == 1) std::copy_n(source.data + j * source.col_step + first, end - first, column + first);
    std::fill(column + end, column + rows, 0.0);
  }
}

dense dense::identity(std::size_t size) {
  dense result(size, size);
  for (std::size_t i = 0; i < size; ++i) result(i, i) = 1;
  return result;
}

void add_scaled(double factor, matrix_ref from, matrix_ref to) {
  for_each_pair(from, to, [factor](double x, double& sum) { sum += factor * x; });
}

void copy_elements(matrix_ref from, matrix_ref to) {
  for_each_pair(from, to, [](double x, double& copy) { copy = x; });
}

void mirror_lower(matrix_ref square) {
  for (std::size_t top = 0; top < square.rows; top += crossing_strip) {
    for (std::size_t j = top + 1; j < square.rows; ++j) {
      for (std::size_t i = top; i < std::min(j, top + crossing_strip); ++i) square(i, j) = square(j, i);
    }
  }
}

bool is_zero(matrix_ref x) {
  for (std::size_t j = 0; j < x.cols; ++j) {
    for (std::size_t i = 0; i < x.rows; ++i) {
      if (x(i, j) != 0) return false;
    }
  }
  return true;
}

dense operator*(matrix_ref a, matrix_ref b) {
  dense result(a.rows, b.cols);
  add_product(1, a, b, result);
  return result;
}

}  // namespace stan_math_like::detail
