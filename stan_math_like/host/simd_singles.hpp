// Vectors of floats, and their exp and log. Include it only in a file that is built for one vector width.
//
// Each function is within 2 ulps, which test/host checks. Where a float may have lost what a double would have kept,
// near either end of its range, they give NaN. Comparisons and choices hand it on, so it reaches every total that it
// has a say in, and the stage then runs again in doubles.
#pragma once

#include "stan_math_like/host/simd_math.hpp"

namespace stan_math_like::detail {

template <int Lanes>
struct simd_singles {
  using real = typename vector_of<Lanes, float>::type;
  using bits = typename vector_of<Lanes, std::int32_t>::type;
  using doubles = simd<Lanes / 2>;

  /// A running sum, in doubles.
  struct wide {
    typename doubles::real low, high;

    void operator+=(real x) { low += half_of(x, 0), high += half_of(x, 1); }
    wide operator+(const wide& other) const { return {low + other.low, high + other.high}; }
  };

  static real all(double x) { return static_cast<float>(x) - real{}; }
  static real all(float x) { return x - real{}; }
  static real all(int x) { return static_cast<float>(x) - real{}; }

  template <typename T>
  static real load(const T* from) {
#ifdef __AVX2__
    // As for doubles, g++ 12 would widen each half by itself.
    if constexpr (sizeof(T) < sizeof(std::int32_t)) {
      std::conditional_t<Lanes * sizeof(T) <= 16, long_pair, long_four> packed{};
      __builtin_memcpy(&packed, from, Lanes * sizeof(T));
      if constexpr (Lanes == 8) {
        return _mm256_cvtepi32_ps(sizeof(T) == 1 ? _mm256_cvtepi8_epi32(packed) : _mm256_cvtepi16_epi32(packed));
      } else if constexpr (Lanes == 16 && sizeof(T) == 1) {
        return __builtin_convertvector(bits(_mm512_maskz_cvtepi8_epi32(0xffff, packed)), real);
      } else if constexpr (Lanes == 16) {
        return __builtin_convertvector(bits(_mm512_maskz_cvtepi16_epi32(0xffff, packed)), real);
      }
    }
#endif
    typename vector_of<Lanes, T>::type given;
    __builtin_memcpy(&given, from, sizeof given);
    if constexpr (sizeof(T) < sizeof(std::int32_t)) {
      return __builtin_convertvector(__builtin_convertvector(given, bits), real);
    } else {
      return __builtin_convertvector(given, real);
    }
  }
  static void store(float* to, real x) { __builtin_memcpy(to, &x, sizeof x); }
  static void store(double* to, real x) {
    doubles::store(to, half_of(x, 0)), doubles::store(to + Lanes / 2, half_of(x, 1));
  }

  static double total(const wide& x) { return doubles::total(x.low + x.high); }
  static double total(real x) { return doubles::total(half_of(x, 0) + half_of(x, 1)); }

  /// Zero in the other lanes, whatever they held.
  static real first(std::size_t count, real x) {
    static constexpr float lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(lane_numbers) < static_cast<float>(count) ? x : real{};
  }

  /// `result`, or NaN where `a` or `b` is.
  static real unless_lost(real a, real b, real result) {
#ifdef __AVX2__
    if constexpr (Lanes == 8) return _mm256_or_ps(result, _mm256_cmp_ps(a, b, _CMP_UNORD_Q));
#endif
    return real(bits(result) | (a != a) | (b != b));  // NOLINT(misc-redundant-expression)
  }

  static real fabs(real x) { return real(bits(x) & 0x7fffffff); }
  static real sqrt(real x) {
    for (int i = 0; i < Lanes; ++i) x[i] = __builtin_sqrtf(x[i]);
    return x;
  }

  /// Zero below the normal floats. The series is a Chebyshev fit, within 1e-8.
  static real exp(real x) {
    constexpr float rounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
    const real shifted = x * 1.44269504F + rounder;
    const real k = shifted - rounder;
    const real r = (x - k * ln2_high) - k * ln2_low;
    const real r2 = r * r;
    const real series = (0.5F + r * 0.166665778F) + r2 * ((0.0416665561F + r * 0.00836317334F) + r2 * 0.00139261759F);
    const auto result = real(natural(1.0F + (r + r2 * series)) + (natural(shifted) << 23));
    return x <= 80.0F ? x < -87.0F ? real{} : result : all(__builtin_nanf(""));
  }

  /// What `exp` drops is less than a rounding of any argument that this takes.
  static real log(real x) { return between(0x1p-100F, x, logarithm(x)); }

  /// Closer to -1, an argument's own rounding would leave its sum with 1 under four digits.
  static real log1p(real x) {
    const real sum = 1.0F + x;
    return between(0x1p-12F, sum, logarithm(sum, x - (sum - 1.0F)));
  }

 private:
  using natural = typename vector_of<Lanes, std::uint32_t>::type;
  using long_pair = typename vector_of<2, long long>::type;
  using long_four = typename vector_of<4, long long>::type;

  static constexpr float ln2_high = 0x1.62e4p-1F;  // Has 15 bits, so its product with an exponent is exact.
  static constexpr float ln2_low = 0x1.7f7d1cp-20F;

  static typename doubles::real half_of(real x, int which) {
#ifdef __AVX2__
    if constexpr (Lanes == 8)
      return _mm256_cvtps_pd(which == 0 ? _mm256_castps256_ps128(x) : _mm256_extractf128_ps(x, 1));
#endif
    const auto both = __builtin_convertvector(x, typename vector_of<Lanes, double>::type);
    typename doubles::real half;
    __builtin_memcpy(&half, reinterpret_cast<const char*>(&both) + which * sizeof half, sizeof half);
    return half;
  }

  static real between(float least, real x, real result) {
    return (x >= least) & (x < __builtin_inff()) ? result : all(__builtin_nanf(""));
  }

  /// Of a normal `x`, plus a tiny `lost` if there is one. The steps are those of simd_math.hpp, and the fit is within
  /// 3e-9.
  static real logarithm(real x, auto... lost) {
    constexpr std::uint32_t one = 0x3f800000, root_half = 0x3f3504f3;
    const natural exponent = (natural(x) + (one - root_half)) >> 23;
    const real k = __builtin_convertvector(bits(exponent) - 127, real);
    const natural unscale = one - (exponent << 23);
    const real f = ((real(natural(x) + unscale) - 1.0F) + ... + (k < 30.0F ? lost * real(one + unscale) : real{}));
    const real s = f / (2.0F + f);
    const real z = s * s;
    const real tail = z * (0.66666685F + z * (0.399887806F + z * 0.295799494F));
    return k * ln2_high + (f - (s * (f - tail) - k * ln2_low));
  }
};

}  // namespace stan_math_like::detail
