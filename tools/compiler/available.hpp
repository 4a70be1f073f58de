// Which functions of Stan's library the run time has.
#pragma once

#include <string_view>

namespace stan_math_like::detail::compiler {

/// For a name that the type checker knows. A program that calls any other is refused.
bool is_available(std::string_view stan_function);

}  // namespace stan_math_like::detail::compiler
