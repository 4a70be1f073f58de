#include "stan_math_like/expr/scalar_ops.hpp"

#include <cstdint>

namespace stan_math_like::detail {
namespace {

/// Lanes past the end of an array hold anything, and must not make the conversion undefined.
std::uint64_t whole(double x) { return x >= 0 && x < 0x1p53 ? static_cast<std::uint64_t>(x) : 0; }

}  // namespace

// Salmon, Moraes, Dror and Shaw (2011). opencl/prelude.cpp has the same steps for devices.
double philox_uniform(double seed, double stream, double counter) {
  using word = std::uint32_t;
  word key[] = {static_cast<word>(whole(seed)), static_cast<word>(whole(seed) >> 32)};
  word x[] = {static_cast<word>(whole(counter)), static_cast<word>(whole(counter) >> 32),
              static_cast<word>(whole(stream)), static_cast<word>(whole(stream) >> 32)};
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t p = std::uint64_t{0xD2511F53} * x[0];
    const std::uint64_t q = std::uint64_t{0xCD9E8D57} * x[2];
    x[0] = static_cast<word>(q >> 32) ^ x[1] ^ key[0];
    x[1] = static_cast<word>(q);
    x[2] = static_cast<word>(p >> 32) ^ x[3] ^ key[1];
    x[3] = static_cast<word>(p);
    key[0] += 0x9E3779B9;
    key[1] += 0xBB67AE85;
  }
  return (static_cast<double>((std::uint64_t{x[1]} << 32 | x[0]) >> 12) + 0.5) * 0x1p-52;
}

}  // namespace stan_math_like::detail
