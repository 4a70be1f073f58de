// How a stored file of another version is refused.
#pragma once

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

/// It follows "NAME has".
std::string other_version(const text_part auto& found, const text_part auto& known) {
  return concat("version ", found, ", and this stanfuse reads ", known);
}

}  // namespace stan_math_like::detail
