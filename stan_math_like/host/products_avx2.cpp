// The products of several points for AVX2 and FMA. make/vector_units.mk gives this file its flags.
#ifdef __x86_64__
#include "stan_math_like/host/tile_products.hpp"

template void stan_math_like::detail::run_product<4>(const tile_step&, const tile_job*, std::size_t);
#endif
