// The layout of the comments and the progress lines is what CmdStan's clients parse. No other comment may follow the
// header: CmdStanPy would take it for the end of the draws.
#include "stan_math_like/samplers/chain.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "stan_math_like/platform/stopwatch.hpp"
#include "stan_math_like/samplers/warm_up.hpp"
#include "stan_math_like/support/number_text.hpp"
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
    if (!settings.adaptation.engaged || warmup_ == 0) return;
    const auto make_warm_up = settings.adaptation.fisher ? make_fisher_warm_up : make_stan_warm_up;
    tuning_ = make_warm_up(settings.adaptation, warmup_, *sampler_, geometry);
  }

  double run(std::optional<state_archive> saved) {
    if (saved) {
      resume(*saved);
    } else {
      begin();
    }
    for (const std::int64_t total = std::int64_t{warmup_} + settings_.draws; done_ < total;) {
      if (cancelled()) return step_size_;
      iterate();
      if (settings_.checkpoint_seconds > 0 && seconds() - saved_at_ >= settings_.checkpoint_seconds) save();
    }

    const double total_seconds = seconds();
    const std::string times =
        concat("\n Elapsed Time: ", fixed_text(warmup_seconds_, 6), " seconds (Warm-up)\n", "               ",
               fixed_text(total_seconds - warmup_seconds_, 6), " seconds (Sampling)\n", "               ",
               fixed_text(total_seconds, 6), " seconds (Total)\n");
    comment(times + '\n');
    if (output_.diagnostics != nullptr) output_.diagnostics->flush();
    output_.draws.flush();
    output_.say(times);
    return step_size_;
  }

 private:
  bool cancelled() const { return output_.cancelled != nullptr && *output_.cancelled; }
  double seconds() const { return earlier_seconds_ + clock_.seconds(); }

  void begin() {
    write_headers();
    if (tuning_) step_size_ = tuning_->begin(step_size_, output_.say);
    if (warmup_ == 0) end_warm_up();
  }

  void iterate() {
    const bool warming = done_ < warmup_;
    const auto index = static_cast<int>(warming ? done_ : done_ - warmup_);
    const transition_report report = advance(index, warming);
    if (tuning_) step_size_ = tuning_->learn(index, report);
    if (++done_ == warmup_) end_warm_up();
  }

  void end_warm_up() {
    tuning_.reset();
    warmup_seconds_ = seconds();
    if (sampler_) comment(adaptation_comment(geometry_, step_size_));
  }

  /// What a checkpoint holds besides the members.
  struct snapshot {
    std::size_t draws_length = 0;
    std::size_t diagnostics_length = 0;
    double log_density = 0;
    std::vector<double> position;
  };

  void exchange(state_archive& archive, snapshot& place) {
    archive(done_, saved_at_, warmup_seconds_, place.draws_length, place.diagnostics_length, place.log_density,
            place.position, random_, output_.values.random(), step_size_, geometry_);
    if (done_ >= warmup_) tuning_.reset();
    if (tuning_) archive(*tuning_);
  }

  void save() {
    snapshot place{output_.draws.commit(), output_.diagnostics != nullptr ? output_.diagnostics->commit() : 0, 0,
                   start_};
    if (sampler_) {
      place.log_density = sampler_->current().log_density;
      place.position.assign(sampler_->current().position.begin(), sampler_->current().position.end());
    }
    saved_at_ = seconds();
    state_archive archive;
    exchange(archive, place);
    output_.checkpoint.save(archive);
    saved_at_ = seconds();
  }

  void resume(state_archive& archive) {
    snapshot place;
    exchange(archive, place);
    earlier_seconds_ = saved_at_;
    start_ = place.position;
    if (sampler_) {
      sampler_->move_to(start_);
      // The host and a device round differently.
      const double change = std::fabs(sampler_->current().log_density - place.log_density);
      if (!(change <= 1e-9 * (1 + std::fabs(place.log_density)))) {
        output_.checkpoint.refuse("the log density at its point has changed, so the program or the data has too");
      }
    }
    if (output_.diagnostics != nullptr) output_.diagnostics->cut_to(place.diagnostics_length);
    output_.draws.cut_to(place.draws_length);
    output_.say(concat(output_.label, "Resuming after iteration ", done_, '.'));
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

  const model& target_;
  const chain_settings& settings_;
  metric& geometry_;
  rng& random_;
  const chain_output& output_;
  std::vector<double> start_;
  int warmup_;
  double step_size_;
  std::optional<nuts> sampler_;      // Empty while the parameters are fixed.
  std::unique_ptr<warm_up> tuning_;  // Null unless the chain is adapting.
  std::int64_t done_ = 0;            // Iterations, the warm-up's too.
  stopwatch clock_;
  double earlier_seconds_ = 0;  // Before the run was resumed.
  double warmup_seconds_ = 0;
  double saved_at_ = 0;
};

}  // namespace

double run_chain(const model& target, const chain_settings& settings, std::vector<double> start, metric& geometry,
                 rng& random, const chain_output& output, std::optional<state_archive> saved) {
  return chain_run(target, settings, std::move(start), geometry, random, output).run(std::move(saved));
}

}  // namespace stan_math_like::detail
