// `stanfuse explain --data`: runs a program, and says under each line what became of it.
#pragma once

#include <string>

#include "stan_math_like/data/data.hpp"
#include "tools/compiler/compiler.hpp"

namespace stan_math_like::detail::runner {

/// Takes gradients at a random initial point, on one core of the host, and one draw. Throws what the program throws.
std::string explain_run(const compiler::source_file& source, const compiler::options& settings,
                        const data_source& data);

}  // namespace stan_math_like::detail::runner
