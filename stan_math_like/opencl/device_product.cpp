#include "stan_math_like/opencl/device_product.hpp"

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/user_kernel.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr const char* product_head = R"(
__kernel void product(__global double* restrict c, __global const double* restrict a, __global const double* restrict b,
                      const int rows, const int cols, const int depth) {
  const int top = get_group_id(0) % (rows / 64) * 64, left = get_group_id(0) / (rows / 64) * 64;
)";

/// 256 work-items share slices of both factors in local memory, and each keeps 4 by 4 sums in registers.
constexpr const char* gpu_product = R"(
  __local double left_slice[16][64], right_slice[16][64];
  const int item = get_local_id(0), x = item % 16, y = item / 16;
  double sums[4][4] = {{0.0}};
  for (int first = 0; first < depth; first += 16) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = item / 64; k < 16; k += 4) {
      left_slice[k][item % 64] = a[(first + k) * rows + top + item % 64];
      right_slice[k][item % 64] = b[(first + k) * cols + left + item % 64];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < 16; ++k) {
#pragma unroll
      for (int e = 0; e < 16; ++e) sums[e / 4][e % 4] += left_slice[k][x + e % 4 * 16] * right_slice[k][y + e / 4 * 16];
    }
  }
#pragma unroll
  for (int e = 0; e < 16; ++e) c[(left + y + e / 4 * 16) * rows + top + x + e % 4 * 16] = sums[e / 4][e % 4];
})";

/// One work-item packs slices of both factors, and goes over its tile with 8 by 4 sums in registers.
constexpr const char* cpu_product = R"(
  double8 left_slice[8][32], right_slice[32][8];
  for (int first = 0; first < depth; first += 32) {
    for (int e = 0; e < 256; ++e) {
      left_slice[e % 8][e / 8] = vload8(e % 8, a + (first + e / 8) * rows + top);
      right_slice[e / 8][e % 8] = vload8(e % 8, b + (first + e / 8) * cols + left);
    }
    for (int part = 0; part < 128; ++part) {
      const int i = part % 8, j = part / 8 * 4;
      __global double* const out = c + (left + j) * rows + top;
      double8 sums[4];
#pragma unroll
      for (int e = 0; e < 4; ++e) sums[e] = first == 0 ? (double8)0.0 : vload8(i, out + e * rows);
      for (int k = 0; k < 32; ++k) {
#pragma unroll
        for (int e = 0; e < 4; ++e) sums[e] += left_slice[i][k] * ((const double*)right_slice[k])[j + e];
      }
#pragma unroll
      for (int e = 0; e < 4; ++e) vstore8(sums[e], i, out + e * rows);
    }
  }
})";

}  // namespace

void multiply_on_device(const buffer& a, const buffer& b, const buffer& c, std::size_t rows, std::size_t cols,
                        std::size_t depth) {
  const bool gpu = gpu_shape_is_forced() || chosen_device().gpu;
  const std::size_t group_size = gpu ? 256 : 1;
  const user_kernel code{"product", concat(product_head, gpu ? gpu_product : cpu_product),
                         rows / product_tile * (cols / product_tile) * group_size, group_size};
  const kernel_argument arguments[] = {&a, &b, static_cast<int>(rows), static_cast<int>(cols), static_cast<int>(depth)};
  run_user_kernel(code, c, arguments);
}

}  // namespace stan_math_like::detail
