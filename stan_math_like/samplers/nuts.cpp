#include "stan_math_like/samplers/nuts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>

#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/samplers/residence.hpp"
#include "stan_math_like/schedule/trajectory.hpp"

namespace stan_math_like::detail {
namespace {

constexpr double infinite_energy = std::numeric_limits<double>::infinity();
/// A rise in energy beyond this is a divergence.
constexpr double divergence_threshold = 1000;
/// Within this, 2^30 weights can be summed without overflow or underflow.
constexpr double plain_weight_range = 600;
constexpr double largest_step_size = 1e7;

[[gnu::always_inline]] inline void set_energy(phase_point& point, double kinetic_energy) {
  const double energy = kinetic_energy - point.log_density;
  point.energy = std::isfinite(energy) ? energy : infinite_energy;
}

}  // namespace

[[gnu::always_inline]] inline void nuts::evaluate(phase_point& point) {
  try {
    point.log_density = target_.log_density(point.position, point.gradient, {});
  } catch (const std::domain_error& rejection) {
    on_rejection_(rejection.what());
    point.log_density = -infinite_energy;
  }
}

nuts::nuts(const model& target, const metric& geometry, rng& random, rejection_listener on_rejection)
    : target_(target),
      geometry_(geometry),
      random_(random),
      on_rejection_(std::move(on_rejection)),
      trajectory_sum_(geometry.dimension()),
      residence_(residence::for_chain(target, geometry, [this](phase_point& point) { evaluate(point); })) {
  make_room(0);
  current_ = pool_[0].get();
}

nuts::~nuts() = default;

void nuts::move_to(std::span<const double> position) {
  std::copy(position.begin(), position.end(), current_->position.begin());
  evaluate(*current_);
  if (residence_) residence_->note_move();
}

/// For an extension of this depth. The waiting subtrees use up to 3 * depth - 3 points and the trajectory 3; its start,
/// the newest leaf and the next take one each.
void nuts::make_room(int depth) {
  while (std::ssize(levels_) <= depth) levels_.push_back({{}, padded_vector(geometry_.dimension())});
  while (std::ssize(pool_) < 3 * depth + 3) pool_.push_back(std::make_unique<pooled_point>(geometry_.dimension()));
  free_.resize(pool_.size());
}

/// The lowest points come on top, so the same few stay in cache.
void nuts::free_all_but_current() {
  std::size_t height = 0;
  for (std::size_t k = pool_.size(); k-- > 0;) {
    free_[height] = pool_[k].get();
    height += pool_[k].get() != current_ ? 1 : 0;
  }
}

void nuts::draw_momentum() {
  padded_vector& momentum = current_->momentum;
  fill_standard_normal(momentum, random_);
  geometry_.begin_trajectory(*current_);
  start_energy_ = 0.5 * lane_dot(momentum.groups(), momentum.groups(), momentum.group_count()) - current_->log_density;
  current_->energy = start_energy_;
}

[[gnu::always_inline]] inline void nuts::leapfrog(const phase_point& from, double step, phase_point& to) {
  geometry_.begin_step(from, step, to);
  evaluate(to);
  set_energy(to, geometry_.finish_step(step, to));
}

struct nuts::on_host {
  nuts& chain;
  std::size_t groups = chain.trajectory_sum_.group_count();

  [[gnu::always_inline]] void leapfrog(const phase_point& from, double step, phase_point& to, int /*joins*/) const {
    chain.leapfrog(from, step, to);
  }
  [[gnu::always_inline]] bool join(const lane_group* early, const lane_group* late, lane_group* sum) const {
    return join_points(early, late, sum, groups);
  }
  [[gnu::always_inline]] bool join(stretch_momenta early, stretch_momenta late, lane_group* sum) const {
    return join_stretches(early, late, sum, groups);
  }
};

struct nuts::on_device {
  nuts& chain;
  resident_leapfrog& device;

  /// The leaf will be joined with this many of the waiting subtrees. Those tests go with the step, and share its wait.
  void leapfrog(const phase_point& from, double step, phase_point& to, int joins) const {
    lane_group* const sum = joins > 0 ? chain.levels_[joins].momentum_sum.groups() : nullptr;
    std::vector<resident_leapfrog::stretch_pair> further;
    for (int k = 1; k < joins; ++k) {
      const level& early = chain.levels_[k];
      further.push_back(
          {{early.tree.first->momentum.groups(), early.tree.last->momentum.groups(), early.momentum_sum.groups()},
           {chain.levels_[k - 1].tree.first->momentum.groups(), to.momentum.groups(), sum}});
    }
    set_energy(to, device.step(from, step, to, sum, further));
  }
  bool join(const lane_group* early, const lane_group* late, lane_group* sum) const {
    return join({early, early, early}, {late, late, late}, sum);
  }
  bool join(stretch_momenta early, stretch_momenta late, lane_group* sum) const {
    return device.join({early, late}, sum);
  }
};

[[gnu::always_inline]] inline void nuts::share_scale(weight& a, weight& b) {
  if (a.log_scale == b.log_scale) [[likely]]
    return;
  const double log_a = a.log_scale + std::log(a.factor), log_b = b.log_scale + std::log(b.factor);
  const double scale = std::max(log_a, log_b);
  a = {std::exp(log_a - scale), scale};
  b = {std::exp(log_b - scale), scale};
}

[[gnu::always_inline]] inline transition_report nuts::build_tree(auto vectors, double step_size, int max_depth) {
  transition_report report{.step_size = step_size};
  pooled_point** top = free_.data() + pool_.size() - 1;
  const auto release = [&](pooled_point* point) {
    *top = point;
    top += --point->users == 0 ? 1 : 0;
  };
  // Indexing, where a condition would be a branch on a coin's toss.
  const auto choose = [&](pooled_point* early, pooled_point* late, bool takes_late) {
    pooled_point* const both[] = {early, late};
    release(both[takes_late ? 0 : 1]);
    return both[takes_late ? 1 : 0];
  };
  // Taken a step ahead, so that a step need not wait to hear which candidate the last one has let go.
  pooled_point* next = *--top;
  pooled_point* const start = current_;
  start->users = 4;  // One more than the tree's, so that `moved` can tell it from a later point.
  pooled_point* ends[] = {start, start};
  pooled_point* candidate = start;
  weight total;

  for (bool goes_on = true; goes_on && report.tree_depth < max_depth;) {
    const int depth = report.tree_depth;
    if (std::ssize(levels_) <= depth) [[unlikely]] {
      const std::ptrdiff_t height = top - free_.data();
      const std::size_t known = pool_.size();
      make_room(depth);
      top = free_.data() + height;
      for (std::size_t k = known; k < pool_.size(); ++k) *top++ = pool_[k].get();
    }
    const int side = random_.uniform() > 0.5 ? 1 : 0;
    const double step = (2 * side - 1) * step_size;
    subtree tree{nullptr, ends[side], nullptr, {}};
    for (std::uint64_t leaf = 0; goes_on && leaf >> depth == 0; ++leaf) {
      pooled_point* const point = std::exchange(next, *--top);
      point->users = 3;
      vectors.leapfrog(*tree.last, step, *point, std::countr_one(leaf));
      const double log_weight = start_energy_ - point->energy;
      const double plain_weight = std::exp(log_weight);
      const double acceptance = std::min(1.0, plain_weight);
      tree = {point, point, point,
              std::fabs(log_weight) < plain_weight_range ? weight{plain_weight, 0} : weight{1, log_weight}};
      ++report.leapfrog_steps;
      report.accept_stat += acceptance;
      report.symmetric_accept_stat += 2 * acceptance / (1 + plain_weight);
      report.divergent = log_weight < -divergence_threshold;
      goes_on = !report.divergent;

      const int height = std::countr_one(leaf);
      lane_group* const sum = levels_[height].momentum_sum.groups();
      for (int k = 0; goes_on && k < height; ++k) {
        subtree& early = levels_[k].tree;
        goes_on = k == 0 ? vectors.join(early.first->momentum.groups(), point->momentum.groups(), sum)
                         : vectors.join({early.first->momentum.groups(), early.last->momentum.groups(),
                                         levels_[k].momentum_sum.groups()},
                                        {tree.first->momentum.groups(), point->momentum.groups(), sum}, sum);
        share_scale(early.total, tree.total);
        const double joined = early.total.factor + tree.total.factor;
        tree.candidate = choose(early.candidate, tree.candidate, random_.uniform() * joined < tree.total.factor);
        tree.total.factor = joined;
        release(early.last);
        release(std::exchange(tree.first, early.first));
      }
      levels_[height].tree = tree;
    }
    if (!goes_on) break;

    share_scale(total, tree.total);
    candidate = choose(candidate, tree.candidate, random_.uniform() * total.factor < tree.total.factor);
    total.factor += tree.total.factor;
    lane_group* const sum = trajectory_sum_.groups();
    goes_on = depth == 0 ? vectors.join(start->momentum.groups(), tree.last->momentum.groups(), sum)
                         : vectors.join({ends[1 - side]->momentum.groups(), ends[side]->momentum.groups(), sum},
                                        {tree.first->momentum.groups(), tree.last->momentum.groups(),
                                         levels_[depth].momentum_sum.groups()},
                                        sum);
    release(tree.first);
    release(std::exchange(ends[side], tree.last));
    ++report.tree_depth;
  }
  current_ = candidate;
  report.moved = candidate != start;
  report.accept_stat /= report.leapfrog_steps;
  report.symmetric_accept_stat /= report.leapfrog_steps;
  return report;
}

#if defined(__x86_64__)
[[gnu::target("avx2")]]
#endif
transition_report
nuts::build_tree_widely(double step_size, int max_depth) {
  return build_tree(on_host{*this}, step_size, max_depth);
}

inline transition_report nuts::build_tree_on_host(double step_size, int max_depth) {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2")) return build_tree(on_host{*this}, step_size, max_depth);
#endif
  return build_tree_widely(step_size, max_depth);
}

/// After a failure of the device the trajectory starts again with the same random numbers, so the failure has no say.
[[gnu::always_inline]] inline transition_report nuts::in_chosen_place(const auto& here, const auto& there) {
  if (!residence_) [[likely]] {
    draw_momentum();
    return here();
  }
  pooled_point* const start = current_;
  const rng before = random_;
  std::optional<transition_report> report;
  residence_->run([&](resident_leapfrog* device) {
    if (std::exchange(report, transition_report{})) {
      current_ = start;
      random_ = before;
      free_all_but_current();
      evaluate(*start);
    }
    if (device == nullptr) {
      draw_momentum();
      return report.emplace(here()).leapfrog_steps;
    }
    fill_standard_normal(start->momentum, random_);
    set_energy(*start, device->enter(*start));
    start_energy_ = start->energy;
    const int steps = report.emplace(there(on_device{*this, *device})).leapfrog_steps;
    device->leave(*current_);
    return steps;
  });
  return report.value();
}

trajectory_scope nuts::begin_transition() {
  free_all_but_current();
  return trajectory_scope([&] {
    if (residence_ && residence_->take_spare_step(*current_, *free_[0])) return;
    std::copy(current_->position.begin(), current_->position.end(), free_[0]->position.begin());
    evaluate(*free_[0]);
  });
}

transition_report nuts::transition(double step_size, int max_depth) {
  const trajectory_scope steady = begin_transition();
  return in_chosen_place([&] { return build_tree_on_host(step_size, max_depth); },
                         [&](on_device vectors) { return build_tree(vectors, step_size, max_depth); });
}

transition_report nuts::take_steps(auto vectors, double step_size, int steps) {
  transition_report report{.step_size = step_size};
  pooled_point* end = current_;
  // The way back would meet the same rejected point, so giving up there keeps the chain reversible.
  while (report.leapfrog_steps < steps && end->energy != infinite_energy) {
    pooled_point* const next = free_[report.leapfrog_steps++ % 2];
    vectors.leapfrog(*std::exchange(end, next), step_size, *next, 0);
  }
  const double log_weight = start_energy_ - end->energy, ratio = std::exp(log_weight);
  report.accept_stat = std::min(1.0, ratio);
  report.symmetric_accept_stat = 2 * report.accept_stat / (1 + ratio);
  report.divergent = log_weight < -divergence_threshold;
  report.moved = random_.uniform() < report.accept_stat;
  if (report.moved) current_ = end;
  return report;
}

transition_report nuts::static_transition(double step_size, int steps) {
  const trajectory_scope steady = begin_transition();
  return in_chosen_place([&] { return take_steps(on_host{*this}, step_size, steps); },
                         [&](on_device vectors) { return take_steps(vectors, step_size, steps); });
}

double nuts::search_step_size(double step_size) {
  if (step_size > largest_step_size) return step_size;
  free_all_but_current();
  const auto accepts_easily = [&] {
    draw_momentum();
    leapfrog(*current_, step_size, *free_[0]);
    return start_energy_ - free_[0]->energy > std::log(0.8);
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
