// The products of several points for SSE2 or NEON.
#include "stan_math_like/host/tile_products.hpp"

template void stan_math_like::detail::run_product<2>(const tile_step&, const tile_job*, std::size_t);
