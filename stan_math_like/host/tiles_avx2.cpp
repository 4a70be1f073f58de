// The tile loops for AVX2 and FMA. make/vector_units.mk gives this file its flags.
#ifdef __x86_64__
#include "stan_math_like/host/each_loops.hpp"
#include "stan_math_like/host/tile_loops.hpp"

template void stan_math_like::detail::run_tiles<4>(const tile_job&);
template stan_math_like::detail::each_routine stan_math_like::detail::routine_for_each<4>(op);
#endif
