// Runs a kernel that a user wrote.
#pragma once

#include <span>
#include <string>
#include <variant>

#include "stan_math_like/expr/buffer.hpp"

namespace stan_math_like::detail {

using kernel_argument = std::variant<int, double, const buffer*>;

/// One work-item for each element of `result`, which is the kernel's first argument. Throws `device_error`.
void run_user_kernel(const std::string& name, const std::string& source, const buffer& result,
                     std::span<const kernel_argument> arguments);

}  // namespace stan_math_like::detail
