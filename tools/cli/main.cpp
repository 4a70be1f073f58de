// The `stanfuse` command's arguments. This is the only file that includes CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <limits>

#include "tools/cli/builder.hpp"
#include "tools/cli/inspect.hpp"
#include "tools/cli/process.hpp"
#include "tools/cli/sample.hpp"
#include "tools/cli/summary.hpp"

namespace stan_math_like::detail::cli {
namespace {

class command_line {
 public:
  command_line() {
    app_.require_subcommand(0, 1);
    app_.footer(
        "Examples:\n"
        "  stanfuse sample model.stan --data data.json\n"
        "  stanfuse summary model-draws/run-1\n"
        "  stanfuse sample --help");
    add_sample();
    add_summary();
    add_build();
    add_check();
    add_explain();
    app_.add_subcommand("devices", "List the OpenCL devices, and say which is used")->callback([] {
      print_devices(std::cout);
    });
  }

  /// Returns the exit status.
  int run(int count, char** words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& outcome) {
      return app_.exit(outcome) == 0 ? 0 : 2;
    }
    if (!app_.get_subcommands().empty()) return status_;
    std::cerr << app_.help();
    return 2;
  }

 private:
  /// A command that reads a Stan program.
  CLI::App& add_program_command(const std::string& name, const std::string& purpose, const std::string& examples) {
    CLI::App& command = *app_.add_subcommand(name, purpose)->footer("Examples:\n" + examples);
    command.add_option("program", source().path, "The Stan program")->required()->type_name("FILE");
    command.add_option("-I,--include-path", source().options.include_paths, "A folder in which #include looks")
        ->allow_extra_args(false)
        ->type_name("FOLDER");
    return command;
  }

  static void add_count(CLI::App& command, const std::string& name, int& value, const std::string& help, int least,
                        int most = std::numeric_limits<int>::max()) {
    command.add_option(name, value, help)->check(CLI::Range(least, most).description(""))->capture_default_str();
  }

  void add_sample() {
    CLI::App& command =
        add_program_command("sample", "Draw from the posterior and summarise it",
                            "  stanfuse sample model.stan --data data.json\n"
                            "  stanfuse sample model.stan --data data.json --seed 1 --adapt-delta 0.95");
    command.add_option("-d,--data", sample_.data, "The data, as JSON")->type_name("FILE");
    command.add_option("-o,--output", sample_.output, "Where each run makes its own folder run-N [PROGRAM-draws]")
        ->type_name("FOLDER");
    add_count(command, "--chains", sample_.chains, "Chains", 1, 4096);
    add_count(command, "--warmup", sample_.warmup, "Warm-up iterations of each chain", 0);
    add_count(command, "--draws", sample_.draws, "Iterations of each chain after the warm-up", 1);
    add_count(command, "--thin", sample_.thin, "Keep one draw in this many", 1);
    command.add_flag("--save-warmup", sample_.save_warmup, "Write the warm-up draws too");
    command.add_option("--seed", sample_.seed, "The random seed [a new one]")
        ->check(CLI::Range(0L, 4294967295L).description(""));
    command.add_option("--init", sample_.init, "The radius of random initial values, or a JSON file of values")
        ->capture_default_str();
    command.add_option("--adapt-delta", sample_.adapt_delta, "The target acceptance rate, between 0 and 1")
        ->capture_default_str();
    add_count(command, "--max-depth", sample_.max_depth, "The most doublings of a trajectory", 1, 30);
    command.add_option("--metric", sample_.metric, "The form of the metric")
        ->check(CLI::IsMember({"unit", "diag", "dense"}))
        ->capture_default_str();
    add_count(command, "--sig-figs", sample_.sig_figs, "Significant digits in the files", 1, 18);
    add_count(command, "--threads", sample_.threads, "The most cores to use; 0 for all", 0);
    command.add_option("--device", sample_.device, "auto, host, opencl, or PLATFORM:DEVICE to run all on that device")
        ->type_name("WHERE");
    command.add_flag("--profile", sample_.profile, "Print the time of each section, and where it ran");
    command.callback([this] { status_ = run_sample(sample_); });
  }

  void add_summary() {
    CLI::App& command = *app_.add_subcommand("summary", "Summarise draws and diagnose the sampler");
    command.footer(
        "Examples:\n"
        "  stanfuse summary model-draws/run-1\n"
        "  stanfuse summary output_*.csv --variable beta --csv");
    command.add_option("files", summary_.files, "Stan CSV files, one to a chain, or a folder of them")
        ->required()
        ->type_name("FILE");
    command.add_option("-v,--variable", summary_.variables, "List only this variable; may be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME");
    command.add_flag("--csv", summary_.csv, "Print the table alone, as CSV with all its digits");
    command.callback([this] { print_summary(summary_, std::cout); });
  }

  void add_build() {
    CLI::App& command = add_program_command("build", "Make an executable that takes CmdStan's arguments",
                                            "  stanfuse build model.stan -o model\n"
                                            "  ./model sample data file=data.json output file=draws.csv");
    command.add_option("-o,--output", executable_, "The executable [the program's path without .stan]")
        ->type_name("FILE");
    command.callback([this] {
      if (executable_.empty()) executable_ = std::filesystem::path(source().path).replace_extension();
      build_model(source(), executable_);
    });
  }

  void add_check() {
    add_program_command("check", "Check a program's syntax and types", "  stanfuse check model.stan").callback([this] {
      for (const std::string& warning : compiler::check(source().path, source().options)) std::cerr << warning << '\n';
      std::cout << source().path << ": no errors\n";
    });
  }

  void add_explain() {
    CLI::App& command = add_program_command("explain", "Show what is fused, and why a loop is not",
                                            "  stanfuse explain model.stan\n"
                                            "  stanfuse explain model.stan --emit cpp\n"
                                            "  stanfuse explain model.stan --data data.json --emit opencl");
    command.add_option("-d,--data", sample_.data, "Also show the sweeps over this data, and the rows that merge")
        ->type_name("FILE");
    command.add_option("--emit", emit_, "Print the generated code instead")->check(CLI::IsMember({"cpp", "opencl"}));
    command.callback([this] {
      if (emit_ == "opencl") return print_plans(source(), sample_.data, true, std::cout);
      const compiler::translation translated = compiler::translate(source().path, source().options);
      for (const std::string& warning : translated.warnings) std::cerr << warning << '\n';
      std::cout << (emit_.empty() ? translated.explanation : translated.cpp);
      if (emit_.empty() && !sample_.data.empty()) print_plans(source(), sample_.data, false, std::cout);
    });
  }

  program_source& source() { return sample_.source; }

  CLI::App app_{"Fits Stan models through fused kernels.", "stanfuse"};
  sample_request sample_;
  summary_request summary_;
  std::string executable_;
  std::string emit_;
  int status_ = 0;
};

}  // namespace
}  // namespace stan_math_like::detail::cli

int main(int count, char** words) {
  namespace detail = stan_math_like::detail;
  try {
    const int status = detail::cli::command_line().run(count, words);
    if (std::cout.flush()) return status;
    std::cerr << "Error: cannot write to standard output\n";
  } catch (const detail::cli::interruption& stop) {
    std::raise(stop.signal);
  } catch (const detail::compiler::error& fault) {
    std::cerr << fault.what() << '\n';
  } catch (const std::exception& failure) {
    std::cerr << "Error: " << failure.what() << '\n';
  }
  return 1;
}
