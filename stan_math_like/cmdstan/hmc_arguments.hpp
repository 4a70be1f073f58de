// CmdStan's `algorithm=hmc`: its arguments, and the sampler that they describe.
#pragma once

#include "stan_math_like/cmdstan/algorithms.hpp"

namespace stan_math_like::detail {

std::vector<argument_row> hmc_arguments();
std::unique_ptr<sampler> make_hmc(const sampler_setup& setup, const algorithm_arguments& given);

}  // namespace stan_math_like::detail
