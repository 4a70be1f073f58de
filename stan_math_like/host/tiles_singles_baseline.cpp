// The tile loops in floats, for any processor. make/vector_units.mk gives this file its flags.
#include "stan_math_like/host/tile_loops.hpp"

template <>
void stan_math_like::detail::run_single_tiles<4>(const tile_job& job) {
  tile_loops<4, float>::run_all(job);
}
