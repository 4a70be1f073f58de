// The back end that needs no C++ compiler: it runs the program form by calling the library. Start at assembler.hpp.
#pragma once

#include <memory>

#include "stan_math_like/model/model.hpp"
#include "tools/compiler/compiler.hpp"
#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::runner {

/// `form` has been through the passes. Of `settings`, the model's name and `stand_in_data` matter.
std::unique_ptr<model> start_model(std::shared_ptr<const compiler::program> form, const compiler::options& settings,
                                   data_source& data, std::uint64_t seed);

}  // namespace stan_math_like::detail::runner
