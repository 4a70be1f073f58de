#include "stan_math_like/samplers/nuts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/schedule/trajectory.hpp"

namespace stan_math_like::detail {
namespace {

constexpr double infinite_energy = std::numeric_limits<double>::infinity();
/// A rise in energy beyond this is a divergence.
constexpr double divergence_threshold = 1000;
/// Within this, 2^30 weights can be summed without overflow or underflow.
constexpr double plain_weight_range = 600;
constexpr double largest_step_size = 1e7;

}  // namespace

nuts::nuts(const model& target, const metric& geometry, rng& random, rejection_listener on_rejection)
    : target_(target),
      geometry_(geometry),
      random_(random),
      on_rejection_(std::move(on_rejection)),
      current_(fresh_point()),
      trajectory_sum_(geometry.dimension()),
      extension_sum_(geometry.dimension()) {}

void nuts::move_to(std::span<const double> position) {
  std::copy(position.begin(), position.end(), current_->position.begin());
  evaluate(*current_);
}

/// The lowest free point is taken, so the same few stay in cache.
nuts::point_ref nuts::fresh_point() {
  for (const auto& point : pool_) {
    if (point->users == 0) return point_ref(*point);
  }
  return point_ref(*pool_.emplace_back(std::make_unique<pooled_point>(geometry_.dimension())));
}

void nuts::draw_momentum() {
  padded_vector& momentum = current_->momentum;
  fill_standard_normal(momentum, random_);
  geometry_.begin_trajectory(*current_);
  start_energy_ = 0.5 * lane_dot(momentum.groups(), momentum.groups(), momentum.group_count()) - current_->log_density;
  current_->energy = start_energy_;
}

void nuts::evaluate(phase_point& point) {
  try {
    point.log_density = target_.log_density(point.position, point.gradient, {});
  } catch (const std::domain_error& rejection) {
    on_rejection_(rejection.what());
    point.log_density = -infinite_energy;
  }
}

nuts::point_ref nuts::leapfrog(const phase_point& from, double step) {
  point_ref next = fresh_point();
  geometry_.begin_step(from, step, *next);
  evaluate(*next);
  const double energy = geometry_.finish_step(step, *next) - next->log_density;
  next->energy = std::isfinite(energy) ? energy : infinite_energy;
  return next;
}

void nuts::share_scale(weight& a, weight& b) {
  if (a.log_scale == b.log_scale) return;
  const double scale = std::max(a.log_scale + std::log(a.factor), b.log_scale + std::log(b.factor));
  for (weight* each : {&a, &b}) *each = {std::exp(each->log_scale + std::log(each->factor) - scale), scale};
}

bool nuts::build_leaf(const phase_point& from, subtree& leaf) {
  leaf.first = leapfrog(from, signed_step_);
  leaf.last = leaf.first;
  leaf.candidate = leaf.first;
  const double log_weight = start_energy_ - leaf.first->energy;
  const double plain_weight = std::exp(log_weight);
  leaf.total = std::fabs(log_weight) < plain_weight_range ? weight{plain_weight, 0} : weight{1, log_weight};
  ++report_.leapfrog_steps;
  report_.accept_stat += std::min(1.0, plain_weight);
  report_.symmetric_accept_stat += 2 * std::min(1.0, plain_weight) / (1 + plain_weight);
  report_.divergent = log_weight < -divergence_threshold;
  return !report_.divergent;
}

/// Takes 2^depth steps on from `from`. Returns false after a divergence or a U-turn. A single point's momentum is its
/// own sum, so `momentum_sum` is written only above depth 0.
bool nuts::build_subtree(const phase_point& from, int depth, padded_vector& momentum_sum, subtree& tree) {
  if (depth == 0) return build_leaf(from, tree);
  if (!build_subtree(from, depth - 1, momentum_sum, tree)) return false;
  subtree late;
  padded_vector& late_sum = late_sums_[depth - 1];
  if (!build_subtree(*tree.last, depth - 1, late_sum, late)) return false;

  const bool no_turn = depth == 1 ? join_points(tree.first->momentum, late.first->momentum, momentum_sum)
                                  : join_stretches({tree.first->momentum, tree.last->momentum, momentum_sum},
                                                   {late.first->momentum, late.last->momentum, late_sum}, momentum_sum);
  share_scale(tree.total, late.total);
  tree.total.factor += late.total.factor;
  if (random_.uniform() * tree.total.factor < late.total.factor) tree.candidate = std::move(late.candidate);
  tree.last = std::move(late.last);
  return no_turn;
}

transition_report nuts::transition(double step_size, int max_depth) {
  const trajectory_scope steady([&] {
    const point_ref spare = fresh_point();
    std::copy(current_->position.begin(), current_->position.end(), spare->position.begin());
    evaluate(*spare);
  });
  draw_momentum();
  report_ = {.step_size = step_size};
  point_ref backward_end = current_;
  point_ref forward_end = current_;
  weight total;

  for (bool no_turn = true; no_turn && report_.tree_depth < max_depth; ++report_.tree_depth) {
    const int depth = report_.tree_depth;
    if (std::ssize(late_sums_) < depth) late_sums_.emplace_back(geometry_.dimension());
    const bool forward = random_.uniform() > 0.5;
    signed_step_ = forward ? step_size : -step_size;
    point_ref& near_end = forward ? forward_end : backward_end;
    const point_ref& far_end = forward ? backward_end : forward_end;

    subtree extension;
    if (!build_subtree(*near_end, depth, extension_sum_, extension)) break;

    share_scale(total, extension.total);
    if (random_.uniform() * total.factor < extension.total.factor) {
      current_ = std::move(extension.candidate);
      report_.moved = true;
    }
    total.factor += extension.total.factor;

    no_turn = depth == 0 ? join_points(near_end->momentum, extension.first->momentum, trajectory_sum_)
                         : join_stretches({far_end->momentum, near_end->momentum, trajectory_sum_},
                                          {extension.first->momentum, extension.last->momentum, extension_sum_},
                                          trajectory_sum_);
    near_end = std::move(extension.last);
  }
  report_.accept_stat /= report_.leapfrog_steps;
  report_.symmetric_accept_stat /= report_.leapfrog_steps;
  return report_;
}

double nuts::search_step_size(double step_size) {
  if (step_size > largest_step_size) return step_size;
  const auto accepts_easily = [&] {
    draw_momentum();
    return start_energy_ - leapfrog(*current_, step_size)->energy > std::log(0.8);
  };
  const bool growing = accepts_easily();
  while (accepts_easily() == growing) {
    step_size *= growing ? 2 : 0.5;
    if (step_size > largest_step_size) {
      throw std::runtime_error("Posterior is improper: no step is too long. Check that each parameter has a prior.");
    }
    if (step_size == 0) {
      throw std::runtime_error("No step size is small enough to be accepted. The density may not be continuous.");
    }
  }
  return step_size;
}

}  // namespace stan_math_like::detail
