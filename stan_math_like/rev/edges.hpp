// The tape's entries, for code that writes many of them at once.
#pragma once

#include <cstddef>

#include "stan_math_like/rev/tape.hpp"

namespace stan_math_like::detail {

/// The derivative of `to` by `from`, which may be 0, the constant.
struct edge {
  double partial;
  tape_id from;
  tape_id to;
};

/// Puts `count` edges on the tape. The caller fills all of them before it uses the tape again.
edge* append_edges(std::size_t count);

}  // namespace stan_math_like::detail
