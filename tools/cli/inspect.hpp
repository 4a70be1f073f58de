// `stanfuse devices`, `stanfuse check` and `stanfuse explain`.
#pragma once

#include <iosfwd>
#include <string>

#include "tools/cli/builder.hpp"
#include "tools/compiler/pedantic/pedantic.hpp"

namespace stan_math_like::detail::cli {

void print_devices(std::ostream& out);

/// These two write to standard error.
void show_warnings(const std::vector<std::string>& warnings);
void show_likely_mistakes(const program_source& source, compiler::scrutiny level);

/// The source with notes: with `data`, on what a run shows; without, on what the compiler has prepared.
void print_explanation(const program_source& source, const std::string& data, std::ostream& out);

/// Builds the model, takes a gradient, and prints its plans with their kernels. Plans depend on the data's sizes and
/// values, so nothing short of running can tell. With no `data`, the model makes some up.
void print_kernels(program_source source, const std::string& data, std::ostream& out);

}  // namespace stan_math_like::detail::cli
