// A plan for people to read.
#pragma once

#include <string>
#include <vector>

#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

/// What it computes, what the planner made of the data, and then each stage.
std::vector<std::string> plan_summary(const plan& whole);

/// The summary as comments, and OpenCL C for each stage that a device would run, in the shape for a GPU. It needs no
/// device.
std::string plan_text(const plan& whole);

/// If the context has a `kernel_dir`, writes the text there, in a file named after its longest sweep and its hash.
void write_kernels_if_asked(const plan& whole);

}  // namespace stan_math_like::detail
