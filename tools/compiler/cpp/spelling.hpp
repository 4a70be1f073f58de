// How Stan's names, types and text are spelt in generated C++.
//
// A user's name always gains a suffix, so that it cannot be a keyword, a macro or a name of the run time.
#pragma once

#include "tools/compiler/form/lowering.hpp"

namespace stan_math_like::detail::compiler {

std::string cpp_name(const variable& v);

/// `int`, `real`, `matrix_cl<var>` or a `std::tuple`. An array of tuples is a tuple of arrays.
std::string cpp_type(const type& of, int outer_dims = 0);
/// As Stan's own C++ has it, with `scalar` for a real.
std::string stan_math_type(const type& of, std::string_view scalar);

/// A string literal that holds exactly `text`.
std::string quoted(std::string_view text);

std::string call_of(std::string_view function, const std::vector<std::string>& arguments);
std::string braced(const std::vector<std::string>& items);

/// Whether `e` is written with one of C++'s operators.
bool is_operation(const expr& e);

/// Of the C++ for an expression: the higher, the tighter it binds.
int precedence_of(const expr& e);
inline constexpr int tightest = 9;

/// `code`, which is the C++ for `e`, in parentheses if it binds less tightly than `least`.
std::string grouped_for(int least, const expr& e, const std::string& code);

/// The operation `e`, given the C++ for its operands.
std::string operation(const expr& e, const std::vector<std::string>& operands);

/// The library's record for an element-wise function, or for a density or cdf of a family.
std::string primitive_for(const expr& call);
std::string kept_terms_of(const expr& density);

}  // namespace stan_math_like::detail::compiler
