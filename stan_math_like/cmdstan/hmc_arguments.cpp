#include "stan_math_like/cmdstan/hmc_arguments.hpp"

#include <algorithm>
#include <stdexcept>

#include "stan_math_like/cmdstan/earlier_chain.hpp"
#include "stan_math_like/samplers/auto_sampler.hpp"
#include "stan_math_like/support/other_version.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

sparse_basis read_basis(data_source& file) {
  if (const double version = file.take("basis_version", {}, true)[0]; version != sparse_metric_version) {
    throw std::invalid_argument(concat("the sparse metric has ", other_version(version, sparse_metric_version)));
  }
  const auto numbers = [&](const char* name, bool are_whole) {
    return file.take(name, file.dimensions(name), are_whole);
  };
  const auto places = [&](const char* name) {
    const std::vector<double> given = numbers(name, true);
    if (std::ranges::any_of(given, [](double x) { return x < 0; }))
      throw std::invalid_argument(concat(name, " has a negative entry"));
    return std::vector<std::uint32_t>(given.begin(), given.end());
  };
  return {places("basis_order"), places("basis_ends"), places("basis_sources"), numbers("basis_weights", false)};
}

metric read_metric(const std::string& path, metric_kind kind, std::size_t dimension) {
  metric geometry(kind, dimension);
  if (path.empty()) return geometry;
  if (kind == metric_kind::unit) throw std::invalid_argument("metric=unit_e takes no metric_file");
  const std::vector<std::size_t> dims(kind == metric_kind::dense ? 2 : 1, dimension);
  data_source file = data_source::from_file(path);
  std::vector<double> inverse = file.take("inv_metric", dims, false);
  metric_correction correction;
  if (kind == metric_kind::diagonal && file.contains("variances")) {
    const std::vector<std::size_t> found = file.dimensions("variances");
    const std::size_t rank = found.empty() ? 1 : found[0];
    correction = {file.take("variances", std::vector{rank}, false),
                  file.take("directions", std::vector{rank, dimension}, false)};
  }
  try {
    geometry.set_inverse(std::move(inverse));
    geometry.set_correction(std::move(correction));
    if (kind == metric_kind::diagonal && file.contains("basis_version")) geometry.set_basis(read_basis(file));
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(concat("in '", path, "', ", fault.what()));
  }
  return geometry;
}

/// What `metric_file` and `stepsize` give, or else `from`.
chain_tuning first_tuning(const sampler_setup& setup, const nuts_settings& settings, bool may_centre,
                          const algorithm_arguments& given) {
  const std::string from = given.all.text("method.sample.from");
  if (from.empty()) return {given.job.own_or_shared(given.scope + "metric_file"), settings.step_size};
  for (const char* rival : {"metric_file", "stepsize"}) {
    if (given.all.given(given.scope + rival)) throw std::invalid_argument(concat("from= takes no ", rival));
  }
  const message_sink say = given.job.is_first() ? setup.say : [](std::string_view) {};
  return earlier_chain(from, setup.target, given.job).tuning(settings.metric, may_centre, say);
}

}  // namespace

std::vector<argument_row> hmc_arguments() {
  using enum argument_kind;
  constexpr argument_range depth{1, 30, "an integer from 1 to 30"};
  constexpr argument_range fraction{0, 1, "a number from 0 to 1"};
  return {
      {"engine", choice, "nuts", "how long a trajectory runs"},
      {"engine.nuts", group, "", "until it turns back"},
      {"engine.nuts.max_depth", integer, "10", "most doublings of a trajectory", depth},
      {"engine.static", group, "", "for a fixed time"},
      {"engine.static.int_time", real, "6.28318530717959", "that time", above_zero},
      {"metric", choice, "diag_e", "the form of the metric"},
      {"metric.unit_e", group, "", "the identity"},
      {"metric.diag_e", group, "", "diagonal"},
      {"metric.dense_e", group, "", "dense"},
      {"metric_file", text, "", "JSON file whose inv_metric is the starting metric"},
      {"stepsize", real, "1", "starting step size", above_zero},
      {"stepsize_jitter", real, "0", "random relative change of the step size", fraction},
  };
}

std::unique_ptr<sampler> make_hmc(const sampler_setup& setup, const algorithm_arguments& given) {
  const arguments& all = given.all;
  const std::string adapt = "method.sample.adapt.";
  const std::string form = given.text("metric");
  const std::string scheme = all.text(adapt + "scheme");
  nuts_settings settings{
      .metric = form == "unit_e"    ? metric_kind::unit
                : form == "dense_e" ? metric_kind::dense
                                    : metric_kind::diagonal,
      .max_depth = given.integer("engine.nuts.max_depth"),
      .step_size = given.real("stepsize"),
      .step_size_jitter = given.real("stepsize_jitter"),
      .adaptation = {.engaged = all.flag(adapt + "engaged"),
                     .gamma = all.real(adapt + "gamma"),
                     .delta = all.real(adapt + "delta"),
                     .kappa = all.real(adapt + "kappa"),
                     .t0 = all.real(adapt + "t0"),
                     .init_buffer = all.integer(adapt + "init_buffer"),
                     .term_buffer = all.integer(adapt + "term_buffer"),
                     .window = all.integer(adapt + "window"),
                     .fisher = scheme != "stan",
                     .low_rank = scheme != "stan" && all.flag(concat(adapt, "scheme.", scheme, ".low_rank"))},
      .integration_time = given.text("engine") == "static" ? given.real("engine.static.int_time") : 0,
  };
  if (setup.warmup == 0 && settings.adaptation.engaged) {
    throw std::invalid_argument("num_warmup=0 leaves nothing to adapt on: add 'adapt engaged=0'");
  }
  for (const char* size : {"init_buffer", "window", "term_buffer"}) {
    if (settings.adaptation.fisher && all.given(adapt + size))
      throw std::invalid_argument(concat("scheme=", scheme, " has no ", size));
  }
  chain_tuning tuning = first_tuning(setup, settings, scheme == "auto", given);
  settings.step_size = tuning.step_size;
  metric start = read_metric(tuning.metric_path, settings.metric, setup.target.dimension());
  if (scheme != "auto") return make_nuts_from(std::move(start), setup, settings);

  const init_settings init = given.job.init();
  const bool is_left_to_chance = init.values.names().empty() && all.text("method.sample.from").empty();
  return make_auto_nuts(std::move(start), setup, settings,
                        {.radius = init.radius,
                         .tries_other_starts = is_left_to_chance && init.radius > 0,
                         .has_metric = !tuning.metric_path.empty(),
                         .centring = std::move(tuning.centring)});
}

}  // namespace stan_math_like::detail
