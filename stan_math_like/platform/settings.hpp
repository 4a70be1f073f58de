// What an evaluation context is told. doc/contexts.md describes each member.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "stan_math_like/platform/environment.hpp"

namespace stan_math_like {

enum class device_setting : std::uint8_t { automatic, host, opencl };
enum class precision_setting : std::uint8_t { doubles, singles, automatic };
/// For what the scheduler measures unless it is told.
enum class switch_setting : std::uint8_t { automatic, off, on };

namespace detail {

// These throw std::invalid_argument if their variable has a value that it may not have.
device_setting device_of_environment();
int threads_of_environment();
bool trials_of_environment();
precision_setting precision_of_environment();
switch_setting switch_of_environment(const char* variable);
std::size_t device_memory_of_environment();

/// For a message: the variable if the value came from there, and else the member.
std::string name_of_setting(const char* variable, std::string_view member, std::string_view value);

}  // namespace detail

/// A member that is not given takes the value of its environment variable.
struct evaluation_settings {
  device_setting device = detail::device_of_environment();
  /// "PLATFORM:DEVICE", or several such between commas. Empty for those of `opencl_context`.
  std::string opencl_device{};
  /// The most threads to keep busy, or 0 for all that the machine allows.
  int threads = detail::threads_of_environment();

  bool lift = detail::environment("STANFUSE_LIFT") != "0";
  bool all_sections = detail::environment("STANFUSE_SECTIONS") == "all";
  bool all_trials = detail::trials_of_environment();

  /// A schedule to keep to, or one to start from.
  std::string schedule{detail::environment("STANFUSE_SCHEDULE")};
  std::string schedule_from{detail::environment("STANFUSE_SCHEDULE_FROM")};

  /// Files to write when the context ends, if it has run a section.
  std::string schedule_to{detail::environment("STANFUSE_SCHEDULE_TO")};
  std::string profile_to{detail::environment("STANFUSE_PROFILE_TO")};
  std::string trace_to{detail::environment("STANFUSE_TRACE_TO")};
  /// A folder for the text of each new plan.
  std::string kernel_dir{detail::environment("STANFUSE_KERNEL_DIR")};

  /// Whether functions are recorded once and then replayed; and if so, whether as machine code or as byte code.
  bool replay = detail::environment("STANFUSE_REPLAY") != "0";
  bool machine_code = detail::environment("STANFUSE_MACHINE_CODE") != "0";

  /// Of the work on rows. Sums, parameters and samplers are always in doubles.
  precision_setting precision = detail::precision_of_environment();
  /// Whether chains, and the points of other methods, share their sweeps.
  switch_setting batch = detail::switch_of_environment("STANFUSE_BATCH");
  /// Whether a chain keeps its vectors on the device.
  switch_setting resident_chains = detail::switch_of_environment("STANFUSE_RESIDENT_CHAINS");
  /// The most bytes to hold on one device, or 0 for all that it has.
  std::size_t device_memory = detail::device_memory_of_environment();
};

}  // namespace stan_math_like
