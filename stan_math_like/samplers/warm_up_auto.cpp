// An attempt has up to three stages. Where the start comes with a whole metric, a *pilot* keeps it until there are
// enough draws for a better one. Then the warm-up from draws and gradients runs. In its first quarter the centring is
// chosen a few times, and each time it starts afresh from the latest draws, in their new coordinates.
#include "stan_math_like/samplers/warm_up_auto.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/samplers/warm_up_watches.hpp"

namespace stan_math_like::detail {
namespace {

/// In shares of an attempt's iterations.
constexpr std::array centring_times{0.03, 0.07, 0.14, 0.25};
constexpr std::array sparse_times{0.07, 0.14, 0.25};
constexpr int fewest_draws_to_fit = 20;
constexpr std::size_t most_restarts = 3;

/// The latest positions, in the model's coordinates and within a bound on memory.
class recent_draws {
 public:
  explicit recent_draws(std::size_t dimension)
      : dimension_(dimension),
        capacity_(std::clamp<std::size_t>((std::size_t{1} << 20) / dimension, fewest_draws_to_fit, 200)) {}

  std::span<double> add() {
    const std::size_t start = added_++ % capacity_ * dimension_;
    ring_.resize(std::max(ring_.size(), start + dimension_));
    return {&ring_[start], dimension_};
  }

  /// The last `count` or as many as there are, the newest last.
  std::vector<std::span<const double>> latest(std::size_t count) const {
    std::vector<std::span<const double>> draws;
    for (std::size_t n = added_ - std::min({count, added_, capacity_}); n < added_; ++n) {
      draws.emplace_back(&ring_[n % capacity_ * dimension_], dimension_);
    }
    return draws;
  }

  std::vector<double> mean(std::size_t count) const {
    const std::vector<std::span<const double>> draws = latest(count);
    std::vector<double> sum(dimension_);
    for (const std::span<const double> draw : draws) add_multiple(1 / static_cast<double>(draws.size()), draw, sum);
    return sum;
  }

  void exchange(state_archive& archive) { archive(added_, ring_); }

 private:
  std::size_t dimension_;
  std::size_t capacity_;
  std::size_t added_ = 0;
  std::vector<double> ring_;
};

/// At a draw of the posterior that a metric was made for, each whitened slope is about 1.
bool suits_metric(const phase_point& point, const metric& geometry) {
  phase_point at_rest(geometry.dimension());
  at_rest.gradient = point.gradient;
  const double squares = 2 * geometry.finish_step(2, at_rest);
  return squares < 4 * static_cast<double>(geometry.dimension()) + 30;
}

class auto_warm_up final : public warm_up {
 public:
  auto_warm_up(const auto_setup& setup, const adaptation_settings& settings, int iterations, nuts& sampler,
               metric& geometry)
      : setup_(setup),
        settings_(settings),
        iterations_(iterations),
        sampler_(sampler),
        geometry_(geometry),
        pilot_tuner_(settings),
        draws_(geometry.dimension()) {}

  double begin(double step_size, const message_sink& /*say*/) override {
    const auto_settings& guidance = setup_.guidance;
    is_refit_ = guidance.has_metric && suits_metric(sampler_.current(), geometry_);
    if (is_refit_) return begin_attempt(step_size, true);
    std::vector<double> own(geometry_.dimension());
    setup_.target.map.to_model(sampler_.current().position, own);
    setup_.target.map = {};
    return start_from(std::move(own), guidance.tries_other_starts ? guidance.radius : 0, step_size);
  }

  double learn(int iteration, const transition_report& report) override {
    const bool may_restart = 2 * iteration < iterations_ && setup_.notes.restarts.size() < most_restarts;
    if (watch_.sees_stuck(report, sampler_.current().log_density) && may_restart) {
      if (const std::optional<double> step_size = start_again(iteration + 1)) return *step_size;
    }
    const int done = iteration + 1 - first_;
    if (4 * done <= length()) setup_.target.map.to_model(sampler_.current().position, draws_.add());
    watch_steps(done, report);
    const bool was_pilot = done <= pilot_;
    const double step_size = was_pilot ? learn_in_pilot(done, report) : inner_->learn(done - 1, report);
    setup_.notes.directions = geometry_.correction().variances.size();
    setup_.notes.basis_terms = geometry_.basis().weights.size();
    if (done == length()) return step_size * spread_.caution(settings_.delta);
    const auto is_now = [&](double share) { return done == static_cast<int>(share * length()); };
    const bool is_early = done < fewest_draws_to_fit || (is_refit_ && done < pilot_);
    if (may_be_nested_ && !is_early && std::ranges::any_of(centring_times, is_now)) {
      if (const std::optional<double> renewed = choose_centring(done, step_size)) return *renewed;
    }
    if (!is_early && done > pilot_ && std::ranges::any_of(sparse_times, is_now)) {
      if (const std::optional<double> renewed = choose_sparse(done, step_size)) return *renewed;
    }
    return done == pilot_ ? inner_->rebase(latest_draws(done), step_size, true) : step_size;
  }

  int depth_limit(int max_depth) const override { return takes_single_steps_ ? 1 : max_depth; }

  void exchange(state_archive& archive) override {
    archive(first_, pilot_, pilot_steps_, may_be_nested_, is_refit_, pilot_tuner_, watch_, ease_, spread_,
            takes_single_steps_, usual_steps_, draws_);
    if (archive.restoring()) make_inner();
    archive(*inner_);
  }

 private:
  int length() const { return iterations_ - first_; }

  // Raising the target at each divergence would quiet the alarm and leave the bias.
  void make_inner() {
    inner_ = make_fisher_warm_up(settings_, length(), sampler_, geometry_, on_divergence::keep_target);
  }

  double start_from(std::vector<double> own, double radius, double step_size) {
    const std::vector<nested_coordinate> hierarchy = find_hierarchy_in_neck(setup_.target.plain(), own);
    const auto effort = static_cast<std::size_t>(std::clamp(iterations_ / 2, 100, 1000));
    chosen_start start = search_start(setup_.target, hierarchy, std::move(own), radius, effort, setup_.random);
    setup_.notes.rivals = std::move(start.rivals);
    setup_.notes.abandoned_mode = start.abandoned_mode;
    const bool is_whole = start.shape.is_whole && settings_.low_rank;
    sampler_.move_to(start.position);
    geometry_.set_basis({});
    geometry_.set_inverse(std::move(start.shape.diagonal));
    geometry_.set_correction(is_whole ? std::move(start.shape.correction) : metric_correction{});
    return begin_attempt(step_size, is_whole);
  }

  /// The climb may be what led to the trap, so the second new start goes without one.
  std::optional<double> start_again(int done) {
    const double radius = setup_.guidance.radius > 0 ? setup_.guidance.radius : auto_settings{}.radius;
    std::optional<std::vector<double>> point = random_start(setup_.target.plain(), radius / 4, setup_.random);
    if (!point) return std::nullopt;
    setup_.notes.restarts.push_back(first_ = done);
    is_refit_ = false;
    setup_.target.map = {};
    geometry_ = metric(metric_kind::diagonal, geometry_.dimension());
    if (setup_.notes.restarts.size() != 2) return start_from(std::move(*point), radius, 1);
    sampler_.move_to(*point);
    return begin_attempt(1, false);
  }

  double begin_attempt(double step_size, bool has_whole_metric) {
    make_inner();
    draws_ = recent_draws(geometry_.dimension());
    ease_ = {};
    spread_ = {};
    takes_single_steps_ = false;
    may_be_nested_ = true;
    pilot_ = pilot_steps_ = 0;
    if (!has_whole_metric) return inner_->begin(step_size, {});
    // The estimate has one direction for each two draws. A short warm-up would not better the metric at all.
    const auto wanted = static_cast<int>(std::min<std::size_t>(5 * geometry_.dimension() / 2, 200));
    const bool is_short = length() < (is_refit_ ? 200 : 4 * fewest_draws_to_fit);
    pilot_ = is_short ? length() : std::clamp(wanted, fewest_draws_to_fit, length() / 4);
    step_size = sampler_.search_step_size(step_size);
    pilot_tuner_.restart(step_size);
    return step_size;
  }

  /// The step size is set by whole trajectories, and so is the centring.
  void watch_steps(int done, const transition_report& report) {
    if (2 * done > length() && done > pilot_ && !takes_single_steps_) spread_.add(report.step_size);
    ease_.add(report);
    usual_steps_ += (report.leapfrog_steps - usual_steps_) / std::min(done, 12);
    const double first = may_be_nested_ ? 0.3 : 0.1;
    takes_single_steps_ = ease_.is_easy() && done > pilot_ && done >= first * length() && done < 0.8 * length();
  }

  double learn_in_pilot(int done, const transition_report& report) {
    constexpr double costly_trajectory = 100;
    const double step_size = pilot_tuner_.learn(report.accept_stat);
    pilot_steps_ += report.leapfrog_steps;
    if (done >= fewest_draws_to_fit && 4 * done <= length() && pilot_steps_ > costly_trajectory * done) pilot_ = done;
    return done == pilot_ ? pilot_tuner_.settled() : step_size;
  }

  /// In the present coordinates.
  std::vector<density_point> latest_draws(std::size_t count) const {
    objective density(setup_.target, {});
    std::vector<density_point> draws;
    for (const std::span<const double> position : draws_.latest(count)) {
      if (density_point draw = density.at(setup_.target.map.from_model(position)); draw.usable()) {
        draws.push_back(std::move(draw));
      }
    }
    return draws;
  }

  /// Nothing if the coordinates are the model's, and stay so.
  std::optional<double> choose_centring(int done, double step_size) {
    const auto count = static_cast<std::size_t>(2 * done / 3);
    const std::vector<nested_coordinate> hierarchy = find_hierarchy(setup_.target.plain(), draws_.mean(count));
    may_be_nested_ = !hierarchy.empty();
    if (!may_be_nested_) return std::nullopt;
    centring& map = setup_.target.map;
    centring before = std::exchange(map, {});
    std::vector<density_point> draws = latest_draws(count);
    if (draws.size() < 3) {
      map = std::move(before);
      return std::nullopt;
    }
    map = centring::fitted(hierarchy, draws);
    if (map.empty() && before.empty()) return std::nullopt;
    sampler_.move_to(draws.back().position);
    geometry_.set_basis({});
    const bool was_pilot = done <= pilot_;
    pilot_ = 0;
    return inner_->rebase(draws, step_size, was_pilot);
  }

  /// Nothing if the metric is as it was. A correction can span all directions of a small model.
  std::optional<double> choose_sparse(int done, double step_size) {
    const bool may_gain = geometry_.dimension() > largest_whole_shape && !setup_.notes.sparse.is_hopeless;
    if (!may_gain || !settings_.low_rank || !setup_.target.map.empty() || takes_single_steps_) return std::nullopt;
    const std::vector<density_point> latest = latest_draws(2 * done / 3);
    const auto draws =
        choose_sparse_metric({latest, usual_steps_, step_size}, settings_, sampler_, geometry_, setup_.notes.sparse);
    return draws ? std::optional(inner_->rebase(*draws, step_size, true)) : std::nullopt;
  }

  auto_setup setup_;
  adaptation_settings settings_;
  int iterations_;
  nuts& sampler_;
  metric& geometry_;

  int first_ = 0;  // The iteration at which this attempt began.
  int pilot_ = 0;  // The attempt's iterations in the pilot.
  double pilot_steps_ = 0;
  bool may_be_nested_ = true;
  bool is_refit_ = false;  // Whether the pilot has an earlier run's metric.
  step_size_tuner pilot_tuner_;
  stuck_watch watch_;
  ease_watch ease_;
  step_spread spread_;
  bool takes_single_steps_ = false;
  double usual_steps_ = 0;  // Of the latest trajectories.
  recent_draws draws_;
  std::unique_ptr<rebasing_warm_up> inner_;
};

}  // namespace

void warm_up_notes::exchange(state_archive& archive) {
  std::size_t count = rivals.size();
  archive(restarts, abandoned_mode, sparse, directions, basis_terms, count);
  rivals.resize(count);
  for (rival_mode& rival : rivals) archive(rival.position, rival.log_ratio);
}

std::unique_ptr<warm_up> make_auto_warm_up(const auto_setup& setup, const adaptation_settings& settings, int iterations,
                                           nuts& sampler, metric& geometry) {
  return std::make_unique<auto_warm_up>(setup, settings, iterations, sampler, geometry);
}

}  // namespace stan_math_like::detail
