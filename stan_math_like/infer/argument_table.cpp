#include "stan_math_like/infer/argument_table.hpp"

#include <limits>

namespace stan_math_like::detail {

std::span<const argument_row> argument_table() {
  using enum argument_kind;
  using limits = std::numeric_limits<double>;
  constexpr double most_int = std::numeric_limits<int>::max();
  constexpr argument_range count{0, most_int, "an integer, 0 or more"};
  constexpr argument_range one_or_more{1, most_int, "an integer, 1 or more"};
  constexpr argument_range positive{limits::min(), limits::max(), "a positive number"};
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
      {"method.log_prob.constrained_params", text, "", "JSON file with a value for each parameter"},
      {"method.log_prob.jacobian", flag, "true", "add the Jacobian of the constraining transforms"},
      {"method.optimize", unsupported, "", ""},
      {"method.laplace", unsupported, "", ""},
      {"method.pathfinder", unsupported, "", ""},
      {"method.variational", unsupported, "", ""},
      {"method.generate_quantities", unsupported, "", ""},
      {"method.diagnose", unsupported, "", ""},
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
      {"num_threads", integer, "-1", "most cores to use; -1 for all", threads},
      {"opencl", group, "", "the device for sections that leave the host; `stanfuse devices` lists them"},
      {"opencl.device", integer, "-1", "-1 picks one", index},
      {"opencl.platform", integer, "-1", "-1 picks one", index},
  };
  return rows;
}

}  // namespace stan_math_like::detail
