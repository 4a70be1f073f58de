// How Stan's names, types and text are spelt in generated C++.
//
// A user's name always gains a suffix, so that it cannot be a keyword, a macro or a name of the run time.
#pragma once

#include "tools/compiler/ast.hpp"

namespace stan_math_like::detail::compiler {

std::string cpp_name(const variable& v);
/// The name of the lane that stands for `v` in a lifted loop.
std::string lane_name(const variable& v);

/// `int`, `real`, `tensor` or a `std::tuple`. An array of tuples is a tuple of arrays.
std::string cpp_type(const type& of, int outer_dims = 0);

/// A string literal that holds exactly `text`.
std::string quoted(std::string_view text);

std::string call_of(std::string_view function, const std::vector<std::string>& arguments);
std::string braced(const std::vector<std::string>& items);

/// The C++ operator for a Stan function on scalars, if there is one.
struct cpp_operator {
  std::string_view function, symbol;
  int precedence;
};
const cpp_operator* find_cpp_operator(const expr& e);

/// Of the C++ for a scalar expression: the higher, the tighter it binds.
int precedence_of(const expr& e);
inline constexpr int tightest = 9;

/// `code`, which is the C++ for `e`, in parentheses if it binds less tightly than `least`.
std::string grouped_for(int least, const expr& e, const std::string& code);

/// The operation `e`, given the C++ for its operands.
std::string operation(const cpp_operator& op, const expr& e, const std::vector<std::string>& operands);

/// Whether `e` is a literal or a promoted integer, which C++ can hold in a plain double.
bool is_plain_number(const expr& e);

/// For `normal_lpdf`: `normal_family`, and `density`.
struct family_call {
  std::string family;
  std::string form;
};
/// Nothing unless `e` calls a density, cdf or generator of a univariate family of the library.
std::optional<family_call> as_family_call(const expr& e);

}  // namespace stan_math_like::detail::compiler
