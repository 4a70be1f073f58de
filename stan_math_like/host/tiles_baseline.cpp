// The tile loops for any processor. make/vector_units.mk gives this file its flags.
#include "stan_math_like/host/tile_loops.hpp"

template void stan_math_like::detail::run_tiles<2>(const tile_job&);
