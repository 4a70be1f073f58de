// Orders a list of terms so that independent calls of one code lie side by side, and can share vector instructions.
#pragma once

#include <cstdint>
#include <span>

#include "stan_math_like/replay/term_graph.hpp"

namespace stan_math_like::detail {

/// The same function, with `runs` and `first_following_run` set. The inputs keep their places.
term_list in_runs(const term_list& list, std::span<const std::uint32_t> latent);

}  // namespace stan_math_like::detail
