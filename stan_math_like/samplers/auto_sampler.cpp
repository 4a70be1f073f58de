#include "stan_math_like/samplers/auto_sampler.hpp"

#include <map>
#include <stdexcept>
#include <utility>

#include "stan_math_like/model/column_values.hpp"
#include "stan_math_like/support/json_writer.hpp"

namespace stan_math_like::detail {
namespace {

void write_rival(json_writer& json, const model& target, const rival_mode& rival) {
  constexpr draw_parts parameters{false, false};
  const std::vector<std::string> names = target.column_names(parameters);
  std::vector<double> values(names.size());
  rng unused(0);
  target.write_draw(rival.position, values, parameters, unused);
  json.member("log_ratio", rival.log_ratio);
  json.object("values", [&] {
    for (std::size_t i = 0; i < names.size(); ++i) json.member(names[i], values[i]);
  });
}

void write_centring(json_writer& json, const centred_model& target) {
  const std::vector<std::string> names = target.unconstrained_names();
  std::map<std::string, std::size_t> counts;
  std::vector<double> coordinates, precisions, pulls, pull_slopes;
  for (const centring_choice& choice : target.map.choices()) {
    const std::string& name = names[choice.coordinate];
    ++counts[variable_of(name)];
    coordinates.push_back(static_cast<double>(choice.coordinate));
    precisions.push_back(choice.precision);
    pulls.push_back(choice.pull.constant);
    pull_slopes.push_back(choice.pull.slope);
  }
  json.objects("recentred", counts, [&](const auto& count) {
    json.member("variable", count.first);
    json.member("elements", count.second);
  });
  json.member("coordinates", coordinates);
  json.member("precisions", precisions);
  json.member("pulls", pulls);
  json.member("pull_slopes", pull_slopes);
}

class auto_sampler final : public sampler {
 public:
  auto_sampler(metric start, const sampler_setup& setup, const nuts_settings& settings, auto_settings guidance)
      : guidance_(std::move(guidance)), target_(setup.target), position_(target_.dimension()) {
    const auto_setup shared{target_, setup.random, guidance_, notes_};
    inner_ = make_nuts_from(std::move(start), {target_, setup.random, setup.warmup, setup.say}, settings,
                            [&](nuts& sampler, metric& geometry) {
                              return make_auto_warm_up(shared, settings.adaptation, setup.warmup, sampler, geometry);
                            });
  }

  void move_to(std::span<const double> position) override {
    if (!guidance_.centring.empty()) {
      target_.map = {find_hierarchy(target_.plain(), position), std::exchange(guidance_.centring, {})};
    }
    // The way there and back would round a checkpoint's point.
    const std::size_t counted = target_.evaluations;
    inner_->move_to(restored_.empty() ? target_.map.from_model(position) : std::exchange(restored_, {}));
    target_.evaluations = counted;
    follow();
  }
  void transition() override {
    inner_->transition();
    follow();
  }
  std::span<const double> position() const override { return position_; }
  double log_density() const override { return inner_->log_density() - log_jacobian_; }

  std::vector<std::string> statistic_names() const override { return inner_->statistic_names(); }
  std::span<const double> statistics() const override { return inner_->statistics(); }
  std::vector<std::string> diagnostic_names() const override { return inner_->diagnostic_names(); }
  std::vector<double> diagnostics() const override { return inner_->diagnostics(); }

  void begin() override {
    inner_->begin();
    follow();
  }
  void learn(int iteration) override {
    inner_->learn(iteration);
    follow();
    warm_up_gradients_ = target_.evaluations;
  }
  std::string end_warm_up() override { return inner_->end_warm_up(); }
  std::string tuning_json() const override { return inner_->tuning_json(); }

  std::string warm_up_json() const override {
    json_writer json;
    json.member("format", "stanfuse-warm-up");
    json.member("version", warm_up_file_version);
    json.member("gradients", warm_up_gradients_);
    json.member("restarts", std::vector<double>(notes_.restarts.begin(), notes_.restarts.end()));
    if (notes_.abandoned_mode) json.member("abandoned_mode", *notes_.abandoned_mode);
    json.objects("modes", notes_.rivals, [&](const rival_mode& rival) { write_rival(json, target_.plain(), rival); });
    json.member("metric", notes_.basis_terms > 0 ? "sparse" : notes_.directions > 0 ? "low-rank" : "diagonal");
    json.member("dimension", target_.dimension());
    if (notes_.sparse.gain > 0) json.member("sparse_gain", notes_.sparse.gain);
    write_centring(json, target_);
    return json.finish();
  }

  void exchange(state_archive& archive) override {
    std::vector<double> point(inner_->position().begin(), inner_->position().end());
    archive(point, target_.map, target_.evaluations, warm_up_gradients_, notes_, *inner_);
    if (archive.restoring()) restored_ = std::move(point);
  }

 private:
  void follow() { log_jacobian_ = target_.map.to_model(inner_->position(), position_); }

  auto_settings guidance_;
  centred_model target_;
  warm_up_notes notes_;
  std::unique_ptr<sampler> inner_;
  std::vector<double> position_;
  double log_jacobian_ = 0;
  std::size_t warm_up_gradients_ = 0;
  std::vector<double> restored_;  // Between `exchange` and `move_to`.
};

}  // namespace

std::unique_ptr<sampler> make_auto_nuts(metric start, const sampler_setup& setup, const nuts_settings& settings,
                                        auto_settings guidance) {
  return std::make_unique<auto_sampler>(std::move(start), setup, settings, std::move(guidance));
}

}  // namespace stan_math_like::detail
