// NUTS under the automatic warm-up. It moves in centred coordinates, and shows its chain only the model's.
#pragma once

#include <memory>

#include "stan_math_like/samplers/nuts_sampler.hpp"
#include "stan_math_like/samplers/warm_up_auto.hpp"

namespace stan_math_like::detail {

/// Of OUTPUT_warm_up.json.
inline constexpr int warm_up_file_version = 1;

std::unique_ptr<sampler> make_auto_nuts(metric start, const sampler_setup& setup, const nuts_settings& settings,
                                        auto_settings guidance);

}  // namespace stan_math_like::detail
