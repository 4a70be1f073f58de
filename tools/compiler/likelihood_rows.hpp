// Rewrites a model block as generated quantities that hold the likelihood's term for each row.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// `parsed` is a program that has not been checked, and `checked` the same one after that. `parsed` ends up checked,
/// with an empty model block. The rest is as for `form_of_likelihood`; the result is its `lines`.
std::vector<std::string> generate_likelihood_rows(program& parsed, const program& checked, std::optional<int> rows);

}  // namespace stan_math_like::detail::compiler
