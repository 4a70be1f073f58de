// The No-U-Turn sampler as Stan defines it: multinomial draws from a doubling trajectory, biased towards its newer
// half, with U-turns tested over each subtree and across the seam of each pair (Betancourt, arXiv 1701.02434).
//
// No vector is ever copied. Each leapfrog step writes a pooled point, and trees count their uses of their ends and
// their candidate. The pool stops growing once the deepest tree has been seen. A tree is built like a binary counter,
// in one loop whose only unforeseeable branch is the one that ends it.
//
// Static HMC takes the same steps, a given number of them. Both leave the work on vectors to `on_host` or `on_device`.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/samplers/metric.hpp"

namespace stan_math_like::detail {

class residence;
class trajectory_scope;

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
  ~nuts();
  nuts(const nuts&) = delete;
  nuts& operator=(const nuts&) = delete;

  const model& target() const { return target_; }
  const phase_point& current() const { return *current_; }

  /// Comes before the first transition. The density and the gradient must be finite there.
  void move_to(std::span<const double> position);

  transition_report transition(double step_size, int max_depth);
  /// Static HMC: the end of the trajectory, or else its start.
  transition_report static_transition(double step_size, int steps);

  /// Doubles or halves `step_size` until one leapfrog step's acceptance probability crosses 0.8.
  double search_step_size(double step_size);

 private:
  struct pooled_point : phase_point {
    using phase_point::phase_point;
    int users = 0;
  };

  /// `factor * exp(log_scale)`. The scale is zero unless the energy has moved by hundreds, so that sums of weights
  /// need no logarithms.
  struct weight {
    double factor = 1;
    double log_scale = 0;
  };

  /// It is one user of each of its three points.
  struct subtree {
    pooled_point* first;
    pooled_point* last;
    pooled_point* candidate;
    weight total;
  };

  /// A finished subtree of one depth, which waits for its twin.
  struct level {
    subtree tree;
    padded_vector momentum_sum;
  };

  struct on_host;
  struct on_device;

  static void share_scale(weight& a, weight& b);

  void make_room(int depth);
  void free_all_but_current();
  trajectory_scope begin_transition();
  void draw_momentum();
  void evaluate(phase_point& point);
  void leapfrog(const phase_point& from, double step, phase_point& to);
  transition_report build_tree(auto vectors, double step_size, int max_depth);
  transition_report build_tree_widely(double step_size, int max_depth);
  transition_report build_tree_on_host(double step_size, int max_depth);
  transition_report take_steps(auto vectors, double step_size, int steps);
  transition_report in_chosen_place(const auto& here, const auto& there);

  const model& target_;
  const metric& geometry_;
  rng& random_;
  rejection_listener on_rejection_;

  std::vector<std::unique_ptr<pooled_point>> pool_;
  std::vector<pooled_point*> free_;  // A stack with room for all. Its height is a local of `build_tree`.
  pooled_point* current_ = nullptr;
  padded_vector trajectory_sum_;
  std::vector<level> levels_;
  double start_energy_ = 0;
  std::unique_ptr<residence> residence_;  // Null for a chain that never leaves the host.
};

}  // namespace stan_math_like::detail
