#include "stan_math_like/samplers/precision_sampler.hpp"

#include <cstdint>
#include <limits>
#include <optional>

#include "stan_math_like/model/precision_model.hpp"
#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/samplers/energy_gauge.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// The typical energy error at which floats are taken. They are left at twice that, or at one error of six times that.
constexpr double harmless_error = 0.01;
constexpr std::int64_t first_trial = 5;
constexpr std::int64_t between_checks_in_warm_up = 10, between_checks = 25;
constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

/// Why a chain is in its precision.
enum class finding : std::uint8_t { untried, harmless, unused, harmful, stuck };

class precision_sampler final : public sampler {
 public:
  precision_sampler(const sampler_setup& setup, precision_request request, const auto& make)
      : request_(std::move(request)),
        say_(setup.say),
        warmup_(setup.warmup),
        plain_(setup.target),
        target_(setup.target),
        inner_(make({target_, setup.random, setup.warmup, setup.say})),
        in_singles_(!chooses()),
        next_check_(chooses() ? first_trial : warmup_) {}

  void move_to(std::span<const double> position) override {
    const scoped_value precision(target_.in_singles, saved_ && in_singles_);
    inner_->move_to(position);
    if (!saved_) return;
    saved_->density += density_in_doubles() - saved_->in_doubles;
    target_.has_used_doubles = saved_->has_used_doubles != 0;
  }

  void transition() override {
    saved_.reset();
    const bool was_in_singles = in_singles_;
    review();
    ++iteration_;
    const scoped_value precision(target_.in_singles, in_singles_);
    // A transition must start from the density that it will meet.
    if (in_singles_ != was_in_singles || (in_singles_ && target_.has_used_doubles))
      inner_->move_to(std::vector(position().begin(), position().end()));
    inner_->transition();
    target_.has_used_doubles = false;
  }

  std::span<const double> position() const override { return inner_->position(); }
  double log_density() const override { return saved_ ? saved_->density : inner_->log_density(); }
  std::vector<std::string> statistic_names() const override { return inner_->statistic_names(); }
  std::span<const double> statistics() const override { return inner_->statistics(); }
  std::vector<std::string> diagnostic_names() const override { return inner_->diagnostic_names(); }
  std::vector<double> diagnostics() const override { return inner_->diagnostics(); }
  void begin() override { inner_->begin(); }
  void learn(int iteration) override { inner_->learn(iteration); }
  std::string end_warm_up() override { return inner_->end_warm_up(); }
  std::string tuning_json() const override { return inner_->tuning_json(); }
  std::string warm_up_json() const override { return inner_->warm_up_json(); }

  void exchange(state_archive& archive) override {
    saved_point point;
    if (!archive.restoring()) point = {log_density(), density_in_doubles(), target_.has_used_doubles ? 1 : 0};
    archive(point, iteration_, next_check_, in_singles_, found_, error_, gauge_, *inner_);
    if (archive.restoring()) saved_ = point;
  }

 private:
  /// A chain that resumes knows its program and data by the log density at its point. In floats that differs too much
  /// from one side to another, so it is shown the saved one, moved by as much as that in doubles has.
  struct saved_point {
    double density = 0;
    double in_doubles = 0;
    std::int64_t has_used_doubles = 0;
  };

  bool chooses() const { return request_.setting == precision_setting::automatic; }

  double density_in_doubles() const {
    std::vector<double> gradient(position().size());
    return plain_.log_density(position(), gradient, {});
  }

  void review() {
    const bool ends_warm_up = iteration_ == warmup_;
    const bool is_due = iteration_ >= next_check_ && !position().empty();
    if (in_singles_ && is_due) {
      check();
    } else if (is_due && iteration_ < warmup_) {
      go_on_with_trial();
    }
    if (ends_warm_up && chooses()) tell(in_singles_ ? "single" : "double");
  }

  /// One point in each iteration, until the gauge is full.
  void go_on_with_trial() {
    gauge_.measure(plain_, position());
    if (!gauge_.is_full()) return;
    error_ = gauge_.typical_error();
    found_ = !gauge_.has_seen_singles() ? finding::unused
             : error_ > harmless_error  ? finding::harmful
                                        : finding::harmless;
    found_ == finding::harmless ? take_singles() : take_doubles();
  }

  void check() {
    const bool has_moved = gauge_.measure(plain_, position());
    const bool has_jumped = gauge_.last_error() > 6 * harmless_error;
    error_ = has_jumped ? gauge_.last_error() : gauge_.typical_error();
    // A check that the warm-up's end brings forward may come too soon for a move.
    found_ = !has_moved && iteration_ != warmup_        ? finding::stuck
             : error_ > 2 * harmless_error              ? finding::harmful
             : !chooses() && !gauge_.has_seen_singles() ? finding::unused
                                                        : finding::harmless;
    if (found_ == finding::harmless) return take_singles();
    if (!chooses()) {
      next_check_ = never;
      in_singles_ = found_ != finding::unused;
      return tell(in_singles_ ? "single, which may bias the draws" : "double");
    }
    take_doubles();
    if (iteration_ > warmup_) tell(concat("double from iteration ", iteration_ + 1, " on"));
  }

  void take_singles() {
    in_singles_ = true;
    next_check_ =
        iteration_ < warmup_ ? std::min(iteration_ + between_checks_in_warm_up, warmup_) : iteration_ + between_checks;
  }

  /// The first points of a chain are no guide to its later ones, so the warm-up tries again.
  void take_doubles() {
    in_singles_ = false;
    next_check_ = 2 * iteration_;
    gauge_ = {};
  }

  std::string reason() const {
    switch (found_) {
      case finding::untried: return "the warm-up was too short to try single";
      case finding::unused: return "no sweep of this model can use single";
      case finding::stuck: return "the chain did not move in single";
      default: return concat("the energy error of single is ", number_text(error_, 2));
    }
  }

  void tell(std::string_view choice) const {
    say_(concat(request_.label, "Precision: ", choice, " (", reason(), ")."));
  }

  precision_request request_;
  message_sink say_;
  std::int64_t warmup_;
  const model& plain_;
  precision_model target_;
  std::unique_ptr<sampler> inner_;
  bool in_singles_;
  std::int64_t next_check_;
  std::int64_t iteration_ = 0;
  finding found_ = finding::untried;
  double error_ = 0;
  energy_gauge gauge_;
  std::optional<saved_point> saved_;  // From a checkpoint until the next transition.
};

}  // namespace

std::string_view name_of(precision_setting setting) {
  return setting == precision_setting::doubles ? "double" : setting == precision_setting::singles ? "single" : "auto";
}

std::unique_ptr<sampler> make_in_precision(const sampler_setup& setup, const precision_request& request,
                                           const std::function<std::unique_ptr<sampler>(const sampler_setup&)>& make) {
  if (request.setting == precision_setting::doubles) return make(setup);
  return std::make_unique<precision_sampler>(setup, request, make);
}

}  // namespace stan_math_like::detail
