// The tile loops in floats, for AVX2 and FMA. make/vector_units.mk gives this file its flags.
#ifdef __x86_64__
#include "stan_math_like/host/tile_loops.hpp"

template <>
void stan_math_like::detail::run_single_tiles<8>(const tile_job& job) {
  tile_loops<8, float>::run_all(job);
}
#endif
