// The tile loops in floats, for AVX-512. make/vector_units.mk gives this file its flags.
#ifdef __x86_64__
#include "stan_math_like/host/tile_loops.hpp"

template <>
void stan_math_like::detail::run_single_tiles<16>(const tile_job& job) {
  tile_loops<16, float>::run_all(job);
}
#endif
