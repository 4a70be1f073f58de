// The C++ that CmdStanR takes from `stanc` and compiles with Rcpp. It holds the program as text, and clients/r/ hands
// that to the embedded runner.
#pragma once

#include <string>
#include <string_view>

#include "tools/cli/builder.hpp"

namespace stan_math_like::detail::cli {

/// For `expose_functions`: a marked C++ function for each of the program's.
std::string functions_for_r(const program_source& source);

/// `cpp`, but for CmdStanR's flags, under which it defines the `new_model` of the model methods.
std::string with_model_for_r(const program_source& source, std::string_view cpp);

/// What `make print-NAME` gives, for a variable that CmdStanR reads before it compiles.
std::string_view flags_for_r(std::string_view name);

}  // namespace stan_math_like::detail::cli
