// Finds the names in an init file that set no parameter. They are no error, since a whole draw may serve as the file,
// but a misspelt one would leave its parameter to chance unnoticed.
#pragma once

#include <string>
#include <vector>

#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

/// A few sentences, each of which follows "The file ". `given` is in sorted order.
std::vector<std::string> remarks_on_init_names(const model& target, const std::vector<std::string>& given);

}  // namespace stan_math_like::detail
