// The sampler's passes over its vectors, each fused as far as the gradient call between them allows.
//
// Vectors are padded with zeros to whole lanes, so no loop has a tail. Sums run lane by lane in a fixed order, and give
// the same bits with and without AVX2. A step of a short vector takes less than a few calls would, so its passes are
// inline, and take the instructions of the function that they land in. They read their pointers before each loop: a
// store through a four_lanes may alias anything, and would force a reload.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace stan_math_like::detail {

using four_lanes = double __attribute__((vector_size(32), may_alias));

/// A vector of these is a padded, aligned vector of doubles.
struct alignas(32) lane_group {
  four_lanes lanes{};
};

class padded_vector {
 public:
  explicit padded_vector(std::size_t size = 0) : groups_((size + 3) / 4), size_(size) {}

  std::size_t size() const { return size_; }
  std::size_t group_count() const { return groups_.size(); }
  lane_group* groups() { return groups_.data(); }
  const lane_group* groups() const { return groups_.data(); }

  double* begin() { return reinterpret_cast<double*>(groups_.data()); }
  double* end() { return begin() + size_; }
  const double* begin() const { return reinterpret_cast<const double*>(groups_.data()); }
  const double* end() const { return begin() + size_; }
  double& operator[](std::size_t i) { return begin()[i]; }
  double operator[](std::size_t i) const { return begin()[i]; }

 private:
  std::vector<lane_group> groups_;
  std::size_t size_;
};

/// A point of a trajectory. The momentum is whitened: see metric.hpp.
struct phase_point {
  explicit phase_point(std::size_t size) : position(size), gradient(size), momentum(size), force(size) {}

  padded_vector position;
  padded_vector gradient;
  padded_vector momentum;
  /// The gradient, whitened too. Unused under a diagonal metric.
  padded_vector force;
  double log_density = 0;
  double energy = 0;
};

[[gnu::always_inline]] inline double lane_total(const four_lanes& x) {
  using two_lanes = double __attribute__((vector_size(16)));
  const two_lanes halves = two_lanes{x[0], x[1]} + two_lanes{x[2], x[3]};
  return halves[0] + halves[1];
}

/// Of their totals. It takes no branch, since which test of a U-turn fails cannot be foreseen.
[[gnu::always_inline]] inline unsigned both_positive(const four_lanes& x, const four_lanes& y) {
  return static_cast<unsigned>(lane_total(x) > 0) & static_cast<unsigned>(lane_total(y) > 0);
}

/// The leapfrog step up to the gradient call, under a diagonal metric: half a kick, then the drift.
[[gnu::always_inline]] inline void kick_and_drift(const phase_point& from, const padded_vector& scale, double step,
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

/// The closing half kick. Returns the squared length of the momentum.
[[gnu::always_inline]] inline double closing_kick(const padded_vector& scale, double step, phase_point& point) {
  const lane_group* scales = scale.groups();
  const double* gradient = point.gradient.begin();
  lane_group* momentum = point.momentum.groups();
  four_lanes squares{};
  for (std::size_t i = 0, groups = scale.group_count(); i < groups; ++i) {
    // One at a time, as a model writes them: a wide load would wait until the narrow stores had reached the cache.
    const volatile double* const g = gradient + 4 * i;
    const four_lanes kicked = momentum[i].lanes + 0.5 * step * scales[i].lanes * four_lanes{g[0], g[1], g[2], g[3]};
    momentum[i].lanes = kicked;
    squares += kicked * kicked;
  }
  return lane_total(squares);
}

/// Calls `use(k, group)` with each group of the product of a square matrix and `x`. The matrix has its columns one
/// after another, each padded like `x`.
template <typename Use>
[[gnu::always_inline]] inline void for_product(const padded_vector& matrix, const padded_vector& x, const Use& use) {
  const lane_group* columns = matrix.groups();
  const double* weights = x.begin();
  const std::size_t size = x.size(), groups = x.group_count();
  std::size_t k = 0;
  for (; k + 4 <= groups; k += 4) {
    four_lanes a{}, b{}, c{}, d{};
    for (std::size_t j = 0; j < size; ++j) {
      const lane_group* column = columns + j * groups + k;
      a += weights[j] * column[0].lanes;
      b += weights[j] * column[1].lanes;
      c += weights[j] * column[2].lanes;
      d += weights[j] * column[3].lanes;
    }
    use(k, a), use(k + 1, b), use(k + 2, c), use(k + 3, d);
  }
  for (; k < groups; ++k) {
    four_lanes even{}, odd{};
    std::size_t j = 0;
    for (; j + 2 <= size; j += 2) {
      even += weights[j] * columns[j * groups + k].lanes;
      odd += weights[j + 1] * columns[(j + 1) * groups + k].lanes;
    }
    if (j < size) even += weights[j] * columns[j * groups + k].lanes;
    use(k, even + odd);
  }
}

/// The first `groups` lane groups of a dot product, and of `y += factor * x`.
double lane_dot(const lane_group* x, const lane_group* y, std::size_t groups);
void lane_add_scaled(double factor, const lane_group* x, lane_group* y, std::size_t groups);

/// `x += factors[k] * (u . x) * u` for each of the orthonormal `directions`, which follow each other in one vector and
/// are padded like `x`.
void stretch_along(const padded_vector& directions, std::span<const double> factors, padded_vector& x);

/// `product = x * y` and `sum = start + factor * x * y`, element by element.
void lane_multiply(const padded_vector& x, const padded_vector& y, padded_vector& product);
void lane_add_product(const padded_vector& start, double factor, const padded_vector& x, const padded_vector& y,
                      padded_vector& sum);

/// The momenta of a stretch of trajectory: at its two ends, in the direction of travel, and their sum over it.
struct stretch_momenta {
  const lane_group* first;
  const lane_group* last;
  const lane_group* sum;
};

/// Writes the momentum sum of two adjoining stretches to `sum`, which may be that of either. Returns whether they make
/// no U-turn: as a whole, nor either one with the adjoining point of the other.
[[gnu::always_inline]] inline bool join_stretches(stretch_momenta early, stretch_momenta late, lane_group* sum,
                                                  std::size_t groups) {
  four_lanes whole_start{}, whole_finish{}, early_start{}, early_finish{}, late_start{}, late_finish{};
  for (std::size_t i = 0; i < groups; ++i) {
    const four_lanes whole = early.sum[i].lanes + late.sum[i].lanes;
    const four_lanes early_extended = early.sum[i].lanes + late.first[i].lanes;
    const four_lanes late_extended = late.sum[i].lanes + early.last[i].lanes;
    whole_start += whole * early.first[i].lanes;
    whole_finish += whole * late.last[i].lanes;
    early_start += early_extended * early.first[i].lanes;
    early_finish += early_extended * late.first[i].lanes;
    late_start += late_extended * early.last[i].lanes;
    late_finish += late_extended * late.last[i].lanes;
    sum[i].lanes = whole;
  }
  return both_positive(whole_start, whole_finish) & both_positive(early_start, early_finish) &
         both_positive(late_start, late_finish);
}

/// The same for two single points, where the three tests are one.
[[gnu::always_inline]] inline bool join_points(const lane_group* early, const lane_group* late, lane_group* sum,
                                               std::size_t groups) {
  four_lanes along_start{}, along_finish{};
  for (std::size_t i = 0; i < groups; ++i) {
    const four_lanes whole = early[i].lanes + late[i].lanes;
    along_start += whole * early[i].lanes;
    along_finish += whole * late[i].lanes;
    sum[i].lanes = whole;
  }
  return both_positive(along_start, along_finish);
}

}  // namespace stan_math_like::detail
