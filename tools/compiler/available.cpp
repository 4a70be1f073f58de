// Lists the functions that the type checker knows and the run time lacks.
#include "tools/compiler/available.hpp"

#include "tools/compiler/source.hpp"

namespace stan_math_like::detail::compiler {

bool is_available(std::string_view stan_function) {
  return !is_one_of(stan_function,
                    "hypergeometric_1F0 hypergeometric_2F1 hypergeometric_3F2 hypergeometric_pFq "
                    "wiener_lpdf wiener_lcdf_unnorm wiener_lccdf_unnorm");
}

}  // namespace stan_math_like::detail::compiler
