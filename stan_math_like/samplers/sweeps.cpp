#include "stan_math_like/samplers/sweeps.hpp"

// Pointers are read before each loop: a store through a four_lanes may alias anything, and would force a reload.

// The loader picks a clone before ThreadSanitizer has started, and the instrumented choice would crash.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define STANFUSE_WIDE_SWEEP __attribute__((target_clones("avx2", "default")))
#else
#define STANFUSE_WIDE_SWEEP
#endif

namespace stan_math_like::detail {
namespace {

using four_lanes = lane_group::four_lanes;

[[gnu::always_inline]] inline double lane_total(const four_lanes& x) { return (x[0] + x[2]) + (x[1] + x[3]); }

}  // namespace

STANFUSE_WIDE_SWEEP void kick_and_drift(const phase_point& from, const padded_vector& scale, double step,
                                        phase_point& to) {
  const lane_group* scales = scale.groups();
  const lane_group* position = from.position.groups();
  const lane_group* gradient = from.gradient.groups();
  const lane_group* momentum = from.momentum.groups();
  lane_group* new_position = to.position.groups();
  lane_group* new_momentum = to.momentum.groups();
  for (std::size_t i = 0, groups = scale.group_count(); i < groups; ++i) {
    const four_lanes stride = step * scales[i].lanes;
    const four_lanes kicked = momentum[i].lanes + 0.5 * stride * gradient[i].lanes;
    new_momentum[i].lanes = kicked;
    new_position[i].lanes = position[i].lanes + stride * kicked;
  }
}

STANFUSE_WIDE_SWEEP double closing_kick(const padded_vector& scale, double step, phase_point& point) {
  const lane_group* scales = scale.groups();
  const lane_group* gradient = point.gradient.groups();
  lane_group* momentum = point.momentum.groups();
  four_lanes squares{};
  for (std::size_t i = 0, groups = scale.group_count(); i < groups; ++i) {
    const four_lanes kicked = momentum[i].lanes + 0.5 * step * scales[i].lanes * gradient[i].lanes;
    momentum[i].lanes = kicked;
    squares += kicked * kicked;
  }
  return lane_total(squares);
}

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
  const lane_group* first = directions.groups();
  lane_group* target = x.groups();
  std::size_t k = 0;
  // Four at a time: one sum alone would wait on its own additions.
  for (; k + 4 <= factors.size(); k += 4) {
    const lane_group* const u[] = {first + k * groups, first + (k + 1) * groups, first + (k + 2) * groups,
                                   first + (k + 3) * groups};
    four_lanes a{}, b{}, c{}, d{};
    for (std::size_t i = 0; i < groups; ++i) {
      const four_lanes value = target[i].lanes;
      a += u[0][i].lanes * value;
      b += u[1][i].lanes * value;
      c += u[2][i].lanes * value;
      d += u[3][i].lanes * value;
    }
    const double shares[] = {factors[k] * lane_total(a), factors[k + 1] * lane_total(b), factors[k + 2] * lane_total(c),
                             factors[k + 3] * lane_total(d)};
    for (std::size_t i = 0; i < groups; ++i) {
      target[i].lanes += (shares[0] * u[0][i].lanes + shares[1] * u[1][i].lanes) +
                         (shares[2] * u[2][i].lanes + shares[3] * u[3][i].lanes);
    }
  }
  for (; k < factors.size(); ++k) {
    lane_add_scaled(factors[k] * lane_dot(first + k * groups, target, groups), first + k * groups, target, groups);
  }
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

STANFUSE_WIDE_SWEEP bool join_stretches(const stretch_momenta& early, const stretch_momenta& late, padded_vector& sum) {
  const lane_group* start = early.first.groups();
  const lane_group* before_seam = early.last.groups();
  const lane_group* after_seam = late.first.groups();
  const lane_group* finish = late.last.groups();
  const lane_group* early_sum = early.sum.groups();
  const lane_group* late_sum = late.sum.groups();
  lane_group* joined = sum.groups();
  four_lanes whole_start{}, whole_finish{}, early_start{}, early_finish{}, late_start{}, late_finish{};
  for (std::size_t i = 0, groups = sum.group_count(); i < groups; ++i) {
    const four_lanes whole = early_sum[i].lanes + late_sum[i].lanes;
    const four_lanes early_extended = early_sum[i].lanes + after_seam[i].lanes;
    const four_lanes late_extended = late_sum[i].lanes + before_seam[i].lanes;
    whole_start += whole * start[i].lanes;
    whole_finish += whole * finish[i].lanes;
    early_start += early_extended * start[i].lanes;
    early_finish += early_extended * after_seam[i].lanes;
    late_start += late_extended * before_seam[i].lanes;
    late_finish += late_extended * finish[i].lanes;
    joined[i].lanes = whole;
  }
  return lane_total(whole_start) > 0 && lane_total(whole_finish) > 0 && lane_total(early_start) > 0 &&
         lane_total(early_finish) > 0 && lane_total(late_start) > 0 && lane_total(late_finish) > 0;
}

STANFUSE_WIDE_SWEEP bool join_points(const padded_vector& early, const padded_vector& late, padded_vector& sum) {
  const lane_group* start = early.groups();
  const lane_group* finish = late.groups();
  lane_group* joined = sum.groups();
  four_lanes along_start{}, along_finish{};
  for (std::size_t i = 0, groups = sum.group_count(); i < groups; ++i) {
    const four_lanes whole = start[i].lanes + finish[i].lanes;
    along_start += whole * start[i].lanes;
    along_finish += whole * finish[i].lanes;
    joined[i].lanes = whole;
  }
  return lane_total(along_start) > 0 && lane_total(along_finish) > 0;
}

}  // namespace stan_math_like::detail
