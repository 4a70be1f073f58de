// The warm-up that takes the metric from draws and gradients together, as nutpie does (arXiv 2603.18845).
//
// Such an estimate is useful after a handful of draws, so it starts at once. It rests on the last whole window and the
// one under way, and windows grow. While the chain is still climbing to the posterior's bulk, its draws show the way
// there and not the posterior's shape, and a metric that trusts them can hold it back for good. So until then windows
// stay short, the diagonal moves by bounded factors, and there is no low-rank correction.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "stan_math_like/optimizers/quasi_newton.hpp"
#include "stan_math_like/samplers/fisher_metric.hpp"
#include "stan_math_like/samplers/warm_up.hpp"

namespace stan_math_like::detail {
namespace {

/// Where the log density is so low that its rounding hides the errors of a trajectory, L-BFGS leads the way out. It
/// goes no further, since it is drawn into funnels and against bounds.
std::vector<double> out_of_the_depths(const model& target, std::span<const double> start) {
  constexpr double floor = -1e12;
  objective density(target, {});
  quasi_newton climber({density, {start.begin(), start.end()}}, {.least_step = 0});
  while (climber.current().log_density < floor && climber.step() == optimizer_status::running) continue;
  return climber.current().position;
}

/// Tunes a step size that is about right already, in moves so small that a divergence is the posterior's doing and not
/// the tuner's. Each one may therefore raise the target, up to a quarter of its distance from 1.
class steady_tuner {
 public:
  void start(double step_size, double delta, on_divergence rule) {
    log_step_ = std::log(step_size);
    shortfall_ = 1 - delta;
    least_shortfall_ = rule == on_divergence::raise_target ? shortfall_ / 4 : shortfall_;
  }

  double learn(const transition_report& report, bool counts_for_average) {
    constexpr double gain = 0.25;
    constexpr double caution = 0.8;
    if (report.divergent) shortfall_ = std::max(least_shortfall_, caution * shortfall_);
    log_step_ += gain * (report.symmetric_accept_stat - 1 + shortfall_);
    if (counts_for_average) log_average_ += (log_step_ - log_average_) / ++averaged_;
    return std::exp(log_step_);
  }

  double settled() const { return std::exp(log_average_); }

 private:
  double log_step_ = 0;
  double shortfall_ = 0;
  double least_shortfall_ = 0;
  double log_average_ = 0;
  double averaged_ = 0;
};

class fisher_warm_up final : public rebasing_warm_up {
 public:
  fisher_warm_up(const adaptation_settings& settings, int iterations, nuts& sampler, metric& geometry,
                 on_divergence rule)
      : settings_(settings),
        rule_(rule),
        iterations_(iterations),
        short_windows_end_(std::min(100, static_cast<int>(0.3 * iterations))),
        steady_start_(std::max(30, static_cast<int>(0.3 * iterations))),
        metric_end_(static_cast<int>(0.8 * iterations)),
        sampler_(sampler),
        geometry_(geometry),
        older_(geometry.dimension()),
        newer_(geometry.dimension()),
        history_(geometry.dimension()),
        tuner_(settings) {}

  double begin(double step_size, const message_sink& /*say*/) override {
    sampler_.move_to(out_of_the_depths(sampler_.target(), sampler_.current().position));
    remember_draw();
    return restart_tuner(step_size);
  }

  double learn(int iteration, const transition_report& report) override {
    const bool steady = iteration >= steady_start_;
    if (iteration == steady_start_) steady_.start(tuner_.settled(), settings_.delta, rule_);
    double step_size = steady ? steady_.learn(report, iteration >= metric_end_) : tuner_.learn(report.accept_stat);
    if (iteration < metric_end_ && learn_metric(iteration, report) && !std::exchange(has_estimate_, true)) {
      step_size = restart_tuner(step_size);
    }
    if (iteration + 1 < iterations_) return step_size;
    return steady ? steady_.settled() : tuner_.settled();
  }

  double rebase(std::span<const density_point> draws, double step_size, bool has_arrived) override {
    older_ = newer_ = score_moments(geometry_.dimension());
    history_ = score_history(geometry_.dimension());
    for (density_point draw : draws) {
      to_basis(draw);
      older_.add(draw.position, draw.gradient);
      if (settings_.low_rank) history_.add(draw.position, draw.gradient);
    }
    climbing_ = climbing_ && !has_arrived;
    window_ = climbing_ ? window_ : std::max(window_, static_cast<double>(draws.size()));
    height_sum_ = 0;
    last_height_ = (climbing_ ? -1 : 1) * std::numeric_limits<double>::infinity();
    has_estimate_ = true;
    std::vector<double> inverse = older_.inverse_metric(geometry_.inverse());
    const bool corrects = settings_.low_rank && !climbing_;
    geometry_.set_correction(corrects ? history_.correction(draws.size(), inverse) : metric_correction{});
    geometry_.set_inverse(std::move(inverse));
    return restart_tuner(step_size);
  }

  void exchange(state_archive& archive) override {
    archive(older_, newer_, history_, tuner_, steady_, window_, height_sum_, last_height_, climbing_, has_estimate_);
  }

 private:
  double restart_tuner(double step_size) {
    step_size = sampler_.search_step_size(step_size);
    tuner_.restart(step_size);
    return step_size;
  }

  void to_basis(density_point& draw) const {
    geometry_.basis().to_basis(draw.position);
    geometry_.basis().gradient_to_basis(draw.gradient);
  }

  void remember_draw() {
    const phase_point& here = sampler_.current();
    height_sum_ += here.log_density;
    latest_.position.assign(here.position.begin(), here.position.end());
    latest_.gradient.assign(here.gradient.begin(), here.gradient.end());
    to_basis(latest_);
    older_.add(latest_.position, latest_.gradient);
    newer_.add(latest_.position, latest_.gradient);
    if (settings_.low_rank) history_.add(latest_.position, latest_.gradient);
  }

  /// Returns whether the metric has changed.
  bool learn_metric(int iteration, const transition_report& report) {
    constexpr int fewest_steps_to_trust = 8;
    if (report.moved && !(report.divergent && report.leapfrog_steps < fewest_steps_to_trust)) remember_draw();
    const bool turned = turn_window(iteration);
    if (older_.count() < 3) return false;
    const bool corrects = settings_.low_rank && !climbing_;
    const bool is_last = iteration + 1 == metric_end_;
    if (corrects && !turned && !is_last) return false;

    std::vector<double> inverse = older_.inverse_metric(geometry_.inverse());
    for (std::size_t i = 0; !corrects && i < inverse.size(); ++i) {
      inverse[i] = std::clamp(inverse[i], geometry_.inverse()[i] / 2, geometry_.inverse()[i] * 2);
    }
    geometry_.set_correction(corrects ? history_.correction(older_.count(), inverse) : metric_correction{});
    geometry_.set_inverse(std::move(inverse));
    return true;
  }

  /// Starts a new window if the present one is full and the next one fits.
  bool turn_window(int iteration) {
    constexpr double growth = 1.5;
    const auto count = static_cast<double>(newer_.count());
    if (count < window_) return false;
    const double height = height_sum_ / count;
    const bool early = iteration < short_windows_end_;
    // This is twice the standard deviation of a normal posterior's log density. In a funnel it wanders further, so a
    // rise in the later windows counts only if it has never stopped.
    const double usual_rise = std::sqrt(2.0 * static_cast<double>(geometry_.dimension()));
    const bool climbing = height - last_height_ > usual_rise && (early || climbing_);
    const double next = early || climbing ? window_ : growth * window_;
    if (iteration + next > metric_end_) return false;

    older_ = std::exchange(newer_, score_moments(geometry_.dimension()));
    window_ = next;
    climbing_ = climbing;
    last_height_ = height;
    height_sum_ = 0;
    return true;
  }

  adaptation_settings settings_;
  on_divergence rule_;
  int iterations_;
  int short_windows_end_;
  int steady_start_;
  int metric_end_;
  nuts& sampler_;
  metric& geometry_;

  density_point latest_;  // Kept for its memory.
  score_moments older_;   // Since the start of the last whole window.
  score_moments newer_;   // Since the start of the present one.
  score_history history_;
  step_size_tuner tuner_;
  steady_tuner steady_;
  double window_ = 10;
  double height_sum_ = 0;                                          // The log densities of the present window.
  double last_height_ = -std::numeric_limits<double>::infinity();  // Their mean in the last.
  bool climbing_ = true;
  bool has_estimate_ = false;
};

}  // namespace

std::unique_ptr<rebasing_warm_up> make_fisher_warm_up(const adaptation_settings& settings, int iterations,
                                                      nuts& sampler, metric& geometry, on_divergence rule) {
  return std::make_unique<fisher_warm_up>(settings, iterations, sampler, geometry, rule);
}

}  // namespace stan_math_like::detail
