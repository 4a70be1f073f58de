// A matrix is passed as a pointer and an int4: the position of its first element, its row step and its column step.
// Steps may be negative. `part` is 0 for a whole matrix, 1 for its lower triangle and -1 for its upper one.
#include "stan_math_like/opencl/algebra_source.hpp"

#include "stan_math_like/opencl/device_algebra.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

static_assert(device_block == 64 && product_group_size == 128 && scan_run == 64, "the kernels spell these out");

/// A group takes one tile of `c`, and one slice of the sums. Slices lie `slice_step` apart in `c`.
constexpr const char* product_opening = R"(
#define AT(m, i, j) m[m##_at.x + (i) * m##_at.y + (j) * m##_at.z]
#define WRITTEN(i, j) ((i) < rows && (j) < cols && part * ((i) - (j)) >= 0)

__kernel void product(__global const double* a, const int4 a_at, __global const double* b, const int4 b_at,
                      __global double* c, const int4 c_at, const int rows, const int cols, const int depth,
                      const double factor, const int part, const int adds, const int slice_depth, const int slice_step) {
  const int down = (rows + 63) / 64, tiles = down * ((cols + 63) / 64);
  const int slice = get_group_id(0) / tiles, tile = get_group_id(0) % tiles;
  const int top = tile % down * 64, left = tile / down * 64;
  const int start = slice * slice_depth, end = min(start + slice_depth, depth);
  if (part * (top - left) < 0) return;
  c += slice * slice_step;
)";

/// Each work-item keeps 4 by 8 sums in registers, and fetches its share of the next 16 terms while it adds these. The
/// work-items read each factor along whichever side has neighbouring elements.
constexpr const char* product_for_gpu = R"(
  __local double2 left_pairs[16][33], right_pairs[16][33];
  const int item = get_local_id(0), x = item % 16, y = item / 16;
  const bool a_down = a_at.y == 1, b_across = b_at.z == 1;
  const int a_i = a_down ? item % 64 : y, a_k = a_down ? item / 64 : x, a_di = a_down ? 0 : 8, a_dk = a_down ? 2 : 0;
  const int b_j = b_across ? item % 64 : y, b_k = b_across ? item / 64 : x, b_dj = b_across ? 0 : 8, b_dk = b_across ? 2 : 0;
  double sums[8][4], next_a[8], next_b[8];
#define FETCH(first)                                                                          \
  _Pragma("unroll") for (int e = 0; e < 8; ++e) {                                             \
    const int i = top + a_i + e * a_di, k = first + a_k + e * a_dk;                           \
    const int j = left + b_j + e * b_dj, l = first + b_k + e * b_dk;                          \
    next_a[e] = i < rows && k < end ? AT(a, i, k) : 0.0;                                      \
    next_b[e] = j < cols && l < end ? AT(b, l, j) : 0.0;                                      \
  }
  FETCH(start)
#pragma unroll
  for (int e = 0; e < 32; ++e) {
    const int i = top + 2 * x + e % 2 + e % 4 / 2 * 32, j = left + 8 * y + e / 4;
    sums[e / 4][e % 4] = adds && WRITTEN(i, j) ? AT(c, i, j) : 0.0;
  }
  for (int first = start; first < end; first += 16) {
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int e = 0; e < 8; ++e) {
      ((__local double*)left_pairs[a_k + e * a_dk])[a_i + e * a_di] = factor * next_a[e];
      ((__local double*)right_pairs[b_k + e * b_dk])[b_j + e * b_dj] = next_b[e];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FETCH(first + 16)
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      const double2 upper = left_pairs[k][x], lower = left_pairs[k][x + 16];
      const double column[4] = {upper.x, upper.y, lower.x, lower.y};
#pragma unroll
      for (int e = 0; e < 16; ++e) {
        const double2 pair = right_pairs[k][4 * y + e / 4];
        sums[e / 4 * 2][e % 4] += column[e % 4] * pair.x;
        sums[e / 4 * 2 + 1][e % 4] += column[e % 4] * pair.y;
      }
    }
  }
#pragma unroll
  for (int e = 0; e < 32; ++e) {
    const int i = top + 2 * x + e % 2 + e % 4 / 2 * 32, j = left + 8 * y + e / 4;
    if (WRITTEN(i, j)) AT(c, i, j) = sums[e / 4][e % 4];
  }
}
)";

/// One work-item packs 64 terms of both factors, and goes over its tile with 8 by 4 sums in registers.
constexpr const char* product_for_cpu = R"(
  const int height = min(rows - top, 64), width = min(cols - left, 64);
  double8 totals[64][8], left_slice[8][64];
  double right_slice[16][64][4];
  for (int e = 0; e < 512; ++e) totals[e / 8][e % 8] = 0.0;
  for (int first = start; first < end; first += 64) {
    const int terms = min(end - first, 64);
    for (int k = 0; k < terms; ++k) {
      if (a_at.y == 1 && height == 64) {
        for (int i = 0; i < 8; ++i) left_slice[i][k] = vload8(i, &AT(a, top, first + k));
      } else {
        for (int i = 0; i < 64; ++i) ((double*)&left_slice[i / 8][k])[i % 8] = i < height ? AT(a, top + i, first + k) : 0.0;
      }
      for (int j = 0; j < (width + 3) / 4 * 4; ++j) right_slice[j / 4][k][j % 4] = j < width ? AT(b, first + k, left + j) : 0.0;
    }
    for (int j = 0; j < width; j += 4) {
      for (int i = 0; 8 * i < height; ++i) {
        double8 sums[4] = {totals[j][i], totals[j + 1][i], totals[j + 2][i], totals[j + 3][i]};
        for (int k = 0; k < terms; ++k) {
#pragma unroll
          for (int e = 0; e < 4; ++e) sums[e] += left_slice[i][k] * right_slice[j / 4][k][e];
        }
#pragma unroll
        for (int e = 0; e < 4; ++e) totals[j + e][i] = sums[e];
      }
    }
  }
  for (int j = left; j < left + width; ++j) {
    for (int i = top; i < top + height; ++i) {
      if (WRITTEN(i, j)) AT(c, i, j) = (adds ? AT(c, i, j) : 0.0) + factor * ((double*)totals[j - left])[i - top];
    }
  }
}
)";

/// One work-item to an element.
constexpr const char* element_kernels = R"(
__kernel void add_slices(__global const double* slices, const int count, __global double* c, const int4 c_at,
                         const int rows, const int cols, const int part) {
  const int e = get_global_id(0), i = e % rows, j = e / rows;
  if (!WRITTEN(i, j)) return;
  double sum = AT(c, i, j);
#pragma unroll 8
  for (int s = 0; s < count; ++s) sum += slices[s * rows * cols + e];
  AT(c, i, j) = sum;
}

__kernel void copy(__global const double* from, const int4 from_at, __global double* to, const int4 to_at,
                   const int rows, const int cols, const int rule, const double number) {
  const int i = get_global_id(0) % rows, j = get_global_id(0) / rows;
  if (j >= cols || (rule == MIRRORED_LOWER && from == to && i >= j)) return;
  double x = rule == WHOLE || i >= j ? AT(from, i, j) : rule == MIRRORED_LOWER ? AT(from, j, i) : 0.0;
  if (rule == LOWER && i == j) x *= number;
  if (rule == LOWER_IF_SYMMETRIC && i > j && !(fabs(x - AT(from, j, i)) <= number)) x = NAN;
  AT(to, i, j) = x;
}
)";

/// For a block of up to 64 rows, in groups of 64. Each step shifts a work-item's numbers down by one register, so that
/// one short loop serves all steps: unrolled, they take a driver ten seconds to compile. What shifts in past the end of
/// the block is never used.
constexpr const char* block_kernels = R"(
// A work-item holds a row. A pivot that is not positive makes its own diagonal element NaN, and so every later one.
__kernel void factor_block(__global double* a, const int4 a_at, const int size) {
  __local double columns[2][128];
  const int i = get_local_id(0);
  double row[64];
#pragma unroll
  for (int j = 0; j < 64; ++j) row[j] = i < size && j <= i ? AT(a, i, j) : 0.0;
  columns[0][64 + i] = columns[1][64 + i] = 0.0;
  for (int j = 0; j < size; ++j) {
    columns[j % 2][i] = row[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    __local const double* const column = columns[j % 2] + j;
    const double scale = column[0] > 0.0 && column[0] < INFINITY ? rsqrt(column[0]) : NAN;
    const double entry = j <= i ? row[0] * scale : 0.0, weight = entry * scale;
    if (i < size && j <= i) AT(a, i, j) = entry;
#pragma unroll
    for (int k = 1; k < 64; ++k) row[k - 1] = row[k] - weight * column[k];
  }
}

// A work-item holds a column of b. The lower triangle is packed by columns, with reciprocals on its diagonal.
#define COLUMN(k) (triangle + (k) * (129 - (k)) / 2)
__kernel void solve_block(__global const double* t, const int4 t_at, __global double* b, const int4 b_at, const int size,
                          const int cols) {
  __local double triangle[64 * 65 / 2 + 64];
  const int item = get_local_id(0), j = get_global_id(0);
  double x[64];
#pragma unroll
  for (int k = 0; k < 64; ++k) x[k] = item < size && k < item ? AT(t, item, k) : 0.0;
  *COLUMN(item) = item < size ? 1.0 / AT(t, item, item) : 0.0;
  COLUMN(64)[item] = 0.0;
#pragma unroll
  for (int k = 0; k < 64; ++k) {
    if (k < item) COLUMN(k)[item - k] = x[k];
    x[k] = k < size && j < cols ? AT(b, k, j) : 0.0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (j >= cols) return;
  for (int k = 0; k < size; ++k) {
    const double solved = AT(b, k, j) = x[0] * *COLUMN(k);
#pragma unroll
    for (int i = 1; i < 64; ++i) x[i - 1] = x[i] - COLUMN(k)[i] * solved;
  }
}
)";

/// One work-item to a run of 64 elements.
constexpr const char* scan_kernels = R"(
__kernel void add_runs(__global const double* from, const int4 from_at, __global double* totals, const int size) {
  const long first = 64 * (long)get_global_id(0);
  if (first >= size) return;
  double sum = 0.0;
  for (int i = first; i < min(first + 64, (long)size); ++i) sum += AT(from, i, 0);
  totals[first / 64] = sum;
}

__kernel void scan_runs(__global const double* from, const int4 from_at, __global const double* carried,
                        __global double* to, const int4 to_at, const int size) {
  const long first = 64 * (long)get_global_id(0);
  if (first >= size) return;
  double sum = first == 0 ? 0.0 : carried[first / 64 - 1];
  for (int i = first; i < min(first + 64, (long)size); ++i) AT(to, i, 0) = sum += AT(from, i, 0);
}
)";

std::string rule_definition(const char* name, copy_rule rule) {
  return concat("#define ", name, ' ', static_cast<int>(rule), '\n');
}

}  // namespace

std::string algebra_source(bool gpu_shape) {
  return concat("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", rule_definition("WHOLE", copy_rule::whole),
                rule_definition("LOWER", copy_rule::lower),
                rule_definition("LOWER_IF_SYMMETRIC", copy_rule::lower_if_symmetric),
                rule_definition("MIRRORED_LOWER", copy_rule::mirrored_lower), product_opening,
                gpu_shape ? product_for_gpu : product_for_cpu, element_kernels, block_kernels, scan_kernels);
}

}  // namespace stan_math_like::detail
