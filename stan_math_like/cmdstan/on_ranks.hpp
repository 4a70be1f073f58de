// Runs a built model under `mpirun`. Rank 0 runs the method and writes all files. Each log density that it takes is an
// order to the other ranks, which take the same one, and divide its long sums and its slices with it.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "stan_math_like/cmdstan/model_command.hpp"

namespace stan_math_like::detail {

/// As `run_model_command`, on all ranks if `mpirun` started several. It returns only on rank 0.
void run_model_command_on_ranks(std::string_view program, std::span<const std::string> words, model_factory make,
                                const message_sink& say);

}  // namespace stan_math_like::detail
