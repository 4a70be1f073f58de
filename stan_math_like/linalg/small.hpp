// Algebra on small matrices of traced variables, spelt out as scalar operations, so that it joins a recording's
// machine code and needs no adjoint rule. A failed check here ends the recording: the routines for the tape word it.
#pragma once

#include "stan_math_like/linalg/taped.hpp"

namespace stan_math_like::detail {

/// Whether work of about this many products on these operands should be spelt out.
bool is_small_and_traced(std::size_t products, const array& a, const array& b = {});

array small_product(const array& a, const array& b);
/// Zeros above the diagonal, or else the mirror image of what lies below it.
array small_lower(const array& a, bool mirrored);
array small_cholesky(const array& a);
array small_lower_solve(const array& lower, bool transpose, const array& b);
/// By elimination with row exchanges, which select and do not branch.
array small_general_solve(const array& a, const array& b);
var small_determinant(const array& a);
array small_exponential(const array& a);

// These take any array, and check a traced one of any size as requirements of the recording.
void check_symmetric(argument_name name, const array& x);
void check_lower_triangular(argument_name name, const array& x);
/// A message counts the columns of a matrix as its first index, if `by_columns`.
void check_elements(argument_name name, const array& x, const rule& allowed, bool by_columns = false);
void check_scalar(argument_name name, var x, const rule& allowed);
/// For a condition on traced variables.
void require_of_point(bool holds);

}  // namespace stan_math_like::detail
