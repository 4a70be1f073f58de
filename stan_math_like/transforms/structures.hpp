// The constraints that tie the elements of one vector or matrix together. constraints.hpp applies them to arrays.
#pragma once

#include <cstddef>
#include <string>

#include "stan_math_like/transforms/constraints.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {

/// One vector or matrix within a tensor.
template <typename Elements>
struct entry_of {
  Elements& elements;
  std::size_t start;
  int rows;
  std::size_t step = 1;

  var operator[](std::size_t i) const { return elements[start + i * step]; }
  var operator()(std::size_t r, std::size_t c) const { return elements[start + r + c * rows]; }
  void set(std::size_t i, var x) const { elements.set(start + i * step, x); }
  void set(std::size_t r, std::size_t c, var x) const { elements.set(start + r + c * rows, x); }

  entry_of row(std::size_t r) const { return {elements, start + r, 0, static_cast<std::size_t>(rows)}; }
  entry_of col(std::size_t c) const { return {elements, start + c * rows, 0, 1}; }
};
using entry_reader = entry_of<const reader>;
using entry_writer = entry_of<writer>;

// In each of these, `type` is that of one constrained vector or matrix.

shape free_structure(constraint rule, const shape& type);
/// Returns the log of the Jacobian's determinant.
var constrain_structure(constraint rule, const shape& type, entry_reader free, entry_writer out);
void unconstrain_structure(constraint rule, const shape& type, entry_reader value, entry_writer out);
/// Empty if the value satisfies the constraint; else what follows "x is not ".
std::string structure_fault(constraint rule, const shape& type, entry_reader value);

/// `matrix` holds constants.
bool is_positive_definite(int size, const tensor& matrix);
/// Copies `value`, mended where the thread's `rounding_allowance` explains a fault.
void mend_structure(constraint rule, const shape& type, entry_reader value, entry_writer out);

/// The lower Cholesky factor, column by column. A matrix that is not positive definite gives a diagonal that is not
/// positive.
tensor plain_cholesky(entry_reader matrix);

}  // namespace stan_math_like::detail::lang
