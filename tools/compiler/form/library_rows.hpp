// The element-wise functions and the distributions that the library offers to Stan, each beside its own definition.
#pragma once

#include <string_view>
#include <vector>

namespace stan_math_like::detail::compiler {

struct offered_row {
  std::string_view name, types;
};

struct offered_family {
  std::string_view name, types;
  bool has_cdfs, has_rng, has_fused_rng;
};

const std::vector<offered_row>& offered_rows();
const std::vector<offered_family>& offered_families();

}  // namespace stan_math_like::detail::compiler
