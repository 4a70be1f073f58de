// `generate_quantities`: one row of generated quantities for each row of an earlier run, its warm-up included.
#include <stdexcept>

#include "stan_math_like/cmdstan/jobs.hpp"
#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/draws/fitted_points.hpp"
#include "stan_math_like/platform/stopwatch.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

#include <filesystem>

#include "stan_math_like/platform/cores.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::string_view fitted_argument = "method.generate_quantities.fitted_params";

/// As in CmdStan, a name with no extension may stand for NAME.csv.
std::string fitted_path(const job_files& job) {
  const std::string path = job.own(fitted_argument);
  std::error_code ignored;
  const bool is_file = std::filesystem::exists(path, ignored) && !std::filesystem::is_directory(path, ignored);
  return is_file || std::filesystem::path(path).has_extension() ? path : path + ".csv";
}

void refuse_to_replace_draws(const job_files& job) {
  const std::string draws = fitted_path(job);
  const std::filesystem::path output = job.own("output.file");
  std::error_code missing;
  if (std::filesystem::equivalent(draws, output, missing) ||
      (!output.has_extension() && std::filesystem::equivalent(draws, output.string() + ".csv", missing))) {
    throw std::invalid_argument(
        concat("the output would replace the draws in '", draws, "': give another 'output file='"));
  }
}

void generate_for_chain(const method_context& context, const job_files& job, const std::atomic<bool>& cancelled) {
  const core_claim claim;
  draw_maker values = context.draws_of(job);
  if (values.names().empty()) throw std::invalid_argument("the model has no generated quantities to write");
  const fitted_points points(context.target, fitted_path(job));

  const stopwatch clock;
  result_file file(context, job);
  file.header(values.names());
  const auto write = [&](std::size_t /*i*/, std::span<const double> made) { return file.row({made}), !cancelled; };
  if (!values.for_each(
          points.size(), [&](std::size_t i) { return points[i]; }, write))
    return;
  const std::string time =
      concat("\n Elapsed Time: ", fixed_text(clock.seconds(), 6), " seconds (Generated Quantities)\n");
  file.comment(time + '\n');
  file.close();
  context.say(time);
}

}  // namespace

void generate_quantities_method(const method_context& context) {
  const arguments& given = context.settings;
  if (given.text(fitted_argument).empty()) throw std::invalid_argument("generate_quantities needs fitted_params=FILE");
  const std::size_t count = given.integer("method.generate_quantities.num_chains");
  for (std::size_t i = 0; i < count; ++i) refuse_to_replace_draws(job_files(given, count, i));
  run_jobs(count, jobs_at_once(), [&](std::size_t i, const std::atomic<bool>& failed) {
    generate_for_chain(context, job_files(given, count, i), failed);
  });
}

}  // namespace stan_math_like::detail
