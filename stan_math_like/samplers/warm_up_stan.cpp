// Stan's warm-up: the step size by dual averaging throughout, and the metric from the draws of doubling windows.
#include <algorithm>

#include "stan_math_like/samplers/warm_up.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

class stan_warm_up final : public warm_up {
 public:
  stan_warm_up(const adaptation_settings& settings, int iterations, nuts& sampler, metric& geometry)
      : iterations_(iterations),
        sampler_(sampler),
        geometry_(geometry),
        windows_(geometry.kind() == metric_kind::unit ? metric_windows{} : plan_metric_windows(settings, iterations)),
        estimator_(geometry.kind(), geometry.dimension()),
        tuner_(settings) {}

  double begin(double step_size, const message_sink& say) override {
    if (windows_.ends.empty() && geometry_.kind() != metric_kind::unit) {
      say("WARNING: Fewer than 20 warm-up iterations tune the step size only, not the metric.");
    } else if (windows_.shrunk) {
      say(concat("WARNING: The three stages of adaptation do not fit in ", iterations_, " iterations. They take ",
                 windows_.start, ", ", windows_.ends[0] - windows_.start, " and ", iterations_ - windows_.ends[0],
                 '.'));
    }
    tuner_.restart(step_size);
    return sampler_.search_step_size(step_size);
  }

  double learn(int iteration, const transition_report& report) override {
    double step_size = tuner_.learn(report.accept_stat);
    const std::vector<int>& ends = windows_.ends;
    if (!ends.empty() && iteration >= windows_.start && iteration < ends.back()) {
      estimator_.add(sampler_.current().position);
    }
    if (std::binary_search(ends.begin(), ends.end(), iteration + 1)) {
      geometry_.set_basis({});
      geometry_.set_inverse(estimator_.inverse_metric());
      estimator_ = metric_estimator(geometry_.kind(), geometry_.dimension());
      step_size = sampler_.search_step_size(step_size);
      tuner_.restart(step_size);
    }
    return iteration + 1 < iterations_ ? step_size : tuner_.settled();
  }

  void exchange(state_archive& archive) override { archive(estimator_, tuner_); }

 private:
  int iterations_;
  nuts& sampler_;
  metric& geometry_;
  metric_windows windows_;
  metric_estimator estimator_;
  step_size_tuner tuner_;
};

}  // namespace

std::unique_ptr<warm_up> make_stan_warm_up(const adaptation_settings& settings, int iterations, nuts& sampler,
                                           metric& geometry) {
  return std::make_unique<stan_warm_up>(settings, iterations, sampler, geometry);
}

}  // namespace stan_math_like::detail
