// `sample`: one or more chains, each on its own thread, with CmdStan's rules for naming their files.
#include <optional>
#include <stdexcept>

#include "stan_math_like/infer/chain.hpp"
#include "stan_math_like/infer/jobs.hpp"
#include "stan_math_like/infer/methods.hpp"
#include "stan_math_like/support/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

chain_settings read_chain_settings(const arguments& given) {
  const std::string sample = "method.sample.";
  const std::string adapt = sample + "adapt.";
  const std::string hmc = sample + "algorithm.hmc.";
  const chain_settings settings{
      .warmup = given.integer(sample + "num_warmup"),
      .draws = given.integer(sample + "num_samples"),
      .thin = given.integer(sample + "thin"),
      .save_warmup = given.flag(sample + "save_warmup"),
      .fixed_parameters = given.text(sample + "algorithm") == "fixed_param",
      .max_depth = given.integer(hmc + "engine.nuts.max_depth"),
      .step_size = given.real(hmc + "stepsize"),
      .step_size_jitter = given.real(hmc + "stepsize_jitter"),
      .adaptation = {.engaged = given.flag(adapt + "engaged"),
                     .gamma = given.real(adapt + "gamma"),
                     .delta = given.real(adapt + "delta"),
                     .kappa = given.real(adapt + "kappa"),
                     .t0 = given.real(adapt + "t0"),
                     .init_buffer = given.integer(adapt + "init_buffer"),
                     .term_buffer = given.integer(adapt + "term_buffer"),
                     .window = given.integer(adapt + "window")},
      .refresh = given.integer("output.refresh"),
  };
  if (settings.warmup == 0 && settings.adaptation.engaged && !settings.fixed_parameters) {
    throw std::invalid_argument("num_warmup=0 leaves nothing to adapt on: add 'adapt engaged=0'");
  }
  return settings;
}

metric read_metric(const arguments& settings, const job_files& files, std::size_t dimension) {
  const std::string name = settings.text("method.sample.algorithm.hmc.metric");
  const metric_kind kind = name == "unit_e"    ? metric_kind::unit
                           : name == "dense_e" ? metric_kind::dense
                                               : metric_kind::diagonal;
  metric geometry(kind, dimension);
  const std::string path = files.own_or_shared("method.sample.algorithm.hmc.metric_file");
  if (path.empty()) return geometry;
  if (kind == metric_kind::unit) throw std::invalid_argument("metric=unit_e takes no metric_file");
  const std::vector<std::size_t> dims(kind == metric_kind::dense ? 2 : 1, dimension);
  std::vector<double> inverse = data_source::from_file(path).take("inv_metric", dims, false);
  try {
    geometry.set_inverse(std::move(inverse));
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(concat("in '", path, "', ", fault.what()));
  }
  return geometry;
}

void sample_one_chain(const method_context& context, const chain_settings& plan, std::size_t index,
                      const std::atomic<bool>& cancelled) {
  const core_claim claim;
  const model& target = context.target;
  const job_files files(context.settings, context.settings.integer("method.sample.num_chains"), index);
  const std::string label = files.one_of_several() ? concat("Chain [", files.id(), "] ") : "";

  // Inputs come first, so that a run which cannot start leaves an earlier run's files alone.
  metric geometry = read_metric(context.settings, files, target.dimension());
  draw_maker values = context.draws_of(files);
  rng random = context.random_for(files);
  std::vector<double> start = find_initial_point(target, files.init(), random, context.say);

  const arguments as_run = files.as_run();
  const std::string path = files.own("output.file");
  csv_writer draws(path, context.digits());
  context.begin_results(draws, path, as_run);
  std::optional<csv_writer> diagnostics;
  if (const std::string other = files.own("output.diagnostic_file"); !other.empty()) {
    diagnostics.emplace(other, context.digits()).comment(context.record.preamble(as_run));
  }

  const chain_output output{values, draws, diagnostics ? &*diagnostics : nullptr, context.say, label, &cancelled};
  const double step_size = run_chain(target, plan, std::move(start), geometry, random, output);
  draws.close();
  if (diagnostics) diagnostics->close();
  if (context.settings.flag("method.sample.adapt.save_metric") && !plan.fixed_parameters && !cancelled) {
    const std::string name = context.settings.text("method.sample.algorithm.hmc.metric");
    write_text_file(path_with_suffix(path, "_metric", ".json"), metric_json(geometry, name, step_size));
  }
}

}  // namespace

void sample_method(const method_context& context) {
  arguments settings = context.settings;
  if (context.target.dimension() == 0 && settings.text("method.sample.algorithm") != "fixed_param") {
    context.say("The model has no parameters: running fixed_param sampler.");
    settings.settle("method.sample.algorithm", "fixed_param");
  }
  // With fixed_param, CmdStanPy lists a file for each chain but leaves their number out.
  if (settings.text("method.sample.algorithm") == "fixed_param" && !settings.given("method.sample.num_chains")) {
    const std::string files = settings.text("output.file");
    if (files.ends_with(".csv")) settings.settle("method.sample.num_chains", concat(listed_path_count(files)));
  }
  const method_context settled{context.target, settings, context.record, context.say};
  const chain_settings plan = read_chain_settings(settings);
  run_jobs(settings.integer("method.sample.num_chains"), jobs_at_once(),
           [&](std::size_t index, const std::atomic<bool>& failed) { sample_one_chain(settled, plan, index, failed); });
}

}  // namespace stan_math_like::detail
