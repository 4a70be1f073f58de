// exp, log and log1p on a run of doubles, in place, with the vector code of the tile loops.
#pragma once

#include <cstddef>

#include "stan_math_like/expr/op.hpp"

namespace stan_math_like::detail {

/// A routine also overwrites what follows the run, up to the next multiple of this length.
inline constexpr std::size_t each_granule = 8;

using each_routine = void (*)(double* values, std::size_t count);

/// For vectors of this many doubles.
template <int Lanes>
each_routine routine_for_each(op code);

/// For the vectors in use.
each_routine routine_for_each(op code);

}  // namespace stan_math_like::detail
