// Vectors of doubles, and their exp and log. Include it only in a file that is built for one vector width.
//
// The C library's vector routines leave special values to a slow scalar path, and masked lanes often hold them. These
// have no such path. Each is within 2 ulps, which test/host checks.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __AVX2__
#include <immintrin.h>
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

  static constexpr double infinity = __builtin_inf();
  static constexpr double ln2_high = 0x1.62e42feep-1;  // Has 32 bits, so its product with an exponent is exact.
  static constexpr double ln2_low = 0x1.a39ef35793c76p-33;

  static real all(double x) { return x - real{}; }

  template <typename T>
  static real load(const T* from) {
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

  static real fabs(real x) { return real(bits(x) & ~(std::uint64_t{1} << 63)); }

  static real sqrt(real x) {
    for (int i = 0; i < Lanes; ++i) x[i] = __builtin_sqrt(x[i]);
    return x;
  }

  static real floor(real x) {
    for (int i = 0; i < Lanes; ++i) x[i] = __builtin_floor(x[i]);
    return x;
  }

  /// e^x = 2^k e^r, with |r| <= ln(2) / 2, where the Taylor series to r^13 is exact to 4e-18.
  static real exp(real x) {
    constexpr double rounder = 0x1.8p52;  // Adding it leaves the nearest integer in the low bits.
    x = all(710) < x ? all(710) : x;
    x = all(-746) > x ? all(-746) : x;
    const real shifted = x * 0x1.71547652b82fep0 + rounder;
    const real k = shifted - rounder;
    const real r = (x - k * ln2_high) - k * ln2_low;
    const real r2 = r * r;
    const real r4 = r2 * r2;
    const real low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    const real middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    const real high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
    const real series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
    // 2^k goes on in two halves, so that overflow and gradual underflow come out of the multiplications.
    const bits biased = bits(shifted) + 2 * 1023;
    const bits half = biased >> 1;
    return series * real(half << 52) * real((biased - half) << 52);
  }

  static real log(real x) {
    const auto tiny = x < 0x1p-1022;
    return with_edges(x, log_of_normal(tiny ? x * 0x1p54 : x, tiny ? all(54) : real{}, real{}));
  }

  static real log1p(real x) {
    const real sum = 1.0 + x;
    return with_edges(sum, log_of_normal(sum, real{}, x - (sum - 1.0)));
  }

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
#endif
    return (x & 0xffffffff) * std::uint64_t{factor};
  }

  static real with_edges(real x, real logarithm) {
    const real edge = x == 0 ? all(-infinity) : x < 0 ? all(__builtin_nan("")) : x;
    return (x > 0) & (x < infinity) ? logarithm : edge;
  }

  /// log(x + lost) - shift ln(2), for a tiny `lost`. With x = 2^k m and m in [sqrt(1/2), sqrt(2)), log(m) is 2 atanh(s)
  /// at s = (m - 1) / (m + 1), whose series to s^21 is exact to 1e-18.
  static real log_of_normal(real x, real shift, real lost) {
    constexpr std::uint64_t one = 0x3ff0000000000000;
    constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcd;
    const bits exponent = (bits(x) + (one - root_half)) >> 52;
    const real k = real(exponent | 0x4330000000000000) - (0x1p52 + 1023) - shift;
    const bits unscale = one - (exponent << 52);
    const real f = (real(bits(x) + unscale) - 1.0) + (k < 60 ? lost * real(one + unscale) : real{});
    const real s = f / (2.0 + f);
    const real z = s * s;
    const real z2 = z * z;
    const real z4 = z2 * z2;
    const real low = (2.0 / 3 + z * (2.0 / 5)) + z2 * (2.0 / 7 + z * (2.0 / 9));
    const real middle = (2.0 / 11 + z * (2.0 / 13)) + z2 * (2.0 / 15 + z * (2.0 / 17));
    const real tail = z * (low + z4 * (middle + z4 * (2.0 / 19 + z * (2.0 / 21))));
    // 2 s = f - s f, which keeps the rounding of s out of the leading term.
    return k * ln2_high + (f - (s * (f - tail) - k * ln2_low));
  }
};

}  // namespace stan_math_like::detail
