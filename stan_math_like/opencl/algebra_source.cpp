// A matrix is passed as a pointer and an int4: the position of its first element, its row step and its column step.
// Steps may be negative. `part` is 0 for a whole matrix, 1 for its lower triangle and -1 for its upper one.
#include "stan_math_like/opencl/algebra_source.hpp"

#include "stan_math_like/opencl/device_algebra.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

static_assert(device_block == 64 && product_group_size == 128 && solved_columns == 8 && scan_run == 64,
              "the kernels spell these out");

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

/// Adds 16 by 4 times 4 by 8, among the 32 work-items of a warp. Item `4 * x + y` gives term `y` of two rows and of
/// column `x`, and holds the sums of its two rows in columns `2 * y` and `2 * y + 1`.
constexpr const char* tensor_step_by_8 = R"(
#define HALF_STEP(sums, a, b)                                                                       \
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"    \
               : "+d"((sums)[0]), "+d"((sums)[1]) : "d"(a), "d"(b))
#define TENSOR_STEP(sums, a, b) HALF_STEP(sums, (a).x, b); HALF_STEP((sums) + 2, (a).y, b)
)";
constexpr const char* tensor_step_by_16 = R"(
#define TENSOR_STEP(sums, a, b)                                                                                       \
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};" \
               : "+d"((sums)[0]), "+d"((sums)[1]), "+d"((sums)[2]), "+d"((sums)[3]) : "d"((a).x), "d"((a).y), "d"(b))
)";

/// All of these sums are exact.
constexpr const char* tensor_probe = R"(
#define LEFT(i, k) (double)((i) * (i) + 17 * (k) + 1)
#define RIGHT(k, j) (double)((k) * (k) + 11 * (j) + 2)
__kernel void probe(__global double* agreed) {
  const int item = get_local_id(0), x = item / 4, y = item % 4;
  const double2 rows = (double2)(LEFT(2 * x, y), LEFT(2 * x + 1, y));
  double sums[4] = {0.0, 1.0, 2.0, 3.0}, right = 1.0;
  TENSOR_STEP(sums, rows, RIGHT(y, x));
#pragma unroll
  for (int e = 0; e < 4; ++e) {
    for (int k = 0; k < 4; ++k) sums[e] -= LEFT(2 * x + e / 2, k) * RIGHT(k, 2 * y + e % 2);
    if (sums[e] != e) right = 0.0;
  }
  agreed[item] = right;
}
)";

/// A warp takes a quarter of the tile. Each work-item keeps 4 by 8 sums in registers, where the tensor cores want them,
/// and fetches its share of the next 16 terms while it adds these. The work-items read each factor along whichever side
/// has neighbouring elements. With rows of 34 pairs, no two of them meet in a bank of local memory.
constexpr const char* product_for_gpu = R"(
  __local double2 left_pairs[16][34], right_pairs[16][34];
  const int item = get_local_id(0), x = item % 32 / 4, y = item % 4;
  const int row_pair = item / 32 % 2 * 16 + x, first_pair = item / 64 * 16;
  const bool a_down = a_at.y == 1, b_across = b_at.z == 1;
  const int a_i = a_down ? item % 32 : item / 4, a_k = a_down ? item / 32 : y;
  const int b_j = b_across ? item % 32 : item / 4, b_k = b_across ? item / 32 : y;
  double sums[32], next_a[8], next_b[8];
#define ROW_OF(e) (top + 2 * row_pair + (e) / 16 * 16 + (e) / 2 % 2)
#define COLUMN_OF(e) (left + 2 * first_pair + (e) / 8 % 2 * 16 + 4 * y + (e) % 2 * 2 + (e) / 4 % 2)
#define FETCH(first)                                                  \
  _Pragma("unroll") for (int e = 0; e < 8; ++e) {                     \
    const int i = top + a_i + e / 4 * 32, k = first + a_k + e % 4 * 4;  \
    const int j = left + b_j + e / 4 * 32, l = first + b_k + e % 4 * 4; \
    next_a[e] = i < rows && k < end ? AT(a, i, k) : 0.0;              \
    next_b[e] = j < cols && l < end ? AT(b, l, j) : 0.0;              \
  }
  FETCH(start)
#pragma unroll
  for (int e = 0; e < 32; ++e) sums[e] = adds && WRITTEN(ROW_OF(e), COLUMN_OF(e)) ? AT(c, ROW_OF(e), COLUMN_OF(e)) : 0.0;
  for (int first = start; first < end; first += 16) {
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int e = 0; e < 8; ++e) {
      ((__local double*)left_pairs[a_k + e % 4 * 4])[a_i + e / 4 * 32] = factor * next_a[e];
      ((__local double*)right_pairs[b_k + e % 4 * 4])[b_j + e / 4 * 32] = next_b[e];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FETCH(first + 16)
#ifdef TENSOR_STEP
#pragma unroll
    for (int k = 0; k < 16; k += 4) {
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        const double2 down = left_pairs[k + y][row_pair + e / 2 * 8], across = right_pairs[k + y][first_pair + e % 2 * 8 + x];
        TENSOR_STEP(sums + 8 * e, down, across.x);
        TENSOR_STEP(sums + 8 * e + 4, down, across.y);
      }
    }
#else
#pragma unroll
    for (int k = 0; k < 16; ++k) {
#pragma unroll
      for (int e = 0; e < 8; ++e) {
        const double2 down = left_pairs[k][row_pair + e / 4 * 8];
        const double2 across = right_pairs[k][first_pair + e / 2 % 2 * 8 + 2 * y + e % 2];
        const int at = e / 2 * 8 + e % 2;
        sums[at] += down.x * across.x;
        sums[at + 2] += down.y * across.x;
        sums[at + 4] += down.x * across.y;
        sums[at + 6] += down.y * across.y;
      }
    }
#endif
  }
#pragma unroll
  for (int e = 0; e < 32; ++e) {
    if (WRITTEN(ROW_OF(e), COLUMN_OF(e))) AT(c, ROW_OF(e), COLUMN_OF(e)) = sums[e];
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
  if (rule == AVERAGED) x = 0.5 * (AT(from, i, j) + AT(from, j, i));
  if (rule == LOWER && i == j) x *= number;
  if (rule == LOWER_IF_SYMMETRIC && i > j && !(fabs(x - AT(from, j, i)) <= number)) x = NAN;
  AT(to, i, j) = x;
}
)";

/// For the blocks of 64 rows on the diagonal. A work-item holds a row. These kernels wait on one step after another,
/// so each step is kept short.
constexpr const char* block_kernels = R"(
// Every group of 128 factors the block, and with it 64 of the rows below. The others may still be reading the block, so
// its factor goes elsewhere. A pivot that is not positive makes its own diagonal element NaN, and so every later one.
// Each step shifts a row down by one register, so that one short loop serves all steps: unrolled, they take a driver
// ten seconds to compile. What shifts in past the end of the block is never used.
__kernel void factor_panel(__global double* a, const int4 a_at, __global double* diagonal, const int4 diagonal_at,
                           const int rows, const int size) {
  __local double2 columns[2][32];
  const int item = get_local_id(0), i = item < 64 ? item : item + 64 * get_group_id(0);
  double row[64];
#pragma unroll
  for (int j = 0; j < 64; ++j) row[j] = i < rows && j <= i ? AT(a, i, j) : 0.0;
  if (item == 0) columns[1][31].y = 0.0;
  for (int j = 0; j < size; ++j) {
    if (item >= j && item < 64) ((__local double*)columns[j % 2])[item - j] = row[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    const double2 head = columns[j % 2][0];
    const double scale = head.x > 0.0 && head.x < INFINITY ? rsqrt(head.x) : NAN;
    const double entry = j <= i ? row[0] * scale : 0.0, weight = entry * scale;
    if (i < rows && item >= 64) AT(a, i, j) = entry;
    if (i < size && get_group_id(0) == 0) AT(diagonal, i, j) = entry;
    row[0] = row[1] - weight * head.y;
#pragma unroll
    for (int k = 2; k < 64; k += 2) {
      const double2 pair = columns[j % 2][k / 2];
      row[k - 1] = row[k] - weight * pair.x;
      row[k] = row[k + 1] - weight * pair.y;
    }
  }
}

// The blocks lie one below another.
__kernel void place_diagonals(__global const double* from, const int4 from_at, __global double* to, const int4 to_at,
                              const int rows) {
  const int i = get_global_id(0) % rows, j = get_global_id(0) / rows;
  if (j <= i % 64) AT(to, i, i / 64 * 64 + j) = AT(from, i, j);
}

// A group of 64 takes 8 columns of b, and goes down t a block at a time. A work-item reads back only what it wrote
// itself. What lies below a block's diagonal is packed by columns.
#define BELOW(i, k) triangle[(k) * (125 - (k)) / 2 + (i) - 1]
#define FROM_B(i, j) (i < size && left + j < cols ? AT(b, i, left + j) : 0.0)
#define ROW_OF_B(i) \
  (double8)(FROM_B(i, 0), FROM_B(i, 1), FROM_B(i, 2), FROM_B(i, 3), FROM_B(i, 4), FROM_B(i, 5), FROM_B(i, 6), FROM_B(i, 7))
__kernel void solve_blocks(__global const double* t, const int4 t_at, __global double* b, const int4 b_at, const int size,
                           const int cols) {
  __local double triangle[64 * 63 / 2], reciprocals[64];
  __local double8 solved[64];
  const int item = get_local_id(0), left = 8 * get_group_id(0);
  for (int top = 0; top < size; top += 64) {
    const int i = top + item;
    double8 x = ROW_OF_B(i);
    double row[64];
    for (int first = 0;; first += 64) {
#pragma unroll
      for (int k = 0; k < 64; ++k) row[k] = i < size && first + k < i ? AT(t, i, first + k) : 0.0;
      if (first == top) break;
      const int earlier = first + item;
      const double8 given = ROW_OF_B(earlier);
      barrier(CLK_LOCAL_MEM_FENCE);
      solved[item] = given;
      barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
      for (int k = 0; k < 64; ++k) x -= row[k] * solved[k];
    }
    const double reciprocal = reciprocals[item] = i < size ? 1.0 / AT(t, i, i) : 0.0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < 63; ++k) {
      if (k < item) BELOW(item, k) = row[k] * reciprocals[k];
    }
    for (int k = 0; k < min(size - top - 1, 63); ++k) {
      const double entry = k < item ? BELOW(item, k) : 0.0;
      if (item == k) solved[k] = x;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (item > k) x -= entry * solved[k];
    }
    x *= reciprocal;
    const double found[8] = {x.s0, x.s1, x.s2, x.s3, x.s4, x.s5, x.s6, x.s7};
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      if (i < size && left + j < cols) AT(b, i, left + j) = found[j];
    }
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

std::string opening(tensor_cores cores) {
  return concat("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", cores == tensor_cores::none ? ""
                                                                   : cores == tensor_cores::by_8_rows
                                                                       ? tensor_step_by_8
                                                                       : tensor_step_by_16);
}

}  // namespace

std::string tensor_probe_source(tensor_cores cores) { return opening(cores) + tensor_probe; }

std::string algebra_source(bool gpu_shape, tensor_cores cores) {
  return concat(opening(cores), rule_definition("WHOLE", copy_rule::whole), rule_definition("LOWER", copy_rule::lower),
                rule_definition("LOWER_IF_SYMMETRIC", copy_rule::lower_if_symmetric),
                rule_definition("MIRRORED_LOWER", copy_rule::mirrored_lower),
                rule_definition("AVERAGED", copy_rule::averaged), product_opening,
                gpu_shape ? product_for_gpu : product_for_cpu, element_kernels, block_kernels, scan_kernels);
}

}  // namespace stan_math_like::detail
