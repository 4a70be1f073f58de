// Gives the arguments of C++ callers the Stan types that the multivariate distributions take.
#pragma once

#include <span>
#include <string_view>

#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

// Each runs its argument and the pending checks. A wrong shape is a std::invalid_argument that names `function`.

tensor matrix_operand(const array& x);
/// `x` has one column or one row.
tensor vector_operand(std::string_view function, const array& x);
/// An array of vectors, all of one size.
tensor vectors_operand(std::string_view function, std::span<const array> vectors);

}  // namespace stan_math_like::detail::lang
