// Goto and van de Geijn's scheme: a block of the left factor is packed to stay in L2 and a panel of the right one in
// L1, while a tile of the result sits in registers. Threads take whole blocks of the result and share nothing.
//
// Start at `multiply_block`.
#include "stan_math_like/linalg/gemm.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/linalg/resident.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t packed_depth = 256;
constexpr std::size_t packed_rows = 96;
/// Bounds the packed right factor, and is a multiple of every tile's sides.
constexpr std::size_t most_block_side = 768;
constexpr std::size_t block_multiple = 24;
/// Multiplications below which packing costs more than it saves, and below which threads do.
constexpr std::size_t least_packed_work = 300;
constexpr std::size_t least_parallel_work = 1'000'000;

std::size_t blocks_in(std::size_t size, std::size_t side) { return (size + side - 1) / side; }

/// `c` lies column by column.
struct product_task {
  double factor;
  matrix_ref a;
  matrix_ref b;
  matrix_ref c;
  triangle part;
  const dense_kernels& kernels;

  /// The rows of column `j` that are to be written, among those from `top` to `bottom`.
  std::pair<std::size_t, std::size_t> rows_of(std::size_t j, std::size_t top, std::size_t bottom) const {
    return {part == triangle::lower ? std::clamp(j, top, bottom) : top,
            part == triangle::upper ? std::clamp(j + 1, top, bottom) : bottom};
  }
};

struct block_bounds {
  std::size_t top;
  std::size_t bottom;
  std::size_t left;
  std::size_t right;

  bool meets(triangle part) const {
    return part == triangle::lower ? bottom > left : part == triangle::whole || top < right;
  }
  bool lies_in(triangle part) const {
    return part == triangle::lower ? top + 1 >= right : part == triangle::whole || bottom <= left + 1;
  }
};

void multiply_directly(const product_task& task) {
  for (std::size_t j = 0; j < task.c.cols; ++j) {
    const auto [first, end] = task.rows_of(j, 0, task.c.rows);
    for (std::size_t i = first; i < end; ++i) {
      double sum = 0;
      for (std::size_t k = 0; k < task.a.cols; ++k) sum += task.a(i, k) * task.b(k, j);
      task.c(i, j) += task.factor * sum;
    }
  }
}

/// For a result of one column, or a sum of one term, nothing would be used twice, so nothing is packed.
void multiply_by_columns(const product_task& task) {
  const workspace column(task.b.rows);
  for (std::size_t j = 0; j < task.c.cols; ++j) {
    for (std::size_t k = 0; k < task.b.rows; ++k) column.data()[k] = task.b(k, j);
    const auto [first, end] = task.rows_of(j, 0, task.c.rows);
    task.kernels.add_matrix_vector(task.factor, task.a.row_range(first, end - first), column.data(), &task.c(first, j));
  }
}

/// A tile that crosses the edge or the diagonal is summed aside. Blocks start on the borders of tiles, so which tiles
/// these are does not depend on the threads.
void multiply_partial_tile(const product_task& task, block_bounds tile, std::size_t depth, const double* left,
                           const double* right) {
  std::array<double, dense_kernels::most_tile_elements> sums;
  const std::size_t height = task.kernels.tile_rows;
  std::fill_n(sums.begin(), height * task.kernels.tile_cols, 0.0);
  task.kernels.add_tile(depth, left, right, task.factor, sums.data(), height);
  for (std::size_t j = tile.left; j < tile.right; ++j) {
    const auto [first, end] = task.rows_of(j, tile.top, tile.bottom);
    for (std::size_t i = first; i < end; ++i) task.c(i, j) += sums[(j - tile.left) * height + i - tile.top];
  }
}

void multiply_packed(const product_task& task, block_bounds block, std::size_t depth, const double* left,
                     const double* right) {
  const std::size_t height = task.kernels.tile_rows;
  const std::size_t width = task.kernels.tile_cols;
  for (std::size_t j = block.left; j < block.right; j += width, right += width * depth) {
    for (std::size_t i = block.top; i < block.bottom; i += height) {
      const block_bounds tile{i, std::min(i + height, block.bottom), j, std::min(j + width, block.right)};
      const double* panel = left + (i - block.top) * depth;
      if (tile.bottom == i + height && tile.right == j + width && tile.lies_in(task.part)) {
        task.kernels.add_tile(depth, panel, right, task.factor, &task.c(i, j), task.c.col_step);
      } else if (tile.meets(task.part)) {
        multiply_partial_tile(task, tile, depth, panel, right);
      }
    }
  }
}

void multiply_block(const product_task& task, block_bounds block) {
  if (!block.meets(task.part)) return;
  const std::size_t total_depth = task.a.cols;
  const std::size_t step = blocks_in(total_depth, blocks_in(total_depth, packed_depth));
  const std::size_t width = block.right - block.left;
  const workspace left(packed_rows * step);
  const workspace right((width + block_multiple) * step);
  for (std::size_t k = 0; k < total_depth; k += step) {
    const std::size_t depth = std::min(step, total_depth - k);
    task.kernels.pack_right(task.b.block(k, block.left, depth, width).transposed(), right.data());
    for (std::size_t i = block.top; i < block.bottom; i += packed_rows) {
      const block_bounds strip{i, std::min(i + packed_rows, block.bottom), block.left, block.right};
      if (!strip.meets(task.part)) continue;
      task.kernels.pack_left(task.a.block(i, k, strip.bottom - i, depth), left.data());
      multiply_packed(task, strip, depth, left.data(), right.data());
    }
  }
}

/// A side that cuts `size` into about `pieces`.
std::size_t block_side(std::size_t size, std::size_t pieces) {
  return blocks_in(blocks_in(size, pieces), block_multiple) * block_multiple;
}

std::size_t threads_for(std::size_t work) {
  return work >= least_parallel_work && core_claim::any_free() ? thread_limit() : 1;
}

void multiply_in_blocks(const product_task& task, bool may_fork) {
  const matrix_ref& c = task.c;
  const std::size_t threads = may_fork ? threads_for(c.size() * task.a.cols) : 1;
  // A triangle's blocks are unequal, so it takes more of them to keep the threads level.
  const std::size_t wanted = threads == 1 ? 1 : threads * (task.part == triangle::whole ? 2 : 8);
  std::size_t down = 1;
  std::size_t across = blocks_in(c.cols, most_block_side);
  while (down * across < wanted) ++(c.rows / down > c.cols / across ? down : across);
  const std::size_t height = block_side(c.rows, down);
  const std::size_t width = block_side(c.cols, across);
  down = blocks_in(c.rows, height);
  const std::size_t count = down * blocks_in(c.cols, width);
  const auto run = [&](std::size_t index) {
    const std::size_t top = index % down * height;
    const std::size_t left = index / down * width;
    multiply_block(task, {top, std::min(top + height, c.rows), left, std::min(left + width, c.cols)});
  };
  if (threads > 1) return parallel_for(count, run);
  for (std::size_t index = 0; index < count; ++index) run(index);
}

product_task transposed_task(const product_task& task) {
  const triangle part = task.part == triangle::whole   ? triangle::whole
                        : task.part == triangle::lower ? triangle::upper
                                                       : triangle::lower;
  return {task.factor, task.b.transposed(), task.a.transposed(), task.c.transposed(), part, task.kernels};
}

void multiply_any(const product_task& task, bool may_fork) {
  if (task.c.row_step != 1) return multiply_any(transposed_task(task), may_fork);
  if (task.c.size() * task.a.cols < least_packed_work) return multiply_directly(task);
  if (task.c.cols == 1 || task.a.cols == 1) return multiply_by_columns(task);
  if (task.c.rows == 1 && task.c.col_step == 1) return multiply_by_columns(transposed_task(task));
  multiply_in_blocks(task, may_fork);
}

void solve_by_halves(matrix_ref t, triangle part, matrix_ref b, const dense_kernels& kernels) {
  if (t.rows <= dense_kernels::most_direct_solve) return kernels.solve_directly(t, part, b);
  const quadrants parts(t);
  const matrix_ref top = b.row_range(0, parts.top_left.rows);
  const matrix_ref bottom = b.row_range(top.rows, b.rows - top.rows);
  const bool down = part == triangle::lower;
  solve_by_halves(down ? parts.top_left : parts.bottom_right, part, down ? top : bottom, kernels);
  multiply_any({-1, down ? parts.bottom_left : parts.top_right, down ? top : bottom, down ? bottom : top,
                triangle::whole, kernels},
               false);
  solve_by_halves(down ? parts.bottom_right : parts.top_left, part, down ? bottom : top, kernels);
}

}  // namespace

void add_product(double factor, matrix_ref a, matrix_ref b, matrix_ref c, triangle part, const dense_kernels& kernels) {
  if (!try_product_on_device(factor, a, b, c, part)) multiply_any({factor, a, b, c, part, kernels}, true);
}

void solve_triangular(matrix_ref t, triangle part, matrix_ref b, const dense_kernels& kernels) {
  if (b.size() == 0) return;
  const std::size_t work = t.size() * b.cols / 2;
  if (work < least_parallel_work) return solve_by_halves(t, part, b, kernels);
  // The columns are independent. Their strips depend on the sizes alone, as a narrow one takes other arithmetic.
  constexpr std::size_t usual_strip = 200;
  const std::size_t strip = block_side(b.cols, 2 * blocks_in(b.cols, 2 * usual_strip));
  parallel_for(blocks_in(b.cols, strip), [&](std::size_t index) {
    solve_by_halves(t, part, b.col_range(index * strip, std::min(strip, b.cols - index * strip)), kernels);
  });
}

}  // namespace stan_math_like::detail
