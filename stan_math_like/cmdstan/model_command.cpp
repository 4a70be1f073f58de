#include "stan_math_like/cmdstan/model_command.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <stdexcept>

#include "stan_math_like/cmdstan/marginalize.hpp"
#include "stan_math_like/cmdstan/methods.hpp"
#include "stan_math_like/mpi/rank_mark.hpp"
#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/runtime/opencl_context.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

void settle_seed(arguments& settings) {
  if (settings.flag("method.sample.resume") && settings.real("random.seed") < 0) {
    throw std::invalid_argument("resume=1 needs the run's 'random seed=', which its CSV files give");
  }
  // R reads a seed back as a signed integer.
  if (settings.real("random.seed") < 0) settings.settle("random.seed", concat(std::random_device()() >> 1));
}

/// What the arguments leave open comes from the environment.
evaluation_settings settings_of_run(const arguments& settings) {
  const int threads = settings.integer("num_threads");
  if (threads == 0) throw std::invalid_argument("'num_threads=0': num_threads must be 1 or more, or -1");
  const int platform = settings.integer("opencl.platform");
  const int device = settings.integer("opencl.device");
  if ((platform < 0) != (device < 0)) throw std::invalid_argument("opencl needs both platform= and device=");
  evaluation_settings run{.opencl_device = platform < 0 ? "" : concat(platform, ':', device),
                          .threads = settings.given("num_threads") ? std::max(threads, 0) : threads_of_environment()};
  if (this_rank() != 0) run.kernel_dir.clear();
  return run;
}

/// The file's numbers are freed before the method starts.
std::unique_ptr<model> load_model(model_factory make, const arguments& settings) {
  const std::string path = settings.text("data.file");
  data_source data = path.empty() ? data_source() : data_source::from_file(path);
  return make(data, static_cast<std::uint64_t>(settings.real("random.seed")));
}

}  // namespace

void run_model_command(std::string_view program, std::span<const std::string> words, model_factory make,
                       const message_sink& say) {
  const auto asks_for = [&](std::string_view word) {
    return std::find(words.begin(), words.end(), word) != words.end();
  };
  if (asks_for("help") || asks_for("help-all") || asks_for("--help") || asks_for("-h")) {
    say(argument_help(program));
    return;
  }
  if (asks_for("info")) {
    say(build_info());
    return;
  }
  arguments settings(words);
  if (!settings.given("method")) {
    throw std::invalid_argument(concat("no method was given. Try '", program, " sample' or '", program, " help'."));
  }
  settle_seed(settings);
  const evaluation_context context(settings_of_run(settings));
  const context_scope entered(context);
  if (settings.integer("num_threads") < 0) settings.settle("num_threads", concat(thread_limit()));
  if (!context.settings().opencl_device.empty()) opencl_context.device_name();  // A device that is named must exist.
  say(settings.listing());
  if (const std::string warning = lone_rank_warning(); !warning.empty()) say(warning);

  const std::map<std::string, void (*)(const method_context&)> methods{
      {"sample", sample_method},           {"optimize", optimize_method},
      {"laplace", laplace_method},         {"pathfinder", pathfinder_method},
      {"variational", variational_method}, {"generate_quantities", generate_quantities_method},
      {"log_prob", log_prob_method},       {"diagnose", diagnose_method},
  };
  const std::unique_ptr<model> target = load_model(make, settings);
  const auto method = methods.at(settings.text("method"));
  const method_context whole{*target, settings, run_record(target->name()), say};
  settings.given("marginalize") ? run_marginalized(method, whole) : method(whole);

  if (const std::string rows = profile_csv(); !rows.empty()) {
    write_text_file(settings.text("output.profile_file"), rows);
  }
  if (environment("STANFUSE_PROFILE") == "1") say(profile_table());
}

}  // namespace stan_math_like::detail
