// `sample`: one or more chains, each on its own thread, with CmdStan's rules for naming their files.
#include <optional>
#include <stdexcept>

#include "stan_math_like/cmdstan/jobs.hpp"
#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/samplers/chain.hpp"
#include "stan_math_like/samplers/old_basis.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::string_view basis_setting = "basis of sum_to_zero_matrix = Stan's";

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
                     .window = given.integer(adapt + "window"),
                     .fisher = given.text(adapt + "scheme") == "fisher",
                     .low_rank = given.flag(adapt + "scheme.fisher.low_rank")},
      .refresh = given.integer("output.refresh"),
      .checkpoint_seconds = given.real(sample + "checkpoint"),
  };
  if (settings.warmup == 0 && settings.adaptation.engaged && !settings.fixed_parameters) {
    throw std::invalid_argument("num_warmup=0 leaves nothing to adapt on: add 'adapt engaged=0'");
  }
  if (!settings.adaptation.fisher) return settings;
  if (given.text(hmc + "metric") != "diag_e") {
    throw std::invalid_argument("scheme=fisher takes metric=diag_e; for correlated parameters add low_rank=1");
  }
  for (const char* size : {"init_buffer", "window", "term_buffer"}) {
    if (given.given(adapt + size)) throw std::invalid_argument(concat("scheme=fisher has no ", size));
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
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(concat("in '", path, "', ", fault.what()));
  }
  return geometry;
}

/// A line for each setting on which the rest of a chain's file depends.
std::string settings_of_chain(const model& target, const arguments& as_run, const draw_maker& values) {
  std::string lines = concat("parameters = ", target.dimension(), "\ncolumns = ", values.names().size(),
                             "\ndiagnostic file = ", as_run.text("output.diagnostic_file").empty() ? "no\n" : "yes\n");
  for (const argument_row* row : as_run.rows_in_force()) {
    const std::string_view name = row->name();
    const bool shapes_draws = row->path.starts_with("method.sample.") && name != "resume" && name != "checkpoint" &&
                              name != "num_chains" && name != "metric_file";
    const bool shapes_file = name == "id" || name == "seed" || name == "sig_figs" || name == "keep" || name == "drop";
    if (row->kind != argument_kind::group && (shapes_draws || shapes_file)) {
      lines += concat(name, " = ", as_run.text(row->path), '\n');
    }
  }
  return target.zero_sum_matrices().empty() ? lines : concat(lines, basis_setting, '\n');
}

std::string checkpoint_path(const job_files& files) { return files.own_output("output.file") + ".checkpoint"; }

/// Under CmdStan's name, and under that of the chain's own file.
void save_metric(const job_files& files, const std::string& json) {
  const std::string own = path_with_suffix(files.own("output.file"), "_metric", ".json");
  write_text_file(own, json);
  if (files.metric_path() != own) write_text_file(files.metric_path(), json);
}

void sample_one_chain(const method_context& context, const chain_settings& plan, const job_files& files,
                      const std::atomic<bool>& cancelled) {
  const core_claim claim;
  const model& target = context.target;
  const std::string label = files.one_of_several() ? concat("Chain [", files.id(), "] ") : "";

  // Inputs come first, so that a run which cannot start leaves an earlier run's files alone.
  metric geometry = read_metric(context.settings, files, target.dimension());
  draw_maker values = context.draws_of(files);
  rng random = context.random_for(files);
  std::vector<double> start = find_initial_point(target, context.init_of(files), random, context.say);

  const arguments as_run = files.as_run();
  const std::string path = files.own_output("output.file");
  const std::string diagnostic_path = files.own_output("output.diagnostic_file");
  const checkpoint_file checkpoint(checkpoint_path(files), settings_of_chain(target, as_run, values));
  const bool resumes = as_run.flag("method.sample.resume");
  const bool holds = resumes || plan.checkpoint_seconds > 0;
  const auto opening = holds ? csv_writer::opening::hold : csv_writer::opening::empty;
  csv_writer draws(path, context.digits(), opening);
  std::optional<state_archive> saved = resumes ? checkpoint.load() : std::nullopt;
  context.save_config(files);
  if (resumes && !saved && is_finished_chain(path)) {
    context.say(label + "Already complete.");
    return;
  }
  std::optional<csv_writer> diagnostics;
  if (!diagnostic_path.empty()) {
    diagnostics.emplace(diagnostic_path, context.digits(), saved ? opening : csv_writer::opening::empty);
  }
  if (!saved) {
    checkpoint.remove();
    if (holds) draws.cut_to(0);
    draws.comment(context.record.preamble(as_run));
    if (diagnostics) diagnostics->comment(context.record.preamble(as_run));
  }

  const chain_output output{values,     draws,     diagnostics ? &*diagnostics : nullptr, context.say, label,
                            &cancelled, checkpoint};
  const double step_size = run_chain(target, plan, std::move(start), geometry, random, output, std::move(saved));
  if (cancelled) return;
  if (context.settings.flag("method.sample.adapt.save_metric") && !plan.fixed_parameters) {
    const std::string name = context.settings.text("method.sample.algorithm.hmc.metric");
    save_metric(files, metric_json(geometry, name, step_size));
  }
  if (diagnostics) diagnostics->close();
  draws.close();
  checkpoint.remove();
}

void sample_in_its_basis(const method_context& context, const chain_settings& plan, const job_files& files,
                         const std::atomic<bool>& cancelled) {
  const bool is_old = context.settings.flag("method.sample.resume") && !context.target.zero_sum_matrices().empty() &&
                      checkpoint_lacks(checkpoint_path(files), basis_setting);
  if (!is_old) return sample_one_chain(context, plan, files, cancelled);
  const std::unique_ptr<model> old = in_old_basis(context.target);
  sample_one_chain({*old, context.settings, context.record, context.say}, plan, files, cancelled);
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
  const std::size_t count = settings.integer("method.sample.num_chains");
  run_jobs(count, jobs_at_once(), [&](std::size_t index, const std::atomic<bool>& failed) {
    sample_in_its_basis(settled, plan, job_files(settings, count, index), failed);
  });
}

}  // namespace stan_math_like::detail
