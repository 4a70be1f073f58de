#include "stan_math_like/fun/results.hpp"

#include "stan_math_like/runtime/plan_cache.hpp"
#include "stan_math_like/runtime/plan_text.hpp"

namespace stan_math_like::detail {

std::string kernel_source_of(const array& x) {
  return plan_text(plan_for(x.is_scalar() ? request{.terms = {&x, 1}} : request{.outputs = {&x, 1}}));
}

}  // namespace stan_math_like::detail
