// `variational`: tunes the scale of ADVI's steps, runs it until the bound settles, and writes its mean and draws.
#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/model/weighed_draws.hpp"
#include "stan_math_like/optimizers/advi.hpp"
#include "stan_math_like/platform/stopwatch.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

[[noreturn]] void give_up_on_advi(std::string_view reason) {
  throw std::runtime_error(concat(reason, " The model may be badly scaled, or misspecified."));
}

/// Tries ever shorter steps from `start`, until the bound has risen and then falls again.
double tune_eta(const method_context& context, advi start) {
  constexpr std::array candidates{100.0, 10.0, 1.0, 0.1, 0.01};
  const std::int64_t iterations = context.settings.integer("method.variational.adapt.iter");
  const std::int64_t total = iterations * std::ssize(candidates);
  context.say("Begin eta adaptation.");
  double best_bound = start.lower_bound();
  if (!std::isfinite(best_bound)) give_up_on_advi("The model rejects the draws round the initial point.");

  double best_eta = 0;
  std::int64_t done = 0;
  for (const double eta : candidates) {
    advi trial = start;
    for (int i = 0; i < iterations; ++i) trial.step(eta);
    done += iterations;
    context.say(concat("Iteration: ", right_aligned(concat(done), concat(total).size()), " / ", total, " [",
                       right_aligned(concat(100 * done / total), 3), "%]  (Adaptation)"));
    if (const double bound = trial.lower_bound(); bound > best_bound) {
      best_bound = bound;
      best_eta = eta;
    } else if (best_eta > 0) {
      break;
    }
  }
  if (best_eta == 0) give_up_on_advi("All proposed step-sizes failed.");
  context.say(
      concat("Success! Found best value [eta = ", best_eta, done < total ? "] earlier than expected.\n" : "].\n"));
  return best_eta;
}

/// The latest relative changes of the bound.
class bound_history {
 public:
  explicit bound_history(std::size_t length) : length_(length) {}

  void add(double bound) {
    if (changes_.size() == length_) changes_.pop_front();
    changes_.push_back(std::fabs((bound - last_) / bound));
    last_ = bound;
    best_ = std::max(best_, bound);
  }

  double mean_change() const { return std::accumulate(changes_.begin(), changes_.end(), 0.0) / changes_.size(); }
  double median_change() const {
    std::vector<double> sorted(changes_.begin(), changes_.end());
    std::sort(sorted.begin(), sorted.end());
    return sorted[sorted.size() / 2];
  }
  bool was_much_higher() const { return std::fabs((best_ - last_) / last_) > 0.05; }

 private:
  std::size_t length_;
  std::deque<double> changes_;
  double last_ = 0;
  double best_ = -std::numeric_limits<double>::infinity();
};

/// `trace`, if set, gets each estimate of the bound.
void ascend(const method_context& context, advi& fit, double eta, csv_writer* trace) {
  const int most = context.settings.integer("method.variational.iter");
  const int spacing = context.settings.integer("method.variational.eval_elbo");
  const double tolerance = context.settings.real("method.variational.tol_rel_obj");
  context.say("Begin stochastic gradient ascent.\n  iter             ELBO   delta_ELBO_mean   delta_ELBO_med   notes ");
  const stopwatch clock;
  bound_history history(std::max(2, most / spacing / 10));
  for (std::int64_t iteration = 1; iteration <= most; ++iteration) {
    if (!fit.step(eta)) give_up_on_advi("The model rejects too many draws to estimate a gradient.");
    if (iteration % spacing != 0) continue;
    const double bound = fit.lower_bound();
    if (!std::isfinite(bound)) give_up_on_advi("The model rejects too many draws to estimate the ELBO.");
    history.add(bound);
    if (trace != nullptr) trace->row({std::array{static_cast<double>(iteration), clock.seconds(), bound}});

    const double mean = history.mean_change();
    const double median = history.median_change();
    const bool wild = iteration / spacing > 10 && std::max(mean, median) > 0.5;
    context.say(concat(right_aligned(concat(iteration), 6), right_aligned(fixed_text(bound, 3), 17),
                       right_aligned(fixed_text(mean, 3), 18), right_aligned(fixed_text(median, 3), 17),
                       mean < tolerance ? "   MEAN ELBO CONVERGED" : "",
                       median < tolerance ? "   MEDIAN ELBO CONVERGED" : "",
                       wild ? "   MAY BE DIVERGING... INSPECT ELBO" : ""));
    if (std::min(mean, median) >= tolerance) continue;
    if (history.was_much_higher()) context.say("Informational Message: The ELBO was higher at an earlier iteration.");
    return;
  }
  // CmdStanPy looks for the last sentence.
  context.say(
      "Informational Message: The maximum number of iterations is reached! The algorithm may not have converged.");
}

}  // namespace

void variational_method(const method_context& context) {
  context.require_parameters();
  const arguments& given = context.settings;
  const job_files job(given);
  draw_maker values = context.draws_of(job);
  rng random = context.random_for(job);
  const advi_settings settings{given.text("method.variational.algorithm") == "fullrank",
                               given.integer("method.variational.grad_samples"),
                               given.integer("method.variational.elbo_samples")};
  advi fit(context.target, settings, find_initial_point(context.target, context.init_of(job), random, context.say),
           random);
  const bool tunes = given.flag("method.variational.adapt.engaged");
  const double eta = tunes ? tune_eta(context, fit) : given.real("method.variational.eta");

  result_file file(context, job);
  file.header(values.header({"lp__", "log_p__", "log_g__"}));
  if (tunes) file.comment(concat("Stepsize adaptation complete.\neta = ", eta));
  std::optional<csv_writer> trace;
  if (const std::string path = job.own_output("output.diagnostic_file"); !path.empty()) {
    trace.emplace(path, context.digits()).comment(context.record.preamble(given) + "\niter,time_in_seconds,ELBO");
  }
  ascend(context, fit, eta, trace ? &*trace : nullptr);
  if (trace) trace->close();

  const int count = given.integer("method.variational.output_samples");
  context.say(concat("\nDrawing a sample of size ", count, " from the approximate posterior... "));
  file.row({std::array{0.0, 0.0, 0.0}, values(fit.mean())});
  objective density(context.target, {.propto = false});
  std::vector<double> standard;
  const auto draw = [&](std::vector<double>& point) {
    point = fit.draw(standard);
    return -0.5 * inner_product(standard, standard);
  };
  for_weighed_draws(&density, count, draw, [&](auto points, auto approximate) {
    return values.for_each(
        points.size(), [&](std::size_t k) { return points[k].position; },
        [&](std::size_t k, std::span<const double> made) {
          return file.row({std::array{0.0, points[k].log_density, approximate[k]}, made}), true;
        });
  });
  file.close();
  context.say("COMPLETED.");
}

}  // namespace stan_math_like::detail
