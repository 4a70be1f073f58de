// The command line of a built model.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "stan_math_like/model/initialize.hpp"
#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

/// Does what `words`, the arguments after the program's name, ask for. Throws on any failure.
void run_model_command(std::string_view program, std::span<const std::string> words, model_factory make,
                       const message_sink& say);

}  // namespace stan_math_like::detail
