#include "stan_math_like/samplers/nuts_sampler.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "stan_math_like/samplers/warm_up.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace detail {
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

/// `metric_file` reads it back.
std::string metric_json(const metric& geometry, double step_size) {
  constexpr const char* kind_names[] = {"unit_e", "diag_e", "dense_e"};
  json_writer json;
  json.member("stepsize", step_size);
  json.member("metric_type", kind_names[static_cast<int>(geometry.kind())]);
  std::vector<double> inverse(geometry.inverse().begin(), geometry.inverse().end());
  if (geometry.kind() == metric_kind::dense) {
    const std::size_t size = geometry.dimension();
    json.matrix("inv_metric", {inverse.data(), size, size, size, 1});
  } else {
    json.member("inv_metric", inverse);
  }
  if (metric_correction correction = geometry.correction(); !correction.variances.empty()) {
    json.member("variances", correction.variances);
    json.matrix("directions", {correction.directions.data(), correction.variances.size(), geometry.dimension(),
                               geometry.dimension(), 1});
  }
  if (const sparse_basis& basis = geometry.basis(); !basis.empty()) {
    const auto whole_numbers = [&](std::string_view key, const std::vector<std::uint32_t>& numbers) {
      json.list(key, [&] {
        for (const std::uint32_t next : numbers) json.member("", next);
      });
    };
    json.member("basis_version", sparse_metric_version);
    whole_numbers("basis_order", basis.order);
    whole_numbers("basis_ends", basis.ends);
    whole_numbers("basis_sources", basis.sources);
    json.member("basis_weights", basis.weights);
  }
  return json.finish();
}

class nuts_sampler final : public sampler {
 public:
  nuts_sampler(metric start, const sampler_setup& setup, const nuts_settings& settings, const warm_up_factory& make)
      : setup_(setup),
        settings_(settings),
        geometry_(std::move(start)),
        step_size_(settings.step_size),
        trajectories_(setup.target, geometry_, setup.random, [this](std::string_view reason) {
          setup_.say(
              concat("Informational Message: The current Metropolis proposal is about to be rejected because of "
                     "the following issue:\nException: ",
                     reason));
        }) {
    if (!settings.adaptation.engaged || setup.warmup == 0) return;
    if (make) {
      tuning_ = make(trajectories_, geometry_);
    } else if (settings.adaptation.fisher) {
      tuning_ =
          make_fisher_warm_up(settings.adaptation, setup.warmup, trajectories_, geometry_, on_divergence::raise_target);
    } else {
      tuning_ = make_stan_warm_up(settings.adaptation, setup.warmup, trajectories_, geometry_);
    }
  }

  void move_to(std::span<const double> position) override { trajectories_.move_to(position); }
  std::span<const double> position() const override { return trajectories_.current().position; }
  double log_density() const override { return trajectories_.current().log_density; }

  void transition() override {
    const double jitter = settings_.step_size_jitter;
    const double stretch = jitter > 0 ? 1 + jitter * (2 * setup_.random.uniform() - 1) : 1;
    if (is_static()) return static_transition(stretch);
    report_ = trajectories_.transition(step_size_ * stretch, depth_limit(settings_.max_depth));
    statistics_ = {report_.accept_stat,
                   report_.step_size,
                   static_cast<double>(report_.tree_depth),
                   static_cast<double>(report_.leapfrog_steps),
                   report_.divergent ? 1.0 : 0.0,
                   trajectories_.current().energy};
  }

  std::vector<std::string> statistic_names() const override {
    if (is_static()) return {"accept_stat__", "stepsize__", "int_time__", "energy__"};
    return {"accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"};
  }
  std::span<const double> statistics() const override {
    return {statistics_.data(), is_static() ? 4 : statistics_.size()};
  }

  std::vector<std::string> diagnostic_names() const override {
    std::vector<std::string> names;
    for (const char* prefix : {"", "p_", "g_"}) {
      for (const std::string& name : setup_.target.unconstrained_names()) names.push_back(prefix + name);
    }
    return names;
  }
  std::vector<double> diagnostics() const override {
    const phase_point& point = trajectories_.current();
    std::vector<double> values = geometry_.plain_momentum(point.momentum);
    values.insert(values.begin(), point.position.begin(), point.position.end());
    for (const double slope : point.gradient) values.push_back(-slope);
    return values;
  }

  void begin() override {
    if (tuning_) step_size_ = tuning_->begin(step_size_, setup_.say);
  }
  void learn(int iteration) override {
    report_.step_size = step_size_;  // A warm-up would take the jitter for a posterior whose curvature varies.
    if (tuning_) step_size_ = tuning_->learn(iteration, report_);
  }
  std::string end_warm_up() override {
    tuning_.reset();
    return adaptation_comment(geometry_, step_size_);
  }
  std::string tuning_json() const override { return metric_json(geometry_, step_size_); }

  void exchange(state_archive& archive) override {
    archive(step_size_, geometry_);
    if (tuning_) archive(*tuning_);
  }

 private:
  bool is_static() const { return settings_.integration_time > 0; }
  int depth_limit(int max_depth) const { return tuning_ ? tuning_->depth_limit(max_depth) : max_depth; }

  /// As in Stan, the jitter leaves the number of steps alone, and so changes the trajectory's length.
  void static_transition(double stretch) {
    const double most_steps = std::ldexp(1, depth_limit(30)) - 1;
    const double steps = std::clamp(settings_.integration_time / step_size_, 1.0, most_steps);
    report_ = trajectories_.static_transition(step_size_ * stretch, static_cast<int>(steps));
    statistics_ = {report_.accept_stat, report_.step_size, settings_.integration_time, trajectories_.current().energy};
  }

  sampler_setup setup_;
  nuts_settings settings_;
  metric geometry_;
  double step_size_;
  nuts trajectories_;
  std::unique_ptr<warm_up> tuning_;  // Null unless the chain is adapting.
  transition_report report_;
  std::array<double, 6> statistics_{};
};

}  // namespace

std::unique_ptr<sampler> make_nuts_from(metric start, const sampler_setup& setup, const nuts_settings& settings,
                                        const warm_up_factory& make) {
  if (settings.adaptation.fisher && start.kind() != metric_kind::diagonal) {
    throw std::invalid_argument("this scheme takes metric=diag_e; for correlated parameters add low_rank=1");
  }
  return std::make_unique<nuts_sampler>(std::move(start), setup, settings, make);
}

}  // namespace detail

std::unique_ptr<sampler> make_nuts(const sampler_setup& setup, const nuts_settings& settings) {
  return detail::make_nuts_from({settings.metric, setup.target.dimension()}, setup, settings);
}

}  // namespace stan_math_like
