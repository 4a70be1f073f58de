// Where the thread's array work runs: the side, and which device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "stan_math_like/opencl/device_list.hpp"

namespace stan_math_like::detail {

enum class side : std::uint8_t { host, device };

/// STANFUSE_DEVICE. Any other value than these is a std::invalid_argument.
enum class device_setting : std::uint8_t { automatic, host, opencl };
device_setting requested_device();
/// For tests and benchmarks: replaces the setting, for the threads that start afterwards.
void request_device(device_setting setting);

struct device_notes;

struct placement {
  side where;
  int device;  // As `current_device` holds it.
  /// What the section knows of the device; null outside sections. On the host's side they make the run a rehearsal,
  /// which lists the kernels that the device would need.
  device_notes* notes;
  /// For the slices of a parallel sum, which must agree whatever threads run them: sections inside choose nothing.
  bool is_final = false;
};

/// Only for the three functions below, which are inline because each run of a section calls them several times.
struct thread_placement {
  std::optional<side> where;
  bool is_final = false;
  device_notes* notes = nullptr;
};
extern constinit thread_local thread_placement chosen_placement;

/// Outside any section this is the host, unless the setting is `opencl`.
inline side current_side() {
  std::optional<side>& where = chosen_placement.where;
  if (!where) where = requested_device() == device_setting::opencl ? side::device : side::host;
  return *where;
}

inline placement current_placement() {
  return {current_side(), current_device(), chosen_placement.notes, chosen_placement.is_final};
}

inline void set_placement(const placement& next) {
  chosen_placement = {next.where, next.is_final, next.notes};
  current_device() = next.device;
}

class side_scope {
 public:
  explicit side_scope(const placement& next) : outer_(current_placement()) { set_placement(next); }
  explicit side_scope(side where) : outer_(current_placement()) {
    if (where != outer_.where) set_placement({where, outer_.device, nullptr, outer_.is_final});
  }
  ~side_scope() { set_placement(outer_); }
  side_scope(const side_scope&) = delete;
  side_scope& operator=(const side_scope&) = delete;

 private:
  placement outer_;
};

/// Whether stored operands of this size should become graph nodes, and not be worked on element by element at once.
/// The measured side has no say, so that the scheduler compares like with like.
bool prefers_graph(std::size_t size);

}  // namespace stan_math_like::detail
