#include "stan_math_like/samplers/sample_chain.hpp"

#include "stan_math_like/model/draw_maker.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/samplers/precision_sampler.hpp"

namespace stan_math_like {

draw_table sample_chain(const model& target, const sample_settings& settings, const sampler_factory& make) {
  rng random = detail::method_stream(settings.seed, settings.id);
  detail::draw_maker values(target, {}, detail::draw_stream(settings.seed, settings.id, false), settings.say);
  const sampler_setup setup{target, random, settings.warmup, settings.say};
  const std::unique_ptr<sampler> moves =
      detail::make_in_precision(setup, {detail::current_settings().precision},
                                [&](const sampler_setup& own) { return make ? make(own) : make_nuts(own); });
  moves->move_to(detail::find_initial_point(target, {.values = settings.init, .allowed = detail::rounded::edges},
                                            random, settings.say));

  moves->begin();
  for (int i = 0; i < settings.warmup; ++i) {
    moves->transition();
    moves->learn(i);
  }
  moves->end_warm_up();

  draw_table table;
  std::vector<std::vector<double>*> columns{&table["lp__"]};
  for (const std::string& name : values.header(moves->statistic_names())) columns.push_back(&table[name]);
  for (int i = 0; i < settings.draws; ++i) {
    moves->transition();
    auto column = columns.begin();
    (*column++)->push_back(moves->log_density());
    for (const std::span<const double> run : {moves->statistics(), values(moves->position())}) {
      for (const double value : run) (*column++)->push_back(value);
    }
  }
  return table;
}

}  // namespace stan_math_like
