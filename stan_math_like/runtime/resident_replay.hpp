// A recorded gradient as a list of passes, so that all of it runs on the device: its scalar code, every sweep of its
// plans, and the sums and copies between them. The list keeps what it needs, and may outlast the recording.
#pragma once

#include "stan_math_like/opencl/pass_list.hpp"
#include "stan_math_like/record/replay.hpp"

namespace stan_math_like::detail {

/// Why the recording cannot run so, as a sentence's second half; or null.
const char* obstacle_to_residence(const replay& recorded);

/// Whether a sweep of it is too large for the thread's device, or shared among several. Throws `device_error`.
bool divides_rows(const replay& recorded);

/// The recording's registers on the device, and those of them that its user needs.
struct resident_cells {
  resident_cells(const replay& recorded, std::size_t dimension);

  device_span registers;
  device_span point, gradient, value;
};

/// From `cells.point` to the gradient and the value. Sets `failed` to 1 where the recording does not hold; the caller
/// clears it. NaN in the gradient is the caller's to find.
void add_replay(pass_list& list, const replay& recorded, const resident_cells& cells, const device_span& failed);

}  // namespace stan_math_like::detail
