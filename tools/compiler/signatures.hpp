// The types of the functions in Stan's library. signature_table.cpp lists them, and explains its notation.
#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "tools/compiler/types.hpp"

namespace stan_math_like::detail::compiler {

/// One way to call a function, in the table's notation.
struct signature {
  std::vector<std::string_view> arguments;
  std::string_view result;
};

using signature_map = std::map<std::string, std::vector<signature>, std::less<>>;

/// Functions that take a function are not here: their types follow from that function's.
const signature_map& library_signatures();

struct call_types {
  /// What each argument is promoted to.
  std::vector<type> arguments;
  type result;
  int promotions = 0;
};

/// The types of a call to the library, with the fewest promotions; nothing if no signature fits.
std::optional<call_types> match_library_call(std::string_view name, const std::vector<type>& given);

/// A line for each signature, for messages.
std::vector<std::string> describe_signatures(std::string_view name);

/// Whether the function acts on each element of its arguments alone, as `exp` and `pow` do.
bool is_elementwise(std::string_view name, std::size_t arity);

/// Whether the density, cdf or generator takes each argument as a scalar or as a sequence of scalars.
bool is_univariate(std::string_view name, std::size_t arity);

}  // namespace stan_math_like::detail::compiler
