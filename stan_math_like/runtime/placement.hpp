// Which side runs the thread's array work.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stan_math_like::detail {

enum class side : std::uint8_t { host, device };

/// STANFUSE_DEVICE. Any other value than these is a std::invalid_argument.
enum class device_setting : std::uint8_t { automatic, host, opencl };
device_setting requested_device();

/// Outside any section this is the host, unless the setting is `opencl`.
side current_side();
void set_current_side(side where);

class side_scope {
 public:
  explicit side_scope(side where) : outer_(current_side()) { set_current_side(where); }
  ~side_scope() { set_current_side(outer_); }
  side_scope(const side_scope&) = delete;
  side_scope& operator=(const side_scope&) = delete;

 private:
  side outer_;
};

/// Whether stored operands of this size should become graph nodes, and not be worked on element by element at once.
/// The measured side has no say, so that the scheduler compares like with like.
bool prefers_graph(std::size_t size);

}  // namespace stan_math_like::detail
