// The tile loops for any processor: SSE2 on x86-64, NEON on ARM64. make/vector_units.mk gives this file its flags.
#include "stan_math_like/host/each_loops.hpp"
#include "stan_math_like/host/tile_loops.hpp"

template void stan_math_like::detail::run_tiles<2>(const tile_job&);
template stan_math_like::detail::each_routine stan_math_like::detail::routine_for_each<2>(op);
