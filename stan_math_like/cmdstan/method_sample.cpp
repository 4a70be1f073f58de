// `sample`: one or more chains, with CmdStan's rules for naming their files.
#include <optional>
#include <stdexcept>

#include "stan_math_like/cmdstan/algorithms.hpp"
#include "stan_math_like/cmdstan/chain_crew.hpp"
#include "stan_math_like/cmdstan/earlier_chain.hpp"
#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/samplers/chain.hpp"
#include "stan_math_like/samplers/old_basis.hpp"
#include "stan_math_like/samplers/precision_sampler.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::string_view basis_setting = "basis of sum_to_zero_matrix = Stan's";

chain_settings read_chain_settings(const arguments& given) {
  return {
      .warmup = given.text("method.sample.algorithm") == "fixed_param" ? 0 : given.integer("method.sample.num_warmup"),
      .draws = given.integer("method.sample.num_samples"),
      .thin = given.integer("method.sample.thin"),
      .save_warmup = given.flag("method.sample.save_warmup"),
      .refresh = given.integer("output.refresh"),
      .checkpoint_seconds = given.real("method.sample.checkpoint"),
      .pulse_seconds = given.real("output.pulse")};
}

precision_setting chosen_precision(const arguments& given) {
  using enum precision_setting;
  if (given.text("method.sample.algorithm") == "fixed_param") return doubles;
  const std::string name = given.text("method.sample.precision");
  return name == name_of(singles) ? singles : name == name_of(automatic) ? automatic : doubles;
}

/// A line for each setting on which the rest of a chain's file depends.
std::string settings_of_chain(const model& target, const arguments& as_run, const draw_maker& values) {
  std::string lines = concat("parameters = ", target.dimension(), "\ncolumns = ", values.names().size(),
                             "\ndiagnostic file = ", as_run.text("output.diagnostic_file").empty() ? "no\n" : "yes\n");
  for (const argument_row* row : as_run.rows_in_force()) {
    const std::string_view name = row->name();
    const bool shapes_draws = row->path.starts_with("method.sample.") && name != "resume" && name != "checkpoint" &&
                              name != "num_chains" && name != "metric_file" &&
                              (name != "precision" || chosen_precision(as_run) != precision_setting::doubles);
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
  if (json.empty()) return;
  const std::string own = path_with_suffix(files.own("output.file"), "_metric", ".json");
  write_text_file(own, json);
  if (files.metric_path() != own) write_text_file(files.metric_path(), json);
}

void save_warm_up(const job_files& files, const std::string& json) {
  if (!json.empty()) write_text_file(warm_up_file_beside(files.own("output.file")), json);
}

init_settings start_of_chain(const method_context& context, const job_files& files) {
  init_settings init = context.init_of(files);
  const std::string from = context.settings.text("method.sample.from");
  if (from.empty()) return init;
  if (!init.values.names().empty()) throw std::invalid_argument("from= gives the initial values: leave out init=FILE");
  return {init.radius, earlier_chain(from, context.target, files).last_draw(), rounded::draws};
}

void sample_one_chain(const method_context& context, const chain_settings& plan, const job_files& files,
                      const std::atomic<bool>& cancelled) {
  const model& target = context.target;
  const std::string label = files.one_of_several() ? concat("Chain [", files.id(), "] ") : "";

  // Inputs come first, so that a run which cannot start leaves an earlier run's files alone.
  rng random = context.random_for(files);
  const std::unique_ptr<sampler> moves =
      make_in_precision({target, random, plan.warmup, context.say}, {chosen_precision(context.settings), label},
                        [&](const sampler_setup& own) { return make_chosen_sampler(own, context.settings, files); });
  draw_maker values = context.draws_of(files);
  moves->move_to(find_initial_point(target, start_of_chain(context, files), random, context.say));

  const arguments as_run = files.as_run();
  const std::string path = files.own_output("output.file");
  const std::string diagnostic_path = files.own_output("output.diagnostic_file");
  const checkpoint_file checkpoint(checkpoint_path(files), settings_of_chain(target, as_run, values));
  const bool resumes = as_run.flag("method.sample.resume");
  const bool holds = resumes || plan.checkpoint_seconds > 0;
  const auto opening = holds ? csv_writer::opening::hold : csv_writer::opening::empty;
  const std::unique_ptr<draw_writer> file = open_draws(path, context.digits(), opening);
  draw_writer& draws = *file;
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
  run_chain(*moves, plan, random, output, std::move(saved));
  if (cancelled) return;
  save_warm_up(files, moves->warm_up_json());
  if (context.settings.flag("method.sample.adapt.save_metric")) save_metric(files, moves->tuning_json());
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
  if (!settings.given("method.sample.precision") && current_settings().precision != precision_setting::doubles)
    settings.settle("method.sample.precision", std::string(name_of(current_settings().precision)));
  const chain_settings plan = read_chain_settings(settings);
  const std::size_t count = settings.integer("method.sample.num_chains");
  const crew_report report = run_chains(context.target, count, [&](std::size_t index, const model& seen, auto& failed) {
    sample_in_its_basis({seen, settings, context.record, context.say}, plan, job_files(settings, count, index), failed);
  });
  if (report.batches == 0 || plan.refresh == 0) return;
  context.say(concat("Batches: ", report.batched_gradients, " of ", report.batched_gradients + report.lone_gradients,
                     " gradients were taken in ", report.batches, " sweeps that chains shared."));
}

}  // namespace stan_math_like::detail
