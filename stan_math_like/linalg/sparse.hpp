// Matrices in Stan's compressed sparse row form.
#pragma once

#include "stan_math_like/expr/array.hpp"

namespace stan_math_like::detail {

/// Row i holds the entries of `weights` from `starts[i]` up to `starts[i + 1]`, at the places in `columns`. As in Stan,
/// both count from 1. An index outside the matrix is a std::out_of_range.
struct csr_arrays {
  int rows;
  int cols;
  array weights;
  array columns;
  array starts;
};

array csr_times_vector(const csr_arrays& matrix, const array& vector);
array csr_to_dense(const csr_arrays& matrix);
/// The entries that are not zero.
csr_arrays csr_from_dense(const array& matrix);

}  // namespace stan_math_like::detail
