// The sampler's passes over its vectors, each fused as far as the gradient call between them allows.
//
// Vectors are padded with zeros to whole lanes, so no loop has a tail. Sums run lane by lane in a fixed order, and give
// the same bits with and without AVX2.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace stan_math_like::detail {

/// Four doubles. A vector of these is a padded, aligned vector of doubles.
struct alignas(32) lane_group {
  using four_lanes = double __attribute__((vector_size(32), may_alias));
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
  explicit phase_point(std::size_t dimension) : position(dimension), gradient(dimension), momentum(dimension) {}

  padded_vector position;
  padded_vector gradient;
  padded_vector momentum;
  /// The gradient, whitened too. Unused under a diagonal metric.
  padded_vector force;
  double log_density = 0;
  double energy = 0;
};

/// The leapfrog step up to the gradient call, under a diagonal metric: half a kick, then the drift.
void kick_and_drift(const phase_point& from, const padded_vector& scale, double step, phase_point& to);

/// The closing half kick. Returns the squared length of the momentum.
double closing_kick(const padded_vector& scale, double step, phase_point& point);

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
  const padded_vector& first;
  const padded_vector& last;
  const padded_vector& sum;
};

/// Writes the momentum sum of two adjoining stretches to `sum`, which may be `early.sum`. Returns whether they make no
/// U-turn: as a whole, nor either one with the adjoining point of the other.
bool join_stretches(const stretch_momenta& early, const stretch_momenta& late, padded_vector& sum);

/// The same for two single points, where the three tests are one.
bool join_points(const padded_vector& early, const padded_vector& late, padded_vector& sum);

}  // namespace stan_math_like::detail
