#include "stan_math_like/cmdstan/argument_table.hpp"

#include <limits>
#include <set>
#include <string>
#include <vector>

#include "stan_math_like/cmdstan/algorithms.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::span<const argument_row> fixed_arguments() {
  using enum argument_kind;
  using limits = std::numeric_limits<double>;
  constexpr bool ours = true;
  constexpr argument_range count{0, most_int_argument, "an integer, 0 or more"};
  constexpr argument_range probability{limits::min(), 1 - limits::epsilon(), "a number between 0 and 1"};
  constexpr argument_range chains{1, 4096, "an integer from 1 to 4096"};
  constexpr argument_range seed{-1, 4294967295, "an integer from 0 to 4294967295, or -1"};
  constexpr argument_range digits{-1, 18, "an integer from 0 to 18, or -1"};
  constexpr argument_range index{-1, most_int_argument, "an integer, 0 or more, or -1"};
  constexpr argument_range threads{-1, most_int_argument, "an integer, 1 or more, or -1"};

  static constexpr argument_row rows[] = {
      {"method", choice, "sample", "what to do with the model"},
      {"method.sample", group, "", "draw from the posterior"},
      {"method.sample.num_samples", integer, "1000", "iterations after the warm-up", count},
      {"method.sample.num_warmup", integer, "1000", "warm-up iterations", count},
      {"method.sample.save_warmup", flag, "false", "write the warm-up draws too"},
      {"method.sample.thin", integer, "1", "write one draw in this many", one_or_more},
      {"method.sample.adapt", group, "", "tuning during the warm-up"},
      {"method.sample.adapt.engaged", flag, "true", "tune the step size and the metric"},
      {"method.sample.adapt.gamma", real, "0.05", "regularisation scale of dual averaging", above_zero},
      {"method.sample.adapt.delta", real, "0.8", "target acceptance rate", probability},
      {"method.sample.adapt.kappa", real, "0.75", "relaxation exponent of dual averaging", above_zero},
      {"method.sample.adapt.t0", real, "10", "iteration offset of dual averaging", above_zero},
      {"method.sample.adapt.init_buffer", integer, "75", "iterations before the first metric window", count},
      {"method.sample.adapt.term_buffer", integer, "50", "iterations after the last metric window", count},
      {"method.sample.adapt.window", integer, "25", "length of the first metric window", one_or_more},
      {"method.sample.adapt.save_metric", flag, "false", "write the tuned metric to OUTPUT_metric.json"},
      {"method.sample.adapt.scheme", choice, "stan", "how the metric is estimated", {}, ours},
      {"method.sample.adapt.scheme.stan", group, "", "from the draws of doubling windows"},
      {"method.sample.adapt.scheme.fisher", group, "", "from draws and gradients together; for diag_e"},
      {"method.sample.adapt.scheme.fisher.low_rank", flag, "false", "correct the diagonal in its worst directions"},
      {"method.sample.adapt.scheme.auto", group, "", "fisher's, with a search for the start, centring and restarts"},
      {"method.sample.adapt.scheme.auto.low_rank", flag, "true", "correct the diagonal in its worst directions"},
      {"method.sample.algorithm", choice, "hmc", "the sampler"},
      {"method.sample.num_chains", integer, "1", "chains, each with its own OUTPUT_ID.csv", chains},
      {"method.sample.checkpoint", real, "0", "seconds between saves of FILE.checkpoint; 0 for none", zero_or_more,
       ours},
      {"method.sample.resume", flag, "false", "go on from the checkpoints of a run with these arguments", {}, ours},
      {"method.sample.from", text, "", "an earlier run's folder or chain: its last draw and its tuning", {}, ours},
      {"method.sample.precision", choice, "double", "of the rows of long sweeps", {}, ours},
      {"method.sample.precision.double", group, "", "as all else"},
      {"method.sample.precision.single", group, "", "floats, where a sweep allows them"},
      {"method.sample.precision.auto", group, "", "floats, where the warm-up also finds them harmless"},
      {"method.log_prob", group, "", "write the log density and its gradient"},
      {"method.log_prob.unconstrained_params", text, "", "JSON file whose params_r is a point, or a list of points"},
      {"method.log_prob.constrained_params", text, "", "JSON file of values, or a CSV file of draws"},
      {"method.log_prob.jacobian", flag, "true", "add the Jacobian of the constraining transforms"},
      {"method.optimize", group, "", "find a mode"},
      {"method.optimize.algorithm", choice, "lbfgs", "the optimiser"},
      {"method.optimize.jacobian", flag, "false", "add the Jacobian of the constraining transforms"},
      {"method.optimize.iter", integer, "2000", "most iterations", one_or_more},
      {"method.optimize.save_iterations", flag, "false", "write every iterate"},
      {"method.laplace", group, "", "draw from the normal approximation at a mode"},
      {"method.laplace.mode", text, "", "JSON file of values, or the CSV file of optimize"},
      {"method.laplace.jacobian", flag, "true", "add the Jacobian of the constraining transforms"},
      {"method.laplace.draws", integer, "1000", "draws to write", one_or_more},
      {"method.laplace.calculate_lp", flag, "true", "write each draw's log density"},
      {"method.pathfinder", group, "", "draw from normal approximations along paths of L-BFGS"},
      {"method.pathfinder.num_psis_draws", integer, "1000", "draws to resample from all paths", one_or_more},
      {"method.pathfinder.num_paths", integer, "4", "paths", chains},
      {"method.pathfinder.save_single_paths", flag, "false", "write OUTPUT_path_ID.csv and .json for each path"},
      {"method.pathfinder.psis_resample", flag, "true", "resample by smoothed importance weights"},
      {"method.pathfinder.calculate_lp", flag, "true", "find each draw's log density, which resampling needs"},
      {"method.pathfinder.max_lbfgs_iters", integer, "1000", "most iterations of a path", one_or_more},
      {"method.pathfinder.num_draws", integer, "1000", "draws of each path", one_or_more},
      {"method.pathfinder.num_elbo_draws", integer, "25", "draws that judge each approximation", one_or_more},
      {"method.variational", group, "", "fit a normal by stochastic gradients (ADVI)"},
      {"method.variational.algorithm", choice, "meanfield", "the form of its covariance"},
      {"method.variational.algorithm.meanfield", group, "", "diagonal"},
      {"method.variational.algorithm.fullrank", group, "", "dense"},
      {"method.variational.iter", integer, "10000", "most iterations", one_or_more},
      {"method.variational.grad_samples", integer, "1", "draws for a gradient", one_or_more},
      {"method.variational.elbo_samples", integer, "100", "draws for the evidence lower bound", one_or_more},
      {"method.variational.eta", real, "1", "scale of the steps, if it is not tuned", above_zero},
      {"method.variational.adapt", group, "", "tuning of eta"},
      {"method.variational.adapt.engaged", flag, "true", "try 100, 10, 1, 0.1 and 0.01"},
      {"method.variational.adapt.iter", integer, "50", "iterations for each", one_or_more},
      {"method.variational.tol_rel_obj", real, "0.01", "stop at a smaller relative change of the bound", above_zero},
      {"method.variational.eval_elbo", integer, "100", "iterations between estimates of the bound", one_or_more},
      {"method.variational.output_samples", integer, "1000", "draws to write after the mean", count},
      {"method.generate_quantities", group, "", "run the generated quantities on earlier draws"},
      {"method.generate_quantities.fitted_params", text, "", "CSV file of the draws"},
      {"method.generate_quantities.num_chains", integer, "1", "chains, each with its own two files", chains},
      {"method.diagnose", group, "", "check the model at an initial point"},
      {"method.diagnose.test", choice, "gradient", "what to check"},
      {"method.diagnose.test.gradient", group, "", "the gradient, against finite differences"},
      {"method.diagnose.test.gradient.epsilon", real, "1e-06", "their step", above_zero},
      {"method.diagnose.test.gradient.error", real, "1e-06", "the greatest difference that passes", above_zero},
      {"marginalize", text, "", "integrate these parameters out, named between commas", {}, ours},
      {"id", integer, "1", "the first chain's number, which picks its random stream", count},
      {"data", group, "", "the model's data"},
      {"data.file", text, "", "JSON file or R dump"},
      {"init", text, "2", "radius of random initial values, or a JSON file of values"},
      {"random", group, "", "random numbers"},
      {"random.seed", integer, "-1", "-1 picks one", seed},
      {"output", group, "", "files and progress"},
      {"output.file", text, "output.csv", "the results; for sample, NAME.arrow is binary"},
      {"output.diagnostic_file", text, "", "unconstrained positions, momenta and gradients"},
      {"output.refresh", integer, "100", "iterations between progress lines; 0 for none", count},
      {"output.pulse", real, "0", "most seconds between progress lines, which then say more; 0 for CmdStan's",
       zero_or_more, ours},
      {"output.sig_figs", integer, "8", "significant digits", digits},
      {"output.profile_file", text, "profile.csv", "times of the program's profile blocks"},
      {"output.save_cmdstan_config", flag, "false", "write these settings to OUTPUT_config.json"},
      {"output.keep", text, "", "write only these variables, named between commas", {}, ours},
      {"output.drop", text, "", "write all variables but these", {}, ours},
      {"num_threads", integer, "-1", "most cores to use; -1 for all", threads},
      {"opencl", group, "", "the device for sections that leave the host; `stanfuse devices` lists them"},
      {"opencl.device", integer, "-1", "-1 picks one", index},
      {"opencl.platform", integer, "-1", "-1 picks one", index},
  };
  return rows;
}

std::vector<argument_row> list_arguments() {
  static std::set<std::string> paths;  // Rows only view their texts.
  std::vector<argument_row> table;
  const auto add_below = [&](std::string_view parent, std::span<const argument_row> rows) {
    for (const argument_row& row : rows)
      table.emplace_back(row).path = *paths.insert(concat(parent, '.', row.path)).first;
  };
  const auto add_choices = [&](std::string_view choice, const auto& algorithms) {
    for (const auto& algorithm : algorithms) {
      add_below(choice, std::vector<argument_row>{{algorithm.name, argument_kind::group, "", algorithm.help}});
      add_below(table.back().path, algorithm.arguments);
    }
  };
  for (const argument_row& row : fixed_arguments()) {
    table.push_back(row);
    if (row.path == "method.sample.algorithm") add_choices(row.path, sampler_rows());
    if (row.path == "method.optimize.algorithm") add_choices(row.path, optimizer_rows());
    if (row.path == "method.pathfinder") add_below(row.path, lbfgs_arguments());
  }
  return table;
}

std::vector<argument_row>& listed_arguments() {
  static std::vector<argument_row> table = list_arguments();
  return table;
}

}  // namespace

std::span<const argument_row> argument_table() { return listed_arguments(); }
void renew_argument_table() { listed_arguments() = list_arguments(); }

}  // namespace stan_math_like::detail
