#include "stan_math_like/cmdstan/methods.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "stan_math_like/model/init_names.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::uint64_t seed_of(const arguments& settings) { return static_cast<std::uint64_t>(settings.real("random.seed")); }

}  // namespace

int method_context::digits() const {
  constexpr int usual_digits = 8;
  const int asked = settings.integer("output.sig_figs");
  return asked < 0 ? usual_digits : std::max(1, asked);
}

rng method_context::random_for(const job_files& job) const { return method_stream(seed_of(settings), job.id()); }

init_settings method_context::init_of(const job_files& job) const {
  init_settings init = job.init();
  const std::string path = job.own_or_shared("init");
  if (!job.is_first() && path == settings.text("init")) return init;
  for (const std::string& remark : remarks_on_init_names(target, init.values.names())) {
    say(concat("Warning: The init file '", path, "' ", remark));
  }
  return init;
}

draw_maker method_context::draws_of(const job_files& job) const {
  const bool standalone = settings.text("method") == "generate_quantities";
  const variable_choice choice{split_at_commas(settings.text("output.keep")),
                               split_at_commas(settings.text("output.drop")), standalone};
  return {target, choice, draw_stream(seed_of(settings), job.id(), standalone), say};
}

void method_context::refuse_choice_of_variables() const {
  if (settings.given("output.keep") || settings.given("output.drop")) {
    throw std::invalid_argument(concat(settings.text("method"), " writes no variables to keep or drop"));
  }
}

void method_context::require_parameters() const {
  if (target.dimension() > 0) return;
  throw std::invalid_argument(concat(settings.text("method"), " needs a model with parameters"));
}

void method_context::save_config(const job_files& job) const {
  if (!settings.flag("output.save_cmdstan_config")) return;
  const std::string json = record.config_json(job.as_run());
  const std::string own = path_with_suffix(job.own("output.file"), "_config", ".json");
  write_text_file(own, json);
  if (job.is_first() && job.config_path() != own) write_text_file(job.config_path(), json);
}

result_file::result_file(const method_context& context, const job_files& job)
    : csv_writer(job.own_output("output.file"), context.digits()) {
  comment(context.record.preamble(job.as_run()));
  context.save_config(job);
  const std::string method = context.settings.text("method");
  const std::string other = job.own_output("output.diagnostic_file");
  if (other.empty() || method == "laplace" || method == "pathfinder" || method == "variational") return;
  csv_writer diagnostics(other, context.digits());
  diagnostics.comment(context.record.preamble(job.as_run()));
  diagnostics.close();
}

}  // namespace stan_math_like::detail
