// `stanfuse devices`, and the part of `stanfuse explain` that needs data.
#pragma once

#include <iosfwd>
#include <string>

#include "tools/cli/builder.hpp"

namespace stan_math_like::detail::cli {

void print_devices(std::ostream& out);

/// Builds the model, takes a gradient, and prints its plans: what became of the data, and each sweep. Plans depend on
/// the data's sizes and values, so nothing short of running can tell. With no `data`, the model makes some up.
void print_plans(program_source source, const std::string& data, bool with_kernels, std::ostream& out);

}  // namespace stan_math_like::detail::cli
