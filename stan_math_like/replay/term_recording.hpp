// Records a function as a `term_graph`, and holds that to the function's ordinary gradient.
#pragma once

#include <vector>

#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/rev/var.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

/// Sets `*asked.terms`, or returns false with the reason in `asked`. Throws what `ordinary` throws.
bool record_terms(hessian_query& asked, function_ref<void(std::vector<var>& results)> traced,
                  function_ref<double(std::span<double> gradient)> ordinary);

}  // namespace stan_math_like::detail
