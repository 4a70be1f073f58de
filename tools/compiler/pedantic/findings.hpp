// The pedantic checks, and what they report.
#pragma once

#include "tools/compiler/pedantic/value_flow.hpp"

namespace stan_math_like::detail::compiler {

struct finding {
  location at;
  std::string text;
};

/// Variables that may be read before they are assigned.
void find_unset_reads(const program& checked, std::vector<finding>& into);
/// Parameters that are not used, or have no prior, or several.
void find_odd_priors(const program& checked, const value_flow& flow, std::vector<finding>& into);
/// Bounds, variates and arguments that do not suit their distributions.
void find_odd_densities(const program& checked, const value_flow& flow, std::vector<finding>& into);

}  // namespace stan_math_like::detail::compiler
