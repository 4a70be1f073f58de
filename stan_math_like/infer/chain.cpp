// The layout of the comments and the progress lines is what CmdStan's clients parse. No other comment may follow the
// header: CmdStanPy would take it for the end of the draws.
#include "stan_math_like/infer/chain.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "stan_math_like/infer/number_text.hpp"
#include "stan_math_like/infer/nuts.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// Digits of the step size and metric in comments, where clients read them back to restart a chain.
constexpr int adaptation_digits = 8;

std::string adaptation_comment(const metric& geometry, double step_size) {
  std::string text = concat("Adaptation terminated\nStep size = ", number_text(step_size, adaptation_digits), '\n');
  if (geometry.kind() == metric_kind::unit) return text + "No free parameters for unit metric";
  text += geometry.kind() == metric_kind::dense ? "Elements of inverse mass matrix:"
                                                : "Diagonal elements of inverse mass matrix:";
  for (std::size_t i = 0; i < geometry.inverse().size(); ++i) {
    text += i % geometry.dimension() == 0 ? "\n" : ", ";
    text += number_text(geometry.inverse()[i], adaptation_digits);
  }
  return text;
}

class chain_run {
 public:
  chain_run(const model& target, const chain_settings& settings, std::vector<double> start, metric& geometry,
            rng& random, const chain_output& output)
      : target_(target),
        settings_(settings),
        geometry_(geometry),
        random_(random),
        output_(output),
        start_(std::move(start)),
        warmup_(settings.fixed_parameters ? 0 : settings.warmup),
        step_size_(settings.step_size) {
    if (settings.fixed_parameters) return;
    sampler_.emplace(target, geometry, random, start_, [this](std::string_view reason) {
      output_.say(
          concat("Informational Message: The current Metropolis proposal is about to be rejected because of "
                 "the following issue:\nException: ",
                 reason));
    });
  }

  double run() {
    write_headers();
    const double warmup_seconds = seconds_of(&chain_run::warm_up);
    if (sampler_) comment(adaptation_comment(geometry_, step_size_));
    const double sampling_seconds = seconds_of(&chain_run::sample);
    if (cancelled()) return step_size_;

    const std::string times =
        concat("\n Elapsed Time: ", fixed_text(warmup_seconds, 6), " seconds (Warm-up)\n", "               ",
               fixed_text(sampling_seconds, 6), " seconds (Sampling)\n", "               ",
               fixed_text(warmup_seconds + sampling_seconds, 6), " seconds (Total)\n");
    comment(times + '\n');
    output_.draws.flush();
    output_.say(times);
    return step_size_;
  }

 private:
  bool cancelled() const { return output_.cancelled != nullptr && *output_.cancelled; }

  double seconds_of(void (chain_run::*phase)()) {
    const auto began = std::chrono::steady_clock::now();
    (this->*phase)();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  }

  void comment(std::string_view text) {
    output_.draws.comment(text);
    if (output_.diagnostics != nullptr) output_.diagnostics->comment(text);
  }

  void write_headers() {
    std::vector<std::string> leading{"lp__", "accept_stat__"};
    if (sampler_)
      leading.insert(leading.end(), {"stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"});
    output_.draws.header(output_.values.header(leading));
    if (output_.diagnostics == nullptr) return;
    for (const char* prefix : {"", "p_", "g_"}) {
      if (!sampler_) break;
      for (const std::string& name : target_.unconstrained_names()) leading.push_back(prefix + name);
    }
    output_.diagnostics->header(leading);
  }

  void show_progress(int index, bool warming) const {
    const std::int64_t total = std::int64_t{warmup_} + settings_.draws;
    const std::int64_t iteration = (warming ? 0 : warmup_) + std::int64_t{index} + 1;
    if (settings_.refresh == 0 || (index > 0 && iteration < total && (index + 1) % settings_.refresh != 0)) return;
    output_.say(concat(output_.label, "Iteration: ", right_aligned(concat(iteration), concat(total).size()), " / ",
                       total, " [", right_aligned(concat(100 * iteration / total), 3), "%]  ",
                       warming ? "(Warmup)" : "(Sampling)"));
  }

  transition_report advance(int index, bool warming) {
    transition_report report;
    if (sampler_) {
      const double jitter = settings_.step_size_jitter;
      const double stretch = jitter > 0 ? 1 + jitter * (2 * random_.uniform() - 1) : 1;
      report = sampler_->transition(step_size_ * stretch, settings_.max_depth);
    }
    if ((!warming || settings_.save_warmup) && index % settings_.thin == 0) write_draw(report);
    show_progress(index, warming);
    return report;
  }

  void write_draw(const transition_report& report) {
    const std::span<const double> draw =
        output_.values(sampler_ ? std::span<const double>(sampler_->current().position) : start_);
    if (!sampler_) {
      constexpr std::array<double, 2> leading{};
      output_.draws.row({leading, draw});
      if (output_.diagnostics != nullptr) output_.diagnostics->row({leading});
      return;
    }
    const phase_point& point = sampler_->current();
    const std::array leading{point.log_density,
                             report.accept_stat,
                             report.step_size,
                             static_cast<double>(report.tree_depth),
                             static_cast<double>(report.leapfrog_steps),
                             report.divergent ? 1.0 : 0.0,
                             point.energy};
    output_.draws.row({leading, draw});
    if (output_.diagnostics == nullptr) return;
    std::vector<double> potential_slope;
    for (const double slope : point.gradient) potential_slope.push_back(-slope);
    output_.diagnostics->row({leading, point.position, geometry_.plain_momentum(point.momentum), potential_slope});
  }

  metric_windows announce_windows() const {
    if (geometry_.kind() == metric_kind::unit) return {};
    metric_windows windows = plan_metric_windows(settings_.adaptation, warmup_);
    if (windows.ends.empty()) {
      output_.say("WARNING: Fewer than 20 warm-up iterations tune the step size only, not the metric.");
    } else if (windows.shrunk) {
      output_.say(concat("WARNING: The three stages of adaptation do not fit in ", warmup_, " iterations. They take ",
                         windows.start, ", ", windows.ends[0] - windows.start, " and ", warmup_ - windows.ends[0],
                         '.'));
    }
    return windows;
  }

  void warm_up() {
    if (sampler_ && settings_.adaptation.engaged && warmup_ > 0) {
      warm_up_adapting(*sampler_);
      return;
    }
    for (int i = 0; i < warmup_ && !cancelled(); ++i) advance(i, true);
  }

  void warm_up_adapting(nuts& sampler) {
    const metric_windows windows = announce_windows();
    auto window_end = windows.ends.begin();
    metric_estimator estimator(geometry_.kind(), geometry_.dimension());
    step_size_tuner tuner(settings_.adaptation, step_size_);
    step_size_ = sampler.search_step_size(step_size_);

    for (int i = 0; i < warmup_ && !cancelled(); ++i) {
      step_size_ = tuner.learn(advance(i, true).accept_stat);
      if (i < windows.start || window_end == windows.ends.end()) continue;
      estimator.add(sampler.current().position);
      if (i + 1 < *window_end) continue;
      ++window_end;
      geometry_.set_inverse(estimator.inverse_metric());
      estimator = metric_estimator(geometry_.kind(), geometry_.dimension());
      step_size_ = sampler.search_step_size(step_size_);
      tuner = step_size_tuner(settings_.adaptation, step_size_);
    }
    step_size_ = tuner.settled();
  }

  void sample() {
    for (int i = 0; i < settings_.draws && !cancelled(); ++i) advance(i, false);
  }

  const model& target_;
  const chain_settings& settings_;
  metric& geometry_;
  rng& random_;
  const chain_output& output_;
  std::vector<double> start_;
  int warmup_;
  double step_size_;
  std::optional<nuts> sampler_;  // Empty while the parameters are fixed.
};

}  // namespace

double run_chain(const model& target, const chain_settings& settings, std::vector<double> start, metric& geometry,
                 rng& random, const chain_output& output) {
  return chain_run(target, settings, std::move(start), geometry, random, output).run();
}

}  // namespace stan_math_like::detail
