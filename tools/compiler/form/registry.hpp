// The registry: one row for each function of Stan's library. The checker, the passes, the back end, the manual and
// the tests ask it, and no other code looks at a function's name. registry.cpp has the rows, and their notation.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>

#include "tools/compiler/form/types.hpp"

namespace stan_math_like::detail::compiler {

/// What passes need to know of a function, as bits.
namespace trait {
using set = std::uint32_t;
enum : set {
  // A suffix gives these, to a user's function too.
  draws = 1 << 0,
  adds_to_target = 1 << 1,
  adds_to_jacobian = 1 << 2,
  density = 1 << 3,
  discrete = 1 << 4,
  unnormalized = 1 << 5,
  takes_bar = 1 << 6,
  once_took_comma = 1 << 7,

  reads_sizes_only = 1 << 8,
  /// It does so little with each element that moving it to a device would cost more; or so if one operand is a scalar.
  light = 1 << 9,
  light_with_a_scalar = 1 << 10,
  truth_valued = 1 << 11,
  takes_ragged = 1 << 12,
  gives_ragged = 1 << 13,
  /// The values of its real arguments may decide the sizes of its result.
  sizes_from_values = 1 << 14,
  /// It calls its function many times in a row.
  solves = 1 << 15,
  sums_slices = 1 << 16,
  /// On integers it rounds toward zero, and fails on a zero.
  divides = 1 << 17,
  /// Of a cdf: its distribution is symmetric about the last argument but one.
  symmetric = 1 << 18,
  /// Two overloads of its function may not fit equally well. Older solvers take the first, and programs rely on that.
  refuses_ties = 1 << 19,
  /// Its row has the call as front/check_laplace.cpp rewrites it.
  embeds_laplace = 1 << 20,
  /// A program's own function of this name is taken wherever it fits, as it was when the library had none.
  yields_its_name = 1 << 21,

  needs_context = draws | adds_to_target | adds_to_jacobian
};
}  // namespace trait

trait::set traits_of_suffix(std::string_view function_name);

/// The functions that a pass looks for one by one.
enum class op : std::uint8_t {
  none,
  add,
  subtract,
  multiply,
  divide,
  modulus,
  min,
  max,
  minus,
  plus,
  transpose,
  logical_and,
  logical_or,
  logical_negation,
  logical_lte,
  sum,
  prod,
  mean,
  log_sum_exp,
  dot_self,
  dot_product,
  head,
  tail,
  segment,
  size,
  num_elements,
  dims,
  rows,
  cols,
  row,
  col,
  append_array,
  negative_infinity
};

/// What a function that is neither element-wise nor a family's becomes in a lifted loop.
enum class on_lanes : std::uint8_t {
  nothing,
  same,          // The function of its name for lanes.
  same_for_one,  // The same, if the variate is one integer.
  identity,      // A lane has no orientation.
  part,          // As `same`, but the last argument is the result's length, which all lanes share.
  repeat,        // The first argument, as often as the last says.
  join,
  by_factor,     // As `same`, with a Cholesky factor that all lanes share.
  by_covariance  // The same, once that matrix has been factored.
};

/// One way to call a function.
struct signature {
  std::vector<std::string_view> arguments;
  std::string_view result;
};

/// One way to call a function that takes a user's function first. `!` marks an argument that must be data.
struct higher_order_form {
  /// Those after the function.
  std::string_view arguments;
  std::string_view leading_arguments_of_function;
  /// Of the function, and of the call.
  std::string_view results;
  /// Whether further arguments are handed on to the function.
  bool variadic;
};

/// The C++ operator that does a function's work on scalars. The higher its precedence, the tighter it binds.
struct scalar_operator {
  std::string_view symbol;
  int precedence = 0;
};

struct library_function {
  std::string name;
  std::vector<signature> signatures = {};
  std::vector<higher_order_form> higher_order = {};
  trait::set traits = 0;
  op role = op::none;
  on_lanes lifted = on_lanes::nothing;
  scalar_operator written = {};
  /// Of a univariate distribution: its name, and which of `density`, `cdf`, `lcdf`, `lccdf` and `random` this is.
  std::string_view family = {}, part_of_family = {};

  /// Whether it acts on each element of its arguments alone, as `exp` and `pow` do.
  bool is_elementwise(std::size_t arity) const;
};

const std::map<std::string, library_function, std::less<>>& registry();
/// Null if the library has no such function.
const library_function* find_function(std::string_view name);

/// The names that an old name may stand for today, the likeliest first.
std::vector<std::string> modern_names(std::string_view old_name);
/// Of a GLM's density: the univariate one that takes `alpha + x * beta` in place of those three arguments, or null.
const library_function* density_within_glm(std::string_view name);
/// Whether a call of this name is an old spelling of `?:`.
bool is_old_conditional(std::string_view name);

// signatures.cpp

/// Reads the notation of registry.cpp. The result points into `overloads`.
std::vector<signature> signatures_in(std::string_view overloads);

struct call_types {
  /// What each argument is promoted to.
  std::vector<type> arguments;
  type result;
  int promotions = 0;
};

/// The types of a call to the library, with the fewest promotions; nothing if no signature fits.
std::optional<call_types> match_library_call(std::string_view name, const std::vector<type>& given);

std::optional<call_types> match_signature(const signature& candidate, const std::vector<type>& given);
/// As `match_library_call`, for a function that need not be in the registry.
std::optional<call_types> match_call(const library_function& f, const std::vector<type>& given);

/// A line for each signature, for messages.
std::vector<std::string> describe_signatures(std::string_view name);

}  // namespace stan_math_like::detail::compiler
