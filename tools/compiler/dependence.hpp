// Finds what depends on parameters, through data or through control, and so which terms a density may drop.
#pragma once

#include "tools/compiler/ast.hpp"

namespace stan_math_like::detail::compiler {

/// A function is copied, or written out, at most this many times in all.
inline constexpr std::size_t max_instances = 5000;

/// Sets `on_parameters` in every expression, and leaves `unnormalized` only where the terms that are dropped are the
/// same at every point. A call that may drop terms gets a copy of its function for its kinds of argument, marked
/// `drops_constants`; the function itself then keeps all terms.
void trace_dependence(program& checked);

}  // namespace stan_math_like::detail::compiler
