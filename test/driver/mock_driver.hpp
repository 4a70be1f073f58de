// POCL, made to do what the specification allows a driver: accept a command that then fails, set low limits to
// work-groups and memory, and give a device several types. It has two devices, of which the first is the default. The
// device's own properties are read once in a process.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

namespace stan_math_like::test {

struct mock_driver {
  /// The command that brings this to 0 is accepted and never runs. Only its event says so.
  std::atomic<long> commands_to_failure{-1};
  // A launch past either limit is refused.
  std::atomic<std::size_t> device_limit{1024};
  std::atomic<std::size_t> kernel_limit{1024};
  /// 0 for POCL's own.
  std::atomic<std::uint64_t> device_type{0};
  std::atomic<std::uint64_t> memory{0};
  std::atomic<std::uint64_t> largest_buffer{0};
  /// Whether it has NVIDIA's function for buffers in the host's memory, and whether that gives any.
  std::atomic<bool> offers_host_buffers{false};
  std::atomic<bool> grants_host_buffers{true};

  std::atomic<std::size_t> largest_group_launched{0};
  std::atomic<std::size_t> events_made{0};
  /// In the buffers of each device, apart from those in the host's memory.
  std::array<std::atomic<std::size_t>, 2> bytes_held{};
  std::atomic<std::size_t> most_bytes_held{0};  // By either.
  /// The source of the last kernel built that takes its arguments by value.
  std::string last_sweep;
};
inline mock_driver mock;

}  // namespace stan_math_like::test
