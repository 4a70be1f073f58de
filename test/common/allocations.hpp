// Counts what a thread asks of `operator new`, which allocations.cpp replaces.
#pragma once

#include <cstddef>

namespace stan_math_like::test {

extern thread_local std::size_t allocations;

}  // namespace stan_math_like::test
