// Flat scalar code as OpenCL C.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "stan_math_like/host/code.hpp"

namespace stan_math_like::detail {

/// Statements for one function, which returns 0 if a requirement fails. `name` gives a register's variable, and
/// `array` the pointer to a node's elements.
std::string flat_code_text(std::span<const flat_step> steps, const std::function<std::string(std::uint32_t)>& name,
                           const std::function<std::string(int)>& array = {});

}  // namespace stan_math_like::detail
