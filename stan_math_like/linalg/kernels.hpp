// The innermost loops of dense algebra, in one version for each width of vector unit.
#pragma once

#include <cstddef>
#include <span>

#include "stan_math_like/linalg/dense.hpp"

namespace stan_math_like::detail {

struct dense_kernels {
  static constexpr std::size_t most_tile_elements = 24 * 8;
  static constexpr std::size_t most_direct_solve = 24;

  /// The shape of the tile of a product that the registers hold.
  std::size_t tile_rows;
  std::size_t tile_cols;

  /// Copies `source` as panels of `tile_rows` rows, each column by column, and padded with zeros.
  void (*pack_left)(matrix_ref source, double* panels);
  /// The same with panels of `tile_cols` rows, for the transpose of the right factor.
  void (*pack_right)(matrix_ref source, double* panels);
  /// `tile += factor * left * right'`, from one packed panel of each.
  void (*add_tile)(std::size_t depth, const double* left, const double* right, double factor, double* tile,
                   std::size_t col_step);

  /// `y += factor * a * x`, for contiguous vectors.
  void (*add_matrix_vector)(double factor, matrix_ref a, const double* x, double* y);
  /// `b = inverse(t) * b`, for a triangle of at most `most_direct_solve` rows.
  void (*solve_directly)(matrix_ref t, triangle part, matrix_ref b);
};

/// The versions that this processor can run, the fastest first.
std::span<const dense_kernels> usable_dense_kernels();

}  // namespace stan_math_like::detail
