// The registry's signatures for complex numbers, each with the rule that turns it into work on reals.
#pragma once

#include <span>

#include "tools/compiler/form/registry.hpp"

namespace stan_math_like::detail::compiler {

/// With f the helper, or else the function itself, and the complex arguments a + bi and c + di.
enum class by_parts : std::uint8_t {
  linear,         // f(a, c) + f(b, d) i
  of_real_part,   // f(a)
  of_both_parts,  // f(a, b)
  sum,            // As `linear`, but a zero may be left out.
  product,        // f(a, c) - f(b, d) + (f(a, d) + f(b, c)) i
  inner_product,  // The same with -b for b.
  squares,        // f(a) + f(b)
  quotient,       // As `rows`, but a real divides each part.
  rows,           // f_real(a, b, c, d) + f_imag(a, b, c, d) i
  routine,        // f(a, b, c, d) gives a tuple, with two parts for each complex result.
  comparison,     // f(a, c) and f(b, d), which the helper joins.
  join,           // The arguments are the parts.
  real_part,
  imaginary_part,
  conjugate
};

struct complex_overload {
  signature types;
  by_parts rule;
  std::string helper;
  /// Of a routine: how many parts of its tuple come before the result.
  int skipped;
  /// On a branch cut, the sign of a zero chooses the side.
  bool has_cut = false;
};

const std::map<std::string, std::vector<complex_overload>, std::less<>>& complex_overloads();
std::span<const complex_overload> complex_overloads_of(const library_function& f);

/// A function that the rules call: one of the registry, or one on reals that no program can name.
const library_function& find_helper(std::string_view name);
/// All that a back end may have to call.
std::map<std::string, library_function, std::less<>> registry_with_helpers();

}  // namespace stan_math_like::detail::compiler
