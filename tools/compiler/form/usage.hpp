// The part of the registry that only warnings ask: how a function of the library should be used, and what Stan's own
// compiler demands beyond its types. A name is the row's, so a density's ends in `_lpdf` or `_lpmf`.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "tools/compiler/form/types.hpp"

namespace stan_math_like::detail::compiler {

namespace usage {
enum : unsigned {
  // What Stan demands or allows.
  takes_only_data = 1 << 0,
  never_overloaded = 1 << 1,
  /// An old name that it still accepts.
  still_accepted = 1 << 2,
  /// An operator whose compound assignment takes no scalars.
  assigns_containers = 1 << 3,
  /// A function of two elements that has no signatures of its own for integers.
  promotes_integers = 1 << 4,
  /// It takes more types here, so its row does not tell which signatures Stan has.
  wider_here = 1 << 5,

  // In which of its real arguments it is linear, while the others are held.
  linear_in_all = 1 << 6,
  linear_in_any_one = 1 << 7,
  linear_in_first = 1 << 8
};
}  // namespace usage

/// Whether the function has one of these bits of `usage`.
bool has_usage(std::string_view name, unsigned bits);
bool can_be_overloaded_in_stan(std::string_view name);
/// Of a call that fits once its integers are promoted: whether Stan is known to have a signature for just those types.
bool is_listed_for_integers_in_stan(std::string_view name, const std::vector<type>& given);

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
