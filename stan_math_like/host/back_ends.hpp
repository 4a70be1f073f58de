// The back ends of machine_code.hpp, of which a build has one at most, and the routines that their code calls.
#pragma once

#include "stan_math_like/host/machine_code.hpp"

namespace stan_math_like::detail {

std::unique_ptr<machine_code> compile_for_x86(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept,
                                              bool is_wide);
std::unique_ptr<machine_code> compile_for_arm(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept,
                                              bool is_wide);

/// The function of doubles that does a step's work: `exp`, `log`, `log1p`, `random` or `library`.
const void* function_of_step(const flat_step& step);

/// The same work on wide registers.
void compute_wide(double* out, const double* a, const double* b, const double* c, op code,
                  const library_function* function);

}  // namespace stan_math_like::detail
