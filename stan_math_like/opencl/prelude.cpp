// The OpenCL C that is not generated.
#include <string_view>

#include "stan_math_like/opencl/device_stage.hpp"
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
constexpr const char* double_functions = R"(#define TO_REAL(x) OF_LANES(convert_double)(x)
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

// A double is a `ulong` here, of which 896 is the difference between the exponents' biases. What is too small for a
// normal float becomes zero. `add_pairs` and `add_carrying` are Knuth's two-sum. The guards are those of
// host/simd_singles.hpp.
constexpr const char* single_functions = R"(#define TO_REAL(x) OF_LANES(convert_float)(x)
#define TO_WHOLE(x) OF_LANES(convert_int)(x)
#define TRUTH(test) ((test) ? (real)1.0f : (real)0.0f)
#define LARGER(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))
#define nearest_float(x) (x)

real narrowed(bits x) {
  const bits size = x & 0x7fffffffffffffffUL;
  const bits rounded = min((size - (896UL << 52) + 0x10000000UL) >> 29, (bits)0x7f800000UL);
  const bits result = size < (897UL << 52) ? (bits)0 : size > 0x7ff0000000000000UL ? (bits)0x7fc00000UL : rounded;
  return OF_LANES(as_float)(OF_LANES(convert_uint)(result | ((x >> 32) & 0x80000000UL)));
}

bits widened(real value) {
  const bits x = OF_LANES(convert_ulong)(OF_LANES(as_uint)(value)), size = x & 0x7fffffffUL;
  const bits moved = (size << 29) + (size < 0x7f800000UL ? (bits)(896UL << 52) : (bits)(1792UL << 52));
  return (size < 0x800000UL ? (bits)0 : moved) | ((x & 0x80000000UL) << 32);
}

int whole_of(ulong x) {
  const int exponent = (int)(x >> 52) & 0x7ff;
  const int size = exponent < 1023 ? 0 : (int)(((x & 0xfffffffffffffUL) | (1UL << 52)) >> (1075 - exponent));
  return x >> 63 ? -size : size;
}

float2 add_pairs(float2 a, float2 b) {
  const float sum = a.x + b.x, added = sum - a.x;
  return (float2)(sum, a.y + (b.y + ((a.x - (sum - added)) + (b.x - added))));
}

float2 larger_pair(float2 a, float2 b) { return (float2)(LARGER(a.x, b.x), 0.0f); }

void add_carrying(real* total, real* lost, real x) {
  const real sum = *total + x, added = sum - *total;
  *lost += (*total - (sum - added)) + (x - added);
  *total = sum;
}

void store_pairs(real total, real lost, float2* to) {
  float totals[LANES], losses[LANES];
  STORE(total, totals);
  STORE(lost, losses);
  for (int l = 0; l < LANES; ++l) to[l] = (float2)(totals[l], losses[l]);
}

ulong widened_pair(float2 given) {
  if (!isfinite(given.x + given.y)) return given.x == -INFINITY ? 0xfff0000000000000UL : 0x7ff8000000000000UL;
  const float2 pair = add_pairs((float2)(given.x, 0.0f), (float2)(given.y, 0.0f));
  if (fabs(pair.x) < FLT_MIN) return 0;
  const int exponent = ((as_int(pair.x) >> 23) & 0xff) - 127;
  const long digits = (long)ldexp(pair.x, 60 - exponent) + (long)ldexp(pair.y, 60 - exponent);
  const ulong size = abs(digits);
  const int top = 63 - (int)clz(size);
  return ((ulong)(digits < 0) << 63) | (((ulong)(exponent + top + 962) << 52) + (size >> (top - 52)));
}

void put_four(float4 x, float* to) { to[0] = x.x, to[1] = x.y, to[2] = x.z, to[3] = x.w; }
void add_four(float* total, float4 a, float4 b) { *total = *total + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

real between(float least, real x, float most, real result) { return (x >= least) & (x <= most) ? result : (real)NAN; }
real guarded_exp(real x) { return between(-INFINITY, x, 80.0f, exp(x)); }
real guarded_log(real x) { return between(0x1p-100f, x, FLT_MAX, log(x)); }
real guarded_log1p(real x) { return between(0x1p-12f - 1.0f, x, FLT_MAX, log1p(x)); }
real decided(real a, real b, real result) { return isunordered(a, b) ? (real)NAN : result; }
real guarded_both(real a, real b) { return (a != 0) & (b != 0) ? decided(a, b, 1.0f) : (real)0.0f; }
real guarded_either(real a, real b) { return (fabs(a) > 0) | (fabs(b) > 0) ? (real)1.0f : a + b; }
)";

constexpr const char* double_sums = R"(#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double stored;
typedef double total;
#define READ(x) (x)
#define ADD(a, b) ((a) + (b))
#define WRITTEN(x) (x)
)";

// A float holds all but the last 29 bits of a double's fraction.
constexpr const char* paired_sums = R"(typedef ulong stored;
typedef float2 total;
float2 READ(ulong x) {
  const float rest = ldexp((float)(uint)(x & 0x1fffffffUL), ((int)(x >> 52) & 0x7ff) - 1075);
  return (float2)(narrowed(x & ~0x1fffffffUL), x >> 63 ? -rest : rest);
}
#define ADD(a, b) add_pairs(a, b)
#define WRITTEN(x) widened_pair(x)
)";

// A piece is (first, count, step, column). With a step, it reads the partial results; without, `order` lists its rows.
constexpr const char* finish_kernel = R"(__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void finish(__global const int4* restrict pieces, __global const int* restrict order,
            __global const stored* restrict partials, __global const stored* restrict scratch,
            __global stored* restrict results, const int count, const int length) {
  __local total sums[GROUP];
  const int item = get_local_id(0), member = item % TEAM, which = get_global_id(0) / TEAM;
  total sum = 0;
  if (which < count) {
    const int4 piece = pieces[which];
    if (piece.z != 0) {
      for (int k = member; k < piece.y; k += TEAM) sum = ADD(sum, READ(partials[piece.x + k * piece.z]));
    } else {
      __global const stored* const column = scratch + (long)piece.w * length;
#pragma unroll 4
      for (int k = member; k < piece.y; k += TEAM) sum = ADD(sum, READ(column[order[piece.x + k]]));
    }
  }
  sums[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (member == 0 && which < count) {
    for (int k = 1; k < TEAM; ++k) sum = ADD(sum, sums[item + k]);
    results[which] = WRITTEN(sum);
  }
}
)";

}  // namespace

std::string kernel_prelude(kernel_shape shape, row_precision precision) {
  std::string types = concat("#define LANES ", shape.lanes, '\n', shape.lanes == 1 ? scalar_types : vector_types);
  if (precision == row_precision::doubles)
    return concat("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", types, double_functions);
  constexpr std::string_view wide = "double";
  for (std::size_t at = 0; (at = types.find(wide, at)) != std::string::npos;) types.replace(at, wide.size(), "float");
  // Without contraction, each operation rounds as the plan says.
  return concat(precision == row_precision::exact_singles ? "#pragma OPENCL FP_CONTRACT OFF\n" : "", types,
                "#define LOAD_BITS(from) ", shape.lanes == 1 ? "*(from)\n" : "OF_LANES(vload)(0, from)\n",
                single_functions);
}

std::string finish_source(std::size_t group_size) {
  return concat(device_has_doubles() ? double_sums : kernel_prelude({}, row_precision::singles) + paired_sums,
                "#define GROUP ", group_size, "\n#define TEAM ", finish_team(group_size), '\n', finish_kernel);
}

}  // namespace stan_math_like::detail
