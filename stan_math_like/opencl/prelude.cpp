// The OpenCL C that is not generated.
#include "stan_math_like/opencl/kernel_source.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr const char* scalar_types = R"(typedef double real;
typedef int whole;
typedef ulong bits;
#define OF_LANES(name) name
#define LANE_NUMBERS 0
#define LOAD(from) ((double)*(from))
#define STORE(x, to) (*(to) = (x))
#define ANY(test) (test)
)";

constexpr const char* vector_types = R"(#define PASTE(name, lanes) name##lanes
#define WITH_LANES(name, lanes) PASTE(name, lanes)
#define OF_LANES(name) WITH_LANES(name, LANES)
typedef OF_LANES(double) real;
typedef OF_LANES(int) whole;
typedef OF_LANES(ulong) bits;
__constant int lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#define LANE_NUMBERS OF_LANES(vload)(0, lane_numbers)
#define LOAD(from) OF_LANES(convert_double)(OF_LANES(vload)(0, from))
#define STORE(x, to) OF_LANES(vstore)(x, 0, to)
#define ANY(test) any(test)
)";

// `philox_uniform` takes the steps of expr/scalar_ops.cpp.
constexpr const char* shared_functions = R"(#define TO_REAL(x) OF_LANES(convert_double)(x)
#define TO_WHOLE(x) OF_LANES(convert_int)(x)
#define TRUTH(test) ((test) ? (real)1.0 : (real)0.0)
#define LARGER(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))
#define nearest_float(x) TO_REAL(OF_LANES(convert_float)(x))

real philox_uniform(real seed, real stream, real counter) {
  const bits low = 0xffffffffUL;
  const bits s = OF_LANES(convert_ulong)(seed), t = OF_LANES(convert_ulong)(stream), c = OF_LANES(convert_ulong)(counter);
  bits k0 = s & low, k1 = s >> 32, x0 = c & low, x1 = c >> 32, x2 = t & low, x3 = t >> 32;
  for (int round = 0; round < 10; ++round) {
    const bits p = 0xD2511F53UL * x0, q = 0xCD9E8D57UL * x2;
    x0 = (q >> 32) ^ x1 ^ k0;
    x1 = q & low;
    x2 = (p >> 32) ^ x3 ^ k1;
    x3 = p & low;
    k0 = (k0 + 0x9E3779B9UL) & low;
    k1 = (k1 + 0xBB67AE85UL) & low;
  }
  return (TO_REAL((x1 << 32 | x0) >> 12) + 0.5) * 0x1p-52;
}
)";

// `add_to_pair` is Knuth's two-sum. Without contraction, each operation rounds as the plan says.
constexpr const char* single_prelude = R"(#pragma OPENCL FP_CONTRACT OFF
typedef float real;
#define TO_REAL(x) convert_float(x)
#define TO_WHOLE(x) convert_int(x)
#define TRUTH(test) ((test) ? 1.0f : 0.0f)
#define LARGER(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))
#define nearest_float(x) (x)

float2 add_to_pair(float2 pair, float x) {
  const float sum = pair.x + x, added = sum - pair.x;
  return (float2)(sum, pair.y + ((pair.x - (sum - added)) + (x - added)));
}
)";

// A piece is (first, count, step, column). With a step, it reads the partial results; without, `order` lists its rows.
constexpr const char* finish_kernel = R"(#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void finish(__global const int4* restrict pieces, __global const int* restrict order,
            __global const double* restrict partials, __global const double* restrict scratch,
            __global double* restrict results, const int count, const int length) {
  __local double sums[GROUP];
  const int item = get_local_id(0), member = item % TEAM, which = get_global_id(0) / TEAM;
  double sum = 0.0;
  if (which < count) {
    const int4 piece = pieces[which];
    if (piece.z != 0) {
      for (int k = member; k < piece.y; k += TEAM) sum += partials[piece.x + k * piece.z];
    } else {
      __global const double* const column = scratch + (long)piece.w * length;
#pragma unroll 4
      for (int k = member; k < piece.y; k += TEAM) sum += column[order[piece.x + k]];
    }
  }
  sums[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (member == 0 && which < count) {
    for (int k = 1; k < TEAM; ++k) sum += sums[item + k];
    results[which] = sum;
  }
}
)";

}  // namespace

std::string kernel_prelude(kernel_shape shape) {
  if (shape.single) return single_prelude;
  return concat("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define LANES ", shape.lanes, '\n',
                shape.lanes == 1 ? scalar_types : vector_types, shared_functions);
}

std::string finish_source(std::size_t group_size) {
  return concat("#define GROUP ", group_size, "\n#define TEAM ", finish_team(group_size), '\n', finish_kernel);
}

}  // namespace stan_math_like::detail
