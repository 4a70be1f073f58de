// Gives any sampler's transitions their rows in single precision: always, or where a measurement finds it harmless.
//
// The precision never changes within a transition. What a warm-up does between transitions, such as a search for the
// start or a Hessian, is in doubles. No clock has a say, so a seed gives the same choice again.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "stan_math_like/platform/settings.hpp"
#include "stan_math_like/samplers/sampler.hpp"

namespace stan_math_like::detail {

struct precision_request {
  precision_setting setting;
  /// Goes before each message.
  std::string label{};
};

/// "double", "single" or "auto".
std::string_view name_of(precision_setting setting);

/// Under `doubles` this is `make(setup)` itself.
std::unique_ptr<sampler> make_in_precision(const sampler_setup& setup, const precision_request& request,
                                           const std::function<std::unique_ptr<sampler>(const sampler_setup&)>& make);

}  // namespace stan_math_like::detail
