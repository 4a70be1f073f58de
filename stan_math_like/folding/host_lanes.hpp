// Lanes on the host: a block at a time in the processor's vectors, and blocks in tasks for the free cores. Where MPI
// ranks are in step, each takes a share of every class.
#pragma once

#include "stan_math_like/folding/lanes_step.hpp"

namespace stan_math_like::detail {

/// `work` must outlive it.
std::unique_ptr<lane_executor> make_host_lanes(const lane_work& work, std::size_t first_class = 0);
/// About what one takes.
std::size_t bytes_of_host_lanes(const lane_work& work);

}  // namespace stan_math_like::detail
