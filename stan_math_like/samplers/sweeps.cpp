#include "stan_math_like/samplers/sweeps.hpp"

#include <utility>

// The loader picks a clone before ThreadSanitizer has started, and the instrumented choice would crash.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define STANFUSE_WIDE_SWEEP __attribute__((target_clones("avx2", "default")))
#else
#define STANFUSE_WIDE_SWEEP
#endif

namespace stan_math_like::detail {
namespace {

/// Several directions at a time: one sum alone would wait on its own additions.
template <std::size_t... K>
[[gnu::always_inline]] inline void stretch_along_few(const lane_group* u, const double* factors, lane_group* x,
                                                     std::size_t groups, std::index_sequence<K...> /*directions*/) {
  four_lanes overlaps[sizeof...(K)] = {};
  for (std::size_t i = 0; i < groups; ++i) ((overlaps[K] += u[K * groups + i].lanes * x[i].lanes), ...);
  const double shares[] = {factors[K] * lane_total(overlaps[K])...};
  for (std::size_t i = 0; i < groups; ++i) x[i].lanes += ((shares[K] * u[K * groups + i].lanes) + ...);
}

}  // namespace

STANFUSE_WIDE_SWEEP double lane_dot(const lane_group* x, const lane_group* y, std::size_t groups) {
  four_lanes sum{};
  for (std::size_t i = 0; i < groups; ++i) sum += x[i].lanes * y[i].lanes;
  return lane_total(sum);
}

STANFUSE_WIDE_SWEEP void lane_add_scaled(double factor, const lane_group* x, lane_group* y, std::size_t groups) {
  for (std::size_t i = 0; i < groups; ++i) y[i].lanes += factor * x[i].lanes;
}

STANFUSE_WIDE_SWEEP void stretch_along(const padded_vector& directions, std::span<const double> factors,
                                       padded_vector& x) {
  const std::size_t groups = x.group_count();
  const auto take = [&](auto few) __attribute__((always_inline)) {
    const lane_group* next = directions.groups() + directions.group_count() - factors.size() * groups;
    stretch_along_few(next, factors.data(), x.groups(), groups, few);
    factors = factors.subspan(few.size());
  };
  while (factors.size() >= 6) take(std::make_index_sequence<6>());
  if (factors.size() >= 3) take(std::make_index_sequence<3>());
  if (factors.size() == 2) take(std::make_index_sequence<2>());
  if (factors.size() == 1) take(std::make_index_sequence<1>());
}

STANFUSE_WIDE_SWEEP void lane_multiply(const padded_vector& x, const padded_vector& y, padded_vector& product) {
  const lane_group* left = x.groups();
  const lane_group* right = y.groups();
  lane_group* result = product.groups();
  for (std::size_t i = 0, groups = x.group_count(); i < groups; ++i) result[i].lanes = left[i].lanes * right[i].lanes;
}

STANFUSE_WIDE_SWEEP void lane_add_product(const padded_vector& start, double factor, const padded_vector& x,
                                          const padded_vector& y, padded_vector& sum) {
  const lane_group* base = start.groups();
  const lane_group* left = x.groups();
  const lane_group* right = y.groups();
  lane_group* result = sum.groups();
  for (std::size_t i = 0, groups = x.group_count(); i < groups; ++i) {
    result[i].lanes = base[i].lanes + factor * left[i].lanes * right[i].lanes;
  }
}

}  // namespace stan_math_like::detail
