// The part of the registry that only warnings ask: how a function of the library should be used, and what Stan's own
// compiler demands beyond its types. A name is the row's, so a density's ends in `_lpdf` or `_lpmf`.
#pragma once

#include <cstddef>
#include <string_view>

namespace stan_math_like::detail::compiler {

/// Whether Stan refuses an argument that may depend on a parameter, although it works here.
bool takes_only_data_in_stan(std::string_view name);
bool can_be_overloaded_in_stan(std::string_view name);
/// Whether Stan still accepts this one of the old names.
bool is_old_name_in_stan(std::string_view name);
/// Whether Stan has no compound assignment of this operator for scalars.
bool assigns_only_to_containers(std::string_view name);

enum class linearity { none, in_all, in_any_one, in_first };
/// In which of its real arguments the function is linear, while the others are held.
linearity linearity_of(std::string_view name);

/// The values that an argument of a density may take.
struct argument_domain {
  char code;
  std::string_view description;
  /// The types that lie within it. If there are none, it is the interval.
  std::string_view keywords;
  double least = 0, most = 0;
  bool open = false;
};

enum class pitfall { none, hard_edges, vague_gamma, has_cholesky_form };

/// Null if any value will do. Argument 0 is the variate.
const argument_domain* domain_of_argument(std::string_view density, std::size_t argument);
pitfall pitfall_of(std::string_view density);

}  // namespace stan_math_like::detail::compiler
