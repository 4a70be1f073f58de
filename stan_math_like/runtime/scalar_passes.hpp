// Scalar code as passes for one work-item, on registers that lie in an array of the device.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "stan_math_like/host/code.hpp"
#include "stan_math_like/opencl/pass_list.hpp"

namespace stan_math_like::detail {

class scalar_passes {
 public:
  struct move {
    std::size_t from, to;
  };

  /// A requirement that fails sets `failed` to 1, and no more code runs until that is cleared.
  scalar_passes(pass_list& list, device_span failed) : list_(list), failed_(std::move(failed)) {}

  /// The registers below `first_kept` are temporaries. `array` gives a node's elements.
  void add_code(std::span<const flat_step> steps, const device_span& registers, std::uint32_t first_kept,
                const std::function<device_span(int)>& array = {});

  /// Copies single elements. With a `weight`, adds that multiple of each, unless it is zero.
  void add_moves(const device_span& from, const device_span& to, std::span<const move> moves,
                 const device_span& weight = {});

 private:
  pass_list& list_;
  device_span failed_;
  int functions_ = 0;
};

}  // namespace stan_math_like::detail
