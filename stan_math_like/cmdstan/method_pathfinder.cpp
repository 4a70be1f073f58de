// `pathfinder`: each path draws from the best normal along its way, and the draws of several paths are resampled.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "stan_math_like/cmdstan/algorithms.hpp"
#include "stan_math_like/cmdstan/jobs.hpp"
#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/diagnostics/psis.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/model/weighed_draws.hpp"
#include "stan_math_like/optimizers/pathfinder.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/stopwatch.hpp"
#include "stan_math_like/support/json_writer.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

struct path_draw {
  std::vector<double> point;
  double approximate_density = 0;
  double density = 0;
  std::size_t path = 0;
};

class path_run {
 public:
  path_run(const method_context& context, const job_files& job, bool keeps_record)
      : context_(context),
        given_(context.settings),
        job_(job),
        label_(concat("Path [", job.id(), "] :")),
        random_(context.random_for(job)),
        slope_(context.target, {}, context.say),
        height_(context.target, {.propto = false}) {
    if (keeps_record) record_.emplace();
  }

  /// Empty if the path found no start or no approximation, and has said so.
  std::vector<path_draw> draws() {
    const init_settings init = context_.init_of(job_);
    std::vector<double> start;
    try {
      start = find_initial_point(context_.target, init, random_, context_.say);
    } catch (const std::runtime_error& failure) {
      context_.say(label_ + failure.what());
      return {};
    }
    climb(std::move(start));
    if (!best_) {
      context_.say(label_ + "No step of the path gave an approximation whose draws the model accepts.");
      return {};
    }
    const bool wants_density = given_.flag("method.pathfinder.calculate_lp");
    std::vector<path_draw> result;
    for_weighed_draws(
        wants_density ? &height_ : nullptr, given_.integer("method.pathfinder.num_draws"),
        [&](std::vector<double>& point) { return best_->draw(random_, point); },
        [&](std::span<density_point> points, std::span<const double> approximate) {
          for (std::size_t k = 0; k < points.size(); ++k)
            result.push_back({std::move(points[k].position), approximate[k], points[k].log_density, job_.id()});
          return true;
        });
    return result;
  }

  void save_record(const std::string& path) {
    if (record_) write_text_file(path, record_->finish());
  }

 private:
  static constexpr double no_bound = -std::numeric_limits<double>::infinity();

  std::size_t evaluations() const { return slope_.evaluations() + height_.evaluations(); }

  void climb(std::vector<double> start) {
    const quasi_newton_settings settings = read_lbfgs({given_, job_, "method.pathfinder."});
    const int refresh = given_.integer("output.refresh");
    path_curvature curvature(start.size(), settings.history);
    quasi_newton climber({slope_, std::move(start), given_.integer("method.pathfinder.max_lbfgs_iters")}, settings);
    if (refresh > 0) {
      context_.say(concat(label_, "Initial log joint density = ", fixed_text(climber.current().log_density, 6)));
    }
    record_iterate(climber, 0, true, std::nullopt);

    int best_iteration = 0;
    for (auto status = optimizer_status::running; status == optimizer_status::running;) {
      status = climber.step();
      const secant_pair& secant = climber.last_move().secant;
      if (!secant.step.empty()) curvature.learn(secant);
      std::optional<path_normal> normal = curvature.normal_at(climber.current());
      record_iterate(climber, curvature.pair_count(), status != optimizer_status::stuck, normal);
      const double bound = normal ? lower_bound(*normal) : no_bound;
      if (bound > best_bound_) {
        best_bound_ = bound;
        best_ = std::move(normal);
        best_iteration = climber.iterations();
      }
      if (refresh > 0 && (status != optimizer_status::running || climber.iterations() % refresh == 0)) {
        show_progress(climber, bound);
      }
    }
    if (refresh == 0 || !best_) return;
    context_.say(concat(label_, "Best Iter: [", best_iteration, "] ELBO (", fixed_text(best_bound_, 6),
                        ") evaluations: (", evaluations(), ')'));
  }

  double lower_bound(const path_normal& normal) {
    const int count = given_.integer("method.pathfinder.num_elbo_draws");
    double sum = 0;
    for_weighed_draws(
        &height_, count, [&](std::vector<double>& point) { return normal.draw(random_, point); },
        [&](std::span<const density_point> points, std::span<const double> approximate) {
          for (std::size_t k = 0; k < points.size(); ++k) sum = sum - approximate[k] + points[k].log_density;
          return sum > no_bound;
        });
    return sum / count;
  }

  void show_progress(const quasi_newton& climber, double bound) const {
    const optimizer_move& move = climber.last_move();
    const auto figure = [](double value, std::size_t width) { return right_aligned(number_text(value, 4), width); };
    context_.say(concat(
        label_, " Iter      log prob        ||dx||      ||grad||     alpha      alpha0      # evals       ELBO",
        "    Best ELBO        Notes \n", right_aligned(concat(climber.iterations()), label_.size() + 5),
        figure(climber.current().log_density, 14), figure(euclidean_norm(move.secant.step), 14),
        figure(euclidean_norm(climber.current().gradient), 14), figure(move.length, 10), figure(move.first_length, 12),
        right_aligned(concat(evaluations()), 13), figure(bound, 11), figure(best_bound_, 13)));
  }

  /// CmdStan's members, in which the gradient is that of the negated density.
  void record_iterate(const quasi_newton& climber, std::size_t pairs, bool moved,
                      const std::optional<path_normal>& normal) {
    if (!record_) return;
    json_writer& json = *record_;
    const density_point& point = climber.current();
    json.object(concat(climber.iterations()), [&] {
      json.member("iter", climber.iterations());
      json.member("unconstrained_parameters", point.position);
      json.member("grads", difference_of(std::vector<double>(point.gradient.size()), point.gradient));
      if (climber.iterations() > 0) {
        json.member("history_size", pairs);
        json.member("lbfgs_success", moved);
        json.member("pathfinder_success", normal.has_value());
        json.member("lbfgs_note", climber.last_move().restarted ? "LS failed, Hessian reset" : "");
      }
      if (!normal) return;
      json.member("x_center", normal->mean);
      json.member("logDetCholHk", normal->log_spread);
      json.matrix("L_approx", normal->factor.transposed());
      json.matrix("Qk", normal->basis);
      json.member("alpha", normal->diagonal);
      json.member("full", false);
    });
  }

  const method_context& context_;
  const arguments& given_;
  const job_files& job_;
  std::string label_;
  rng random_;
  objective slope_;
  objective height_;
  std::optional<json_writer> record_;
  std::optional<path_normal> best_;
  double best_bound_ = no_bound;
};

/// Writes draw `i` as many times as `repeats[i]` says.
void write_path_draws(csv_writer& file, draw_maker& values, const std::vector<path_draw>& draws,
                      const std::vector<int>& repeats) {
  file.header(values.header({"lp_approx__", "lp__", "path__"}));
  std::vector<const path_draw*> rows;
  for (std::size_t i = 0; i < draws.size(); ++i) rows.insert(rows.end(), repeats[i], &draws[i]);
  values.for_each(
      rows.size(), [&](std::size_t i) { return rows[i]->point; },
      [&](std::size_t i, std::span<const double> made) {
        file.row(
            {std::array{rows[i]->approximate_density, rows[i]->density, static_cast<double>(rows[i]->path)}, made});
        return true;
      });
}

void close_with_times(csv_writer& file, const std::vector<std::pair<double, std::string_view>>& phases) {
  std::string text = "\nElapsed Time: ";
  double total = 0;
  for (const auto& [seconds, name] : phases) {
    text += concat(fixed_text(seconds, 6), " seconds (", name, ")\n              ");
    total += seconds;
  }
  file.comment(concat(text, fixed_text(total, 6), " seconds (Total)\n\n"));
  file.close();
}

std::vector<path_draw> run_path(const method_context& context, const job_files& job) {
  const core_claim claim;
  const stopwatch clock;
  const arguments& given = context.settings;
  const std::string record_path = given.text("output.diagnostic_file");
  const bool saves = given.flag("method.pathfinder.save_single_paths") || !record_path.empty();
  path_run run(context, job, saves);
  std::vector<path_draw> draws = run.draws();
  if (!saves) return draws;

  const std::string suffix = job.one_of_several() ? concat("_path_", job.id()) : "";
  run.save_record(path_with_suffix(record_path.empty() ? given.text("output.file") : record_path, suffix, ".json"));
  if (!job.one_of_several()) return draws;
  csv_writer file(path_with_suffix(given.text("output.file"), suffix), context.digits());
  file.comment(context.record.preamble(job.as_run()));
  draw_maker values = context.draws_of(job);
  write_path_draws(file, values, draws, std::vector(draws.size(), 1));
  close_with_times(file, {{clock.seconds(), "Pathfinder"}});
  return draws;
}

/// How often each draw is picked, with replacement.
std::vector<int> resample(const method_context& context, const std::vector<path_draw>& draws, rng random) {
  constexpr double most_trusted_k = 0.7;
  std::vector<double> log_ratios;
  log_ratios.reserve(draws.size());
  for (const path_draw& draw : draws) log_ratios.push_back(draw.density - draw.approximate_density);
  smoothed_weights smoothed = smooth_importance_ratios(log_ratios);
  if (smoothed.pareto_k > most_trusted_k) {
    context.say(concat("Pareto k value (", number_text(smoothed.pareto_k, 2),
                       ") is greater than 0.7: the approximation is poor, and resampling cannot mend it."));
  }
  const int count = context.settings.integer("method.pathfinder.num_psis_draws");
  if (count > std::ssize(draws)) context.say("Warning: num_psis_draws is more than all the paths have drawn.");

  std::vector<double>& totals = smoothed.weights;
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  std::vector<int> repeats(draws.size());
  for (int i = 0; i < count; ++i) {
    ++repeats[std::lower_bound(totals.begin(), totals.end(), random.uniform() * totals.back()) - totals.begin()];
  }
  return repeats;
}

}  // namespace

void pathfinder_method(const method_context& context) {
  context.require_parameters();
  const arguments& given = context.settings;
  const std::size_t count = given.integer("method.pathfinder.num_paths");
  const job_files all_paths(given);
  all_paths.own("output.file");  // Refuses a list before the work is done.
  // What follows the paths takes the random streams of the next id.
  const job_files after_paths(given, count + 1, count);
  draw_maker values = context.draws_of(after_paths);

  const stopwatch clock;
  std::vector<std::vector<path_draw>> paths(count);
  run_jobs(count, jobs_at_once(),
           [&](std::size_t i, const auto& /*failed*/) { paths[i] = run_path(context, job_files(given, count, i)); });
  const auto failed = std::count_if(paths.begin(), paths.end(), [](const auto& path) { return path.empty(); });
  std::vector<path_draw> draws;
  for (std::vector<path_draw>& path : paths) std::move(path.begin(), path.end(), std::back_inserter(draws));
  if (draws.empty()) throw std::runtime_error("No pathfinders ran successfully.");
  if (failed > 0) context.say(concat("Only ", count - failed, " of the ", count, " pathfinders succeeded."));
  std::vector<std::pair<double, std::string_view>> phases{{clock.seconds(), count > 1 ? "Pathfinders" : "Pathfinder"}};

  const bool resamples =
      count > 1 && given.flag("method.pathfinder.psis_resample") && given.flag("method.pathfinder.calculate_lp");
  const std::vector<int> repeats =
      resamples ? resample(context, draws, context.random_for(after_paths)) : std::vector(draws.size(), 1);
  result_file file(context, all_paths);
  write_path_draws(file, values, draws, repeats);
  if (resamples) phases.emplace_back(clock.seconds() - phases[0].first, "PSIS");
  close_with_times(file, phases);
}

}  // namespace stan_math_like::detail
