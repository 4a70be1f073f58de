// Which rows of a sweep go to which device, and which stay on the host.
//
// A division sets the order of the sums. So it depends on the stage's sizes, the devices' models and the settings, and
// never on what memory is free or on a measurement.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

struct row_division {
  struct launch {
    int device;  // An index into `list_devices`.
    std::size_t first;
    std::size_t count;
  };

  /// The host has the first rows, which it sweeps in the stage's own arrays.
  std::size_t host_rows = 0;
  std::vector<launch> launches;  // In the order of their rows.
};

/// Nothing if the stage runs whole on the thread's device. Opens that device, and so throws `device_error`.
std::optional<row_division> divide_rows(const plan& whole, const stage& sweep);

/// False if its data is too large for one launch, or several devices are to share its rows. Throws `device_error`.
bool runs_whole_on_one_device(const plan& whole, const stage& sweep);

}  // namespace stan_math_like::detail
