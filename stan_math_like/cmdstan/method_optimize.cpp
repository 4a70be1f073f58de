// `optimize`: a mode of the log density.
#include <algorithm>
#include <array>
#include <stdexcept>

#include "stan_math_like/cmdstan/algorithms.hpp"
#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// A marginal density is dear far from its mode, where its inner search is long. So its first trial moves by at most 1.
arguments with_short_first_step(arguments given, objective& density, const std::vector<double>& start) {
  const std::string algorithm = given.text("method.optimize.algorithm");
  const std::string path = concat("method.optimize.algorithm.", algorithm, ".init_alpha");
  if (!given.given("marginalize") || !algorithm.ends_with("bfgs") || given.given(path)) return given;
  given.settle(path, concat(std::min(given.real(path), 1 / euclidean_norm(density.at(start).gradient))));
  return given;
}

}  // namespace

void optimize_method(const method_context& context) {
  const arguments& given = context.settings;
  const bool saves_all = given.flag("method.optimize.save_iterations");
  const int refresh = given.integer("output.refresh");
  const job_files job(given);
  draw_maker values = context.draws_of(job);
  rng random = context.random_for(job);
  objective density(context.target, {.jacobian = given.flag("method.optimize.jacobian")}, context.say);
  const std::vector<double> start = find_initial_point(context.target, context.init_of(job), random, context.say);
  const arguments tuned = with_short_first_step(given, density, start);
  const std::unique_ptr<optimizer> climber =
      make_chosen_optimizer({density, start, given.integer("method.optimize.iter")}, tuned, job_files(tuned));

  result_file file(context, job);
  file.header(values.header({"lp__", "converged__"}));
  optimizer_status status = optimizer_status::running;
  const auto write_iterate = [&] {
    const std::array leading{climber->current().log_density, static_cast<double>(status)};
    file.row({leading, values(climber->current().position)});
  };
  context.say(concat("Initial log joint probability = ", number_text(climber->current().log_density, 6)));
  while (status == optimizer_status::running) {
    if (saves_all) write_iterate();
    status = climber->step();
    if (refresh == 0) continue;
    const std::string news =
        climber->progress(status != optimizer_status::running || climber->iterations() % refresh == 0);
    if (!news.empty()) context.say(news);
  }
  write_iterate();

  const bool stuck = status == optimizer_status::stuck;
  const std::string verdict = concat("Optimization terminated ", stuck ? "with error: " : "normally: ");
  file.comment(concat(verdict, status_text(status)));
  file.close();
  context.say(concat(verdict, "\n  ", status_text(status)));
  if (stuck) throw std::runtime_error("Line search failed, so the last point may not be a mode.");
}

}  // namespace stan_math_like::detail
