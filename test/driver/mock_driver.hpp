// POCL, made to do what the specification allows a driver: accept a command that then fails, set low limits to
// work-groups, and give a device several types. The device's own properties are read once in a process.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace stan_math_like::test {

struct mock_driver {
  /// The command that brings this to 0 is accepted and never runs. Only its event says so.
  std::atomic<long> commands_to_failure{-1};
  // A launch past either limit is refused.
  std::atomic<std::size_t> device_limit{1024};
  std::atomic<std::size_t> kernel_limit{1024};
  /// 0 for POCL's own.
  std::atomic<std::uint64_t> device_type{0};

  std::atomic<std::size_t> largest_group_launched{0};
};
inline mock_driver mock;

}  // namespace stan_math_like::test
