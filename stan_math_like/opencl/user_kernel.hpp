// Runs a kernel that a user wrote.
#pragma once

#include <span>
#include <string>
#include <variant>

#include "stan_math_like/expr/buffer.hpp"

namespace stan_math_like::detail {

using kernel_argument = std::variant<int, double, const buffer*>;

struct user_kernel {
  std::string name;
  std::string source;
  std::size_t items = 0;       // 0: one for each element of the result.
  std::size_t group_size = 0;  // 0: the driver's choice.
};

/// `result` is the kernel's first argument. Throws `device_error`.
void run_user_kernel(const user_kernel& code, const buffer& result, std::span<const kernel_argument> arguments);

}  // namespace stan_math_like::detail
