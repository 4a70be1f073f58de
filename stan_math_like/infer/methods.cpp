#include "stan_math_like/infer/methods.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

rng stream_of(const arguments& settings, std::uint64_t stream) {
  return rng(static_cast<std::uint64_t>(settings.real("random.seed")), stream);
}

}  // namespace

int method_context::digits() const {
  constexpr int usual_digits = 8;
  const int asked = settings.integer("output.sig_figs");
  return asked < 0 ? usual_digits : std::max(1, asked);
}

rng method_context::random_for(const job_files& job) const { return stream_of(settings, job.id() + 1); }

draw_maker method_context::draws_of(const job_files& job) const {
  // Ids stay below 2^32. `generate_quantities` has streams of its own, or with a chain's seed it would repeat the
  // chain's random numbers.
  const bool standalone = settings.text("method") == "generate_quantities";
  const std::uint64_t first_stream = std::uint64_t{standalone ? 2U : 1U} << 33;
  const variable_choice choice{split_at_commas(settings.text("output.keep")),
                               split_at_commas(settings.text("output.drop")), standalone};
  return {target, choice, stream_of(settings, first_stream + job.id()), say};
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

void method_context::begin_results(csv_writer& file, const std::string& path, const arguments& as_run) const {
  file.comment(record.preamble(as_run));
  if (!settings.flag("output.save_cmdstan_config")) return;
  write_text_file(path_with_suffix(path, "_config", ".json"), record.config_json(as_run));
}

result_file::result_file(const method_context& context, const job_files& job)
    : csv_writer(job.own("output.file"), context.digits()) {
  context.begin_results(*this, job.own("output.file"), job.as_run());
  const std::string method = context.settings.text("method");
  const std::string other = job.own("output.diagnostic_file");
  if (other.empty() || method == "laplace" || method == "pathfinder" || method == "variational") return;
  csv_writer diagnostics(other, context.digits());
  diagnostics.comment(context.record.preamble(job.as_run()));
  diagnostics.close();
}

}  // namespace stan_math_like::detail
