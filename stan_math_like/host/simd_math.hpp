// Vectors of doubles, and their exp and log. Include it only in a file that is built for one vector width.
//
// The C library's vector routines leave special values to a slow scalar path, and masked lanes often hold them. These
// have no such path. Each is within 2 ulps, which test/host checks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace stan_math_like::detail {

template <int Lanes, typename T>
struct vector_of {
  using type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

template <int Lanes>
struct simd {
  using real = typename vector_of<Lanes, double>::type;
  using bits = typename vector_of<Lanes, std::uint64_t>::type;
  using wide = real;  // A running sum.

  static constexpr double infinity = __builtin_inf();
  static constexpr double ln2_high = 0x1.62e42feep-1;  // Has 32 bits, so its product with an exponent is exact.
  static constexpr double ln2_low = 0x1.a39ef35793c76p-33;

  static real all(double x) { return x - real{}; }

  template <typename T>
  static real load(const T* from) {
#ifdef __aarch64__
    if constexpr (sizeof(T) < sizeof(double)) return widened(from);
#endif
    if constexpr (sizeof(T) < sizeof(std::int32_t)) {
#ifdef __AVX2__
      // From the plain form below, g++ 12 widens each half by itself and joins them through the stack.
      __m128i packed{};
      __builtin_memcpy(&packed, from, Lanes * sizeof(T));
      if constexpr (Lanes == 4) {
        return _mm256_cvtepi32_pd(sizeof(T) == 1 ? _mm_cvtepi8_epi32(packed) : _mm_cvtepi16_epi32(packed));
      } else if constexpr (Lanes == 8) {
        return _mm512_maskz_cvtepi32_pd(0xff,
                                        sizeof(T) == 1 ? _mm256_cvtepi8_epi32(packed) : _mm256_cvtepi16_epi32(packed));
      }
#endif
      typename vector_of<Lanes, std::int32_t>::type wide{};
      for (int i = 0; i < Lanes; ++i) wide[i] = +from[i];
      return __builtin_convertvector(wide, real);
    } else {
      typename vector_of<Lanes, T>::type narrow;
      __builtin_memcpy(&narrow, from, sizeof narrow);
      return __builtin_convertvector(narrow, real);
    }
  }
  static void store(double* to, real x) { __builtin_memcpy(to, &x, sizeof x); }

  static double total(real x) {
    if constexpr (Lanes == 8) return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
    if constexpr (Lanes == 4) return (x[0] + x[2]) + (x[1] + x[3]);
    return x[0] + x[1];
  }

  /// Zero in the other lanes, whatever they held.
  static real first(std::size_t count, real x) {
    static constexpr double lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(lane_numbers) < static_cast<double>(count) ? x : real{};
  }

  static bool every(auto mask) {
#ifdef __AVX2__
    if constexpr (Lanes == 4) return _mm256_movemask_pd(real(mask)) == 0xf;
    if constexpr (Lanes == 8) return _mm512_movepi64_mask(__m512i(mask)) == 0xff;
#endif
    return (mask[0] & mask[1]) != 0;
  }

  static real fabs(real x) { return real(bits(x) & ~(std::uint64_t{1} << 63)); }

#ifdef __aarch64__
  static real sqrt(real x) { return vsqrtq_f64(x); }
  static real floor(real x) { return vrndmq_f64(x); }
#else
  static real sqrt(real x) {
    for (int i = 0; i < Lanes; ++i) x[i] = __builtin_sqrt(x[i]);
    return x;
  }

  static real floor(real x) {
    for (int i = 0; i < Lanes; ++i) x[i] = __builtin_floor(x[i]);
    return x;
  }
#endif

  static real exp(real x) {
    x = all(710) < x ? all(710) : x;
    const exp_parts parts = split_for_exp(all(-746) > x ? all(-746) : x);
    // 2^k goes on in two halves, so that overflow and gradual underflow come out of the multiplications.
    const bits biased = parts.k + 2 * 1023;
    const bits half = biased >> 1;
    return exp_series(parts.r) * real(half << 52) * real((biased - half) << 52);
  }

  static real log(real x) {
    const auto tiny = x < 0x1p-1022;
    log_parts parts = split_for_log(tiny ? x * 0x1p54 : x);
    parts.k -= tiny ? all(54) : real{};
    return with_edges(x, log_series(parts));
  }

  static real log1p(real x) { return with_edges(1.0 + x, log_series(split_for_log1p(x))); }

  // The halves of those three, which give the same bits for an argument strictly between `above` and `below`. A loop
  // over one half has a short chain of operations, so that the processor overlaps many of its iterations.
  struct ordinary_exp {
    static constexpr double above = -700, below = 700;
    static real anywhere(real x) { return exp(x); }
    static auto split(real x) { return split_for_exp(x); }
    static real finish(const auto& parts) { return real(bits(exp_series(parts.r)) + (parts.k << 52)); }
  };
  struct ordinary_log {
    static constexpr double above = 0x1p-1022, below = infinity;
    static real anywhere(real x) { return log(x); }
    static auto split(real x) { return split_for_log(x); }
    static real finish(const auto& parts) { return log_series(parts); }
  };
  struct ordinary_log1p : ordinary_log {
    static constexpr double above = -1;
    static real anywhere(real x) { return log1p(x); }
    static auto split(real x) { return split_for_log1p(x); }
  };

  /// `philox_uniform` of expr/scalar_ops.cpp, a round at a time: each waits for the last, so callers mix several.
  /// Only the low half of each word counts, and the high one is never cleared.
  class philox {
   public:
    philox(real seed, real stream, real counter) {
      split(seed, k0_, k1_), split(counter, x0_, x1_), split(stream, x2_, x3_);
    }
    void round() {
      const bits p = low_product(x0_, 0xD2511F53), q = low_product(x2_, 0xCD9E8D57);
      x0_ = (q >> 32) ^ (x1_ ^ k0_);
      x1_ = q;
      x2_ = (p >> 32) ^ (x3_ ^ k1_);
      x3_ = p;
      k0_ += 0x9E3779B9;
      k1_ += 0xBB67AE85;
    }
    real uniform() const { return (real((x1_ << 32 | (x0_ & 0xffffffff)) >> 12 | 0x3ff0000000000000) - 1.0) + 0x1p-53; }

   private:
    bits k0_, k1_, x0_, x1_, x2_, x3_;
  };

 private:
#ifdef __aarch64__
  /// From the plain forms, g++ 12 converts one lane at a time.
  template <typename T>
  static real widened(const T* from) {
    if constexpr (std::is_same_v<T, float>) {
      return vcvt_f64_f32(vld1_f32(from));
    } else {
      static_assert(std::is_signed_v<T>);
      return vcvtq_f64_s64(vmovl_s32(int32x2_t{from[0], from[1]}));
    }
  }
#endif

  /// Adding 2^52 leaves a whole number in the low bits.
  static void split(real whole, bits& low, bits& high) {
    const real top = floor(whole * 0x1p-32);
    high = bits(top + 0x1p52);
    low = bits((whole - top * 0x1p32) + 0x1p52);
  }

  static bits low_product(bits x, std::uint32_t factor) {
#ifdef __AVX2__
    if constexpr (Lanes == 4) return bits(_mm256_mul_epu32(__m256i(x), _mm256_set1_epi64x(factor)));
    if constexpr (Lanes == 8) return bits(_mm512_maskz_mul_epu32(0xff, __m512i(x), _mm512_set1_epi64(factor)));
#elif defined(__aarch64__)
    return vmull_n_u32(vmovn_u64(x), factor);
#endif
    return (x & 0xffffffff) * std::uint64_t{factor};
  }

  static constexpr std::uint64_t one = 0x3ff0000000000000;

  /// e^x = 2^k e^r, with |r| <= ln(2) / 2.
  struct exp_parts {
    bits k;  // In the low bits.
    real r;
  };

  static exp_parts split_for_exp(real x) {
    constexpr double rounder = 0x1.8p52;  // Adding it leaves the nearest integer in the low bits.
    const real shifted = x * 0x1.71547652b82fep0 + rounder;
    const real k = shifted - rounder;
    return {bits(shifted), (x - k * ln2_high) - k * ln2_low};
  }

  /// A Chebyshev fit, within 2e-17.
  static real exp_series(real r) {
    const real r2 = r * r;
    const real r4 = r2 * r2;
    const real low =
        (0.5000000000000001 + r * 0.16666666666666669) + r2 * (0.04166666666662413 + r * 0.008333333333330062);
    const real middle = (0.0013888888917213717 + r * 0.00019841269863053618) +
                        r2 * (2.4801521295954376e-05 + r * 2.7557268459997064e-06);
    const real high = 2.7620088445409746e-07 + r * 2.510038549551032e-08;
    return 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
  }

  static real with_edges(real x, real logarithm) {
    const real edge = x == 0 ? all(-infinity) : x < 0 ? all(__builtin_nan("")) : x;
    return (x > 0) & (x < infinity) ? logarithm : edge;
  }

  /// A number as 2^k (1 + f), with 1 + f in [sqrt(1/2), sqrt(2)). log(1 + f) is 2 atanh(s), at s = f / (2 + f).
  struct log_parts {
    real k;
    real f;
    real s;
  };

  /// Of a normal `x`, plus a tiny `lost` if there is one.
  static log_parts split_for_log(real x, auto... lost) {
    constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcd;
    const bits exponent = (bits(x) + (one - root_half)) >> 52;
    const real k = real(exponent | 0x4330000000000000) - (0x1p52 + 1023);
    const bits unscale = one - (exponent << 52);
    const real f = ((real(bits(x) + unscale) - 1.0) + ... + (k < 60 ? lost * real(one + unscale) : real{}));
    return {k, f, f / (2.0 + f)};
  }

  static log_parts split_for_log1p(real x) {
    const real sum = 1.0 + x;
    return split_for_log(sum, x - (sum - 1.0));
  }

  /// A Chebyshev fit, within 5e-18.
  static real log_series(const log_parts& x) {
    const real z = x.s * x.s;
    const real z2 = z * z;
    const real high = (0.18182889455674947 + z * 0.15331710618210773) + z2 * 0.14616585424888623;
    const real middle = (0.2857142862600327 + z * 0.22222211130259878) + z2 * high;
    const real tail = z * ((0.666666666666667 + z * 0.39999999999899444) + z2 * middle);
    // 2 s = f - s f, which keeps the rounding of s out of the leading term.
    return x.k * ln2_high + (x.f - (x.s * (x.f - tail) - x.k * ln2_low));
  }
};

}  // namespace stan_math_like::detail
