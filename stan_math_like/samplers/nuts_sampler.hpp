// NUTS or static HMC with its warm-up, as a sampler. nuts.hpp has the trajectories.
#pragma once

#include <functional>
#include <memory>

#include "stan_math_like/samplers/adaptation.hpp"
#include "stan_math_like/samplers/sampler.hpp"

namespace stan_math_like {

/// The defaults are Stan's.
struct nuts_settings {
  metric_kind metric = metric_kind::diagonal;
  int max_depth = 10;
  double step_size = 1;
  double step_size_jitter = 0;
  adaptation_settings adaptation{};
  /// If positive, the sampler is static HMC: each trajectory runs this long, and `max_depth` has no use.
  double integration_time = 0;
};

std::unique_ptr<sampler> make_nuts(const sampler_setup& setup, const nuts_settings& settings = {});

namespace detail {

class nuts;
class warm_up;
using warm_up_factory = std::function<std::unique_ptr<warm_up>(nuts&, metric&)>;

/// `make`, if set, gives the warm-up in place of the one that `settings` name.
std::unique_ptr<sampler> make_nuts_from(metric start, const sampler_setup& setup, const nuts_settings& settings,
                                        const warm_up_factory& make = {});

}  // namespace detail

}  // namespace stan_math_like
