// The tile loops for AVX-512. make/vector_units.mk gives this file its flags.
#ifdef __x86_64__
#include "stan_math_like/host/each_loops.hpp"
#include "stan_math_like/host/tile_loops.hpp"

template void stan_math_like::detail::run_tiles<8>(const tile_job&);
template stan_math_like::detail::each_routine stan_math_like::detail::routine_for_each<8>(op);
#endif
