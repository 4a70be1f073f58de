// Where the thread's array work runs: the side, and which device.
#pragma once

#include <cstddef>
#include <cstdint>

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

/// Outside any section this is the host, unless the setting is `opencl`.
placement current_placement();
void set_placement(const placement& next);
side current_side();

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
