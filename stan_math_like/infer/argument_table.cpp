#include "stan_math_like/infer/argument_table.hpp"

#include <limits>

namespace stan_math_like::detail {

std::span<const argument_row> argument_table() {
  using enum argument_kind;
  using limits = std::numeric_limits<double>;
  constexpr bool ours = true;
  constexpr double most_int = std::numeric_limits<int>::max();
  constexpr argument_range count{0, most_int, "an integer, 0 or more"};
  constexpr argument_range one_or_more{1, most_int, "an integer, 1 or more"};
  constexpr argument_range positive{limits::min(), limits::max(), "a positive number"};
  constexpr argument_range tolerance{0, limits::max(), "a number, 0 or more"};
  constexpr argument_range probability{limits::min(), 1 - limits::epsilon(), "a number between 0 and 1"};
  constexpr argument_range fraction{0, 1, "a number from 0 to 1"};
  constexpr argument_range depth{1, 30, "an integer from 1 to 30"};
  constexpr argument_range chains{1, 4096, "an integer from 1 to 4096"};
  constexpr argument_range seed{-1, 4294967295, "an integer from 0 to 4294967295, or -1"};
  constexpr argument_range digits{-1, 18, "an integer from 0 to 18, or -1"};
  constexpr argument_range index{-1, most_int, "an integer, 0 or more, or -1"};
  constexpr argument_range threads{-1, most_int, "an integer, 1 or more, or -1"};

  static constexpr argument_row rows[] = {
      {"method", choice, "sample", "what to do with the model"},
      {"method.sample", group, "", "draw from the posterior"},
      {"method.sample.num_samples", integer, "1000", "iterations after the warm-up", count},
      {"method.sample.num_warmup", integer, "1000", "warm-up iterations", count},
      {"method.sample.save_warmup", flag, "false", "write the warm-up draws too"},
      {"method.sample.thin", integer, "1", "write one draw in this many", one_or_more},
      {"method.sample.adapt", group, "", "tuning during the warm-up"},
      {"method.sample.adapt.engaged", flag, "true", "tune the step size and the metric"},
      {"method.sample.adapt.gamma", real, "0.05", "regularisation scale of dual averaging", positive},
      {"method.sample.adapt.delta", real, "0.8", "target acceptance rate", probability},
      {"method.sample.adapt.kappa", real, "0.75", "relaxation exponent of dual averaging", positive},
      {"method.sample.adapt.t0", real, "10", "iteration offset of dual averaging", positive},
      {"method.sample.adapt.init_buffer", integer, "75", "iterations before the first metric window", count},
      {"method.sample.adapt.term_buffer", integer, "50", "iterations after the last metric window", count},
      {"method.sample.adapt.window", integer, "25", "length of the first metric window", one_or_more},
      {"method.sample.adapt.save_metric", flag, "false", "write the tuned metric to OUTPUT_metric.json"},
      {"method.sample.algorithm", choice, "hmc", "the sampler"},
      {"method.sample.algorithm.hmc", group, "", "Hamiltonian Monte Carlo"},
      {"method.sample.algorithm.hmc.engine", choice, "nuts", "how long a trajectory runs"},
      {"method.sample.algorithm.hmc.engine.nuts", group, "", "until it turns back"},
      {"method.sample.algorithm.hmc.engine.nuts.max_depth", integer, "10", "most doublings of a trajectory", depth},
      {"method.sample.algorithm.hmc.engine.static", unsupported, "", ""},
      {"method.sample.algorithm.hmc.metric", choice, "diag_e", "the form of the metric"},
      {"method.sample.algorithm.hmc.metric.unit_e", group, "", "the identity"},
      {"method.sample.algorithm.hmc.metric.diag_e", group, "", "diagonal"},
      {"method.sample.algorithm.hmc.metric.dense_e", group, "", "dense"},
      {"method.sample.algorithm.hmc.metric_file", text, "", "JSON file whose inv_metric is the starting metric"},
      {"method.sample.algorithm.hmc.stepsize", real, "1", "starting step size", positive},
      {"method.sample.algorithm.hmc.stepsize_jitter", real, "0", "random relative change of the step size", fraction},
      {"method.sample.algorithm.fixed_param", group, "", "keep the parameters; run the generated quantities"},
      {"method.sample.num_chains", integer, "1", "chains, each with its own OUTPUT_ID.csv", chains},
      {"method.log_prob", group, "", "write the log density and its gradient"},
      {"method.log_prob.unconstrained_params", text, "", "JSON file whose params_r is a point, or a list of points"},
      {"method.log_prob.constrained_params", text, "", "JSON file of values, or a CSV file of draws"},
      {"method.log_prob.jacobian", flag, "true", "add the Jacobian of the constraining transforms"},
      {"method.optimize", group, "", "find a mode"},
      {"method.optimize.algorithm", choice, "lbfgs", "the optimiser"},
      {"method.optimize.algorithm.bfgs", group, "", "quasi-Newton, with a dense matrix"},
      {"method.optimize.algorithm.bfgs.init_alpha", real, "0.001", "first trial length of the line search", positive},
      {"method.optimize.algorithm.bfgs.tol_obj", real, "1e-12", "stop at a smaller change of the density", tolerance},
      {"method.optimize.algorithm.bfgs.tol_rel_obj", real, "10000", "the same, relative, in machine epsilons",
       tolerance},
      {"method.optimize.algorithm.bfgs.tol_grad", real, "1e-08", "stop at a shorter gradient", tolerance},
      {"method.optimize.algorithm.bfgs.tol_rel_grad", real, "1e+07", "the same, relative, in machine epsilons",
       tolerance},
      {"method.optimize.algorithm.bfgs.tol_param", real, "1e-08", "stop at a shorter step", tolerance},
      {"method.optimize.algorithm.lbfgs", group, "", "quasi-Newton, from the last few steps"},
      {"method.optimize.algorithm.lbfgs.init_alpha", real, "0.001", "first trial length of the line search", positive},
      {"method.optimize.algorithm.lbfgs.tol_obj", real, "1e-12", "stop at a smaller change of the density", tolerance},
      {"method.optimize.algorithm.lbfgs.tol_rel_obj", real, "10000", "the same, relative, in machine epsilons",
       tolerance},
      {"method.optimize.algorithm.lbfgs.tol_grad", real, "1e-08", "stop at a shorter gradient", tolerance},
      {"method.optimize.algorithm.lbfgs.tol_rel_grad", real, "1e+07", "the same, relative, in machine epsilons",
       tolerance},
      {"method.optimize.algorithm.lbfgs.tol_param", real, "1e-08", "stop at a shorter step", tolerance},
      {"method.optimize.algorithm.lbfgs.history_size", integer, "5", "steps that L-BFGS remembers", one_or_more},
      {"method.optimize.algorithm.newton", group, "", "Newton's method, with differences of gradients"},
      {"method.optimize.jacobian", flag, "false", "add the Jacobian of the constraining transforms"},
      {"method.optimize.iter", integer, "2000", "most iterations", one_or_more},
      {"method.optimize.save_iterations", flag, "false", "write every iterate"},
      {"method.laplace", group, "", "draw from the normal approximation at a mode"},
      {"method.laplace.mode", text, "", "JSON file of values, or the CSV file of optimize"},
      {"method.laplace.jacobian", flag, "true", "add the Jacobian of the constraining transforms"},
      {"method.laplace.draws", integer, "1000", "draws to write", one_or_more},
      {"method.laplace.calculate_lp", flag, "true", "write each draw's log density"},
      {"method.pathfinder", group, "", "draw from normal approximations along paths of L-BFGS"},
      {"method.pathfinder.init_alpha", real, "0.001", "first trial length of the line search", positive},
      {"method.pathfinder.tol_obj", real, "1e-12", "stop at a smaller change of the density", tolerance},
      {"method.pathfinder.tol_rel_obj", real, "10000", "the same, relative, in machine epsilons", tolerance},
      {"method.pathfinder.tol_grad", real, "1e-08", "stop at a shorter gradient", tolerance},
      {"method.pathfinder.tol_rel_grad", real, "1e+07", "the same, relative, in machine epsilons", tolerance},
      {"method.pathfinder.tol_param", real, "1e-08", "stop at a shorter step", tolerance},
      {"method.pathfinder.history_size", integer, "5", "steps that L-BFGS remembers", one_or_more},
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
      {"method.variational.eta", real, "1", "scale of the steps, if it is not tuned", positive},
      {"method.variational.adapt", group, "", "tuning of eta"},
      {"method.variational.adapt.engaged", flag, "true", "try 100, 10, 1, 0.1 and 0.01"},
      {"method.variational.adapt.iter", integer, "50", "iterations for each", one_or_more},
      {"method.variational.tol_rel_obj", real, "0.01", "stop at a smaller relative change of the bound", positive},
      {"method.variational.eval_elbo", integer, "100", "iterations between estimates of the bound", one_or_more},
      {"method.variational.output_samples", integer, "1000", "draws to write after the mean", count},
      {"method.generate_quantities", group, "", "run the generated quantities on earlier draws"},
      {"method.generate_quantities.fitted_params", text, "", "CSV file of the draws"},
      {"method.generate_quantities.num_chains", integer, "1", "chains, each with its own two files", chains},
      {"method.diagnose", group, "", "check the model at an initial point"},
      {"method.diagnose.test", choice, "gradient", "what to check"},
      {"method.diagnose.test.gradient", group, "", "the gradient, against finite differences"},
      {"method.diagnose.test.gradient.epsilon", real, "1e-06", "their step", positive},
      {"method.diagnose.test.gradient.error", real, "1e-06", "the greatest difference that passes", positive},
      {"id", integer, "1", "the first chain's number, which picks its random stream", count},
      {"data", group, "", "the model's data"},
      {"data.file", text, "", "JSON file"},
      {"init", text, "2", "radius of random initial values, or a JSON file of values"},
      {"random", group, "", "random numbers"},
      {"random.seed", integer, "-1", "-1 picks one", seed},
      {"output", group, "", "files and progress"},
      {"output.file", text, "output.csv", "the results"},
      {"output.diagnostic_file", text, "", "unconstrained positions, momenta and gradients"},
      {"output.refresh", integer, "100", "iterations between progress lines; 0 for none", count},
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

}  // namespace stan_math_like::detail
