// One Markov chain whose draws stay in memory. They are those of a built model with the same seed and id.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "stan_math_like/samplers/nuts_sampler.hpp"

namespace stan_math_like {

struct sample_settings {
  std::uint64_t seed = 0;
  int id = 1;
  int warmup = 1000;
  int draws = 1000;
  /// The parameters that it leaves out start at random.
  data_source init{};
  message_sink say = [](std::string_view) {};
};

/// Columns by their names in Stan's CSV: `lp__`, the sampler's own, and the model's.
using draw_table = std::map<std::string, std::vector<double>>;
using sampler_factory = std::function<std::unique_ptr<sampler>(const sampler_setup&)>;

/// With no factory, it runs NUTS as Stan does.
draw_table sample_chain(const model& target, const sample_settings& settings = {}, const sampler_factory& make = {});

}  // namespace stan_math_like
