// `optimize`: a mode of the log density.
#include <array>
#include <stdexcept>

#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/optimizers/optimizer.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

optimizer_settings read_optimizer(const arguments& given) {
  const std::string name = given.text("method.optimize.algorithm");
  const std::string scope = "method.optimize.algorithm." + name;
  optimizer_settings settings{.kind = optimizer_kind::newton};
  if (name != "newton") {
    settings = read_tolerances(given, scope);
    if (name == "bfgs") settings.kind = optimizer_kind::bfgs;
  }
  settings.most_iterations = given.integer("method.optimize.iter");
  return settings;
}

std::string newton_progress(const optimizer& climber, double density_before) {
  const double density = climber.current().log_density;
  return concat("Iteration ", right_aligned(concat(climber.iterations()), 2),
                ". Log joint probability = ", right_aligned(number_text(density, 6), 10), ". Improved by ",
                number_text(density - density_before, 6), '.');
}

std::string quasi_newton_progress(const optimizer& climber, std::size_t evaluations) {
  const optimizer_move& move = climber.last_move();
  const auto figure = [](double value, int digits, std::size_t width) {
    return right_aligned(number_text(value, digits), width);
  };
  return concat("    Iter      log prob        ||dx||      ||grad||       alpha      alpha0  # evals  Notes \n",
                right_aligned(concat(climber.iterations()), 8), figure(climber.current().log_density, 6, 14),
                figure(euclidean_norm(move.secant.step), 6, 14),
                figure(euclidean_norm(climber.current().gradient), 6, 14), figure(move.length, 4, 12),
                figure(move.first_length, 4, 12), right_aligned(concat(evaluations), 9), "  ",
                move.restarted ? "LS failed, Hessian reset" : "", ' ');
}

}  // namespace

optimizer_settings read_tolerances(const arguments& given, const std::string& scope) {
  return {.history = scope.ends_with(".bfgs") ? 0 : given.integer(scope + ".history_size"),
          .first_length = given.real(scope + ".init_alpha"),
          .least_change = given.real(scope + ".tol_obj"),
          .least_gradient = given.real(scope + ".tol_grad"),
          .least_step = given.real(scope + ".tol_param"),
          .least_relative_change = given.real(scope + ".tol_rel_obj"),
          .least_relative_gradient = given.real(scope + ".tol_rel_grad")};
}

void optimize_method(const method_context& context) {
  const arguments& given = context.settings;
  const optimizer_settings settings = read_optimizer(given);
  const bool saves_all = given.flag("method.optimize.save_iterations");
  const int refresh = given.integer("output.refresh");
  const job_files job(given);
  draw_maker values = context.draws_of(job);
  rng random = context.random_for(job);
  objective density(context.target, {.jacobian = given.flag("method.optimize.jacobian")}, context.say);
  optimizer climber(density, settings, find_initial_point(context.target, context.init_of(job), random, context.say));

  result_file file(context, job);
  file.header(values.header({"lp__", "converged__"}));
  optimizer_status status = optimizer_status::running;
  const auto write_iterate = [&] {
    const std::array leading{climber.current().log_density, static_cast<double>(status)};
    file.row({leading, values(climber.current().position)});
  };
  context.say(concat("Initial log joint probability = ", number_text(climber.current().log_density, 6)));
  while (status == optimizer_status::running) {
    if (saves_all) write_iterate();
    const double before = climber.current().log_density;
    status = climber.step();
    if (refresh == 0) continue;
    if (settings.kind == optimizer_kind::newton) {
      context.say(newton_progress(climber, before));
    } else if (status != optimizer_status::running || climber.iterations() % refresh == 0) {
      context.say(quasi_newton_progress(climber, density.evaluations()));
    }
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
