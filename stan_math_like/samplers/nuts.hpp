// The No-U-Turn sampler as Stan defines it: multinomial draws from a doubling trajectory, biased towards its newer
// half, with U-turns tested over each subtree and across the seam of each pair (Betancourt, arXiv 1701.02434).
//
// No vector is ever copied. Each leapfrog step writes a pooled point, and trees hold counted references to their ends
// and their candidate. The pool stops growing once the deepest tree has been seen.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/samplers/metric.hpp"

namespace stan_math_like::detail {

struct transition_report {
  double accept_stat = 0;
  /// The same with a fall in energy counted as an error, like a rise.
  double symmetric_accept_stat = 0;
  double step_size = 0;
  int tree_depth = 0;
  int leapfrog_steps = 0;
  bool divergent = false;
  bool moved = false;
};

class nuts {
 public:
  /// Hears why the model rejected a point.
  using rejection_listener = std::function<void(std::string_view)>;

  /// `geometry` may change between transitions.
  nuts(const model& target, const metric& geometry, rng& random, rejection_listener on_rejection);
  nuts(const nuts&) = delete;
  nuts& operator=(const nuts&) = delete;

  const model& target() const { return target_; }
  const phase_point& current() const { return *current_; }

  /// Comes before the first transition. The density and the gradient must be finite there.
  void move_to(std::span<const double> position);

  transition_report transition(double step_size, int max_depth);

  /// Doubles or halves `step_size` until one leapfrog step's acceptance probability crosses 0.8.
  double search_step_size(double step_size);

 private:
  struct pooled_point : phase_point {
    using phase_point::phase_point;
    int users = 0;
  };

  /// Keeps a pooled point from being reused.
  class point_ref {
   public:
    point_ref() = default;
    explicit point_ref(pooled_point& point) : point_(&point) { ++point.users; }
    point_ref(const point_ref& other) : point_(other.point_) {
      if (point_ != nullptr) ++point_->users;
    }
    point_ref(point_ref&& other) noexcept : point_(std::exchange(other.point_, nullptr)) {}
    point_ref& operator=(point_ref other) noexcept {
      std::swap(point_, other.point_);
      return *this;
    }
    ~point_ref() {
      if (point_ != nullptr) --point_->users;
    }
    phase_point& operator*() const { return *point_; }
    phase_point* operator->() const { return point_; }

   private:
    pooled_point* point_ = nullptr;
  };

  /// `factor * exp(log_scale)`. The scale is zero unless the energy has moved by hundreds, so that sums of weights
  /// need no logarithms.
  struct weight {
    double factor = 1;
    double log_scale = 0;
  };

  struct subtree {
    point_ref first;
    point_ref last;
    point_ref candidate;
    weight total;
  };

  static void share_scale(weight& a, weight& b);

  point_ref fresh_point();
  void draw_momentum();
  void evaluate(phase_point& point);
  point_ref leapfrog(const phase_point& from, double step);
  bool build_leaf(const phase_point& from, subtree& leaf);
  bool build_subtree(const phase_point& from, int depth, padded_vector& momentum_sum, subtree& tree);

  const model& target_;
  const metric& geometry_;
  rng& random_;
  rejection_listener on_rejection_;

  std::vector<std::unique_ptr<pooled_point>> pool_;
  point_ref current_;
  padded_vector trajectory_sum_;
  padded_vector extension_sum_;
  std::vector<padded_vector> late_sums_;  // For each depth, the momentum sum of a subtree's second half.

  // The transition under way.
  double signed_step_ = 0;
  double start_energy_ = 0;
  transition_report report_;
};

}  // namespace stan_math_like::detail
