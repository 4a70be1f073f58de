// What a client in another language must know of a program, to convert its values.
#pragma once

#include <string>

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::embedded {

/// JSON. A type has `spelling`; `rank`, as `type::rank`; `integer`; and a tuple's `parts`.
std::string description(const compiler::program& form, const compiler::program& callable);

}  // namespace stan_math_like::detail::embedded
