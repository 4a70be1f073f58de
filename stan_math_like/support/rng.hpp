// The sequential random number generator of a chain: Blackman and Vigna's xoshiro256++, seeded through SplitMix64.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace stan_math_like {

/// A standard uniform random bit generator. Different streams of one seed are independent.
class rng {
 public:
  using result_type = std::uint64_t;

  explicit rng(std::uint64_t seed, std::uint64_t stream = 0) {
    std::uint64_t counter = mix(seed) ^ mix(mix(stream) + golden);
    for (auto& word : state_) word = mix(counter += golden);
  }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  result_type operator()() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a;
    const std::uint64_t shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  /// Uniform on the open interval (0, 1).
  double uniform() { return (static_cast<double>((*this)() >> 12) + 0.5) * 0x1p-52; }

 private:
  static constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::array<std::uint64_t, 4> state_{};
};

}  // namespace stan_math_like
