#include "stan_math_like/linalg/sparse.hpp"

#include <algorithm>
#include <stdexcept>

#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

void check_csr(std::string_view function, const csr_arrays& matrix) {
  if (matrix.rows < 0 || matrix.cols < 0 || matrix.starts.size() != static_cast<std::size_t>(matrix.rows) + 1 ||
      matrix.weights.size() != matrix.columns.size()) {
    throw std::invalid_argument(concat(function, ": w, v and u have sizes ", matrix.weights.size(), ", ",
                                       matrix.columns.size(), " and ", matrix.starts.size(), " for a ", matrix.rows,
                                       " by ", matrix.cols,
                                       " matrix, but w and v must match in size, and u must have m + 1"));
  }
  const double* starts = values(matrix.starts);
  if (starts[0] != 1 || !std::is_sorted(starts, starts + matrix.rows + 1) ||
      starts[matrix.rows] != static_cast<double>(matrix.weights.size() + 1)) {
    throw std::invalid_argument(
        concat(function, ": u must rise from 1 to one more than the size of w, which is ", matrix.weights.size()));
  }
  const double* columns = values(matrix.columns);
  for (std::size_t k = 0; k < matrix.columns.size(); ++k) {
    if (columns[k] >= 1 && columns[k] <= matrix.cols) continue;
    throw std::out_of_range(
        concat(function, ": index v[", k + 1, "] is ", columns[k], ", but must be between 1 and ", matrix.cols));
  }
}

/// Calls `visit(entry, row, column)`, all from 0.
void for_each_entry(const csr_arrays& matrix, auto visit) {
  const double* starts = values(matrix.starts);
  const double* columns = values(matrix.columns);
  for (int i = 0, k = 0; i < matrix.rows; ++i) {
    for (const int end = static_cast<int>(starts[i + 1]) - 1; k < end; ++k)
      visit(k, i, static_cast<int>(columns[k]) - 1);
  }
}

}  // namespace

array csr_times_vector(const csr_arrays& matrix, const array& vector) {
  constexpr std::string_view function = "csr_matrix_times_vector";
  check_csr(function, matrix);
  if (vector.size() != static_cast<std::size_t>(matrix.cols)) {
    throw std::invalid_argument(concat(function, ": n is ", matrix.cols, " and b has ", vector.size(),
                                       " elements, but they must match in size"));
  }
  // A recording of rows can hold no call on the tape.
  if (this_thread.recorder != nullptr && this_thread.recorder->keeps_rows) {
    std::vector<var> sums(matrix.rows);
    for_each_entry(matrix, [&](int k, int i, int j) { sums[i] += element(matrix.weights, k) * element(vector, j); });
    return collect(sums.size(), 1, [&](std::size_t i) { return sums[i]; });
  }
  const taped_matrix w(matrix.weights);
  const taped_matrix b(vector);
  dense product(matrix.rows, 1);
  for_each_entry(matrix, [&](int k, int i, int j) { product.data[i] += w.data[k] * b.data[j]; });
  return taped_result(
      std::move(product), w.is_differentiable() || b.is_differentiable(),
      [matrix, w, b](matrix_ref /*product*/, matrix_ref adjoint) {
        w.accumulate([&](matrix_ref into) {
          for_each_entry(matrix, [&](int k, int i, int j) { into.data[k] += adjoint.data[i] * b.data[j]; });
        });
        b.accumulate([&](matrix_ref into) {
          for_each_entry(matrix, [&](int k, int i, int j) { into.data[j] += adjoint.data[i] * w.data[k]; });
        });
      });
}

array csr_to_dense(const csr_arrays& matrix) {
  check_csr("csr_to_dense_matrix", matrix);
  array result = dense(matrix.rows, matrix.cols).release();
  for_each_entry(matrix,
                 [&](int k, int i, int j) { set_element(result, i + j * result.rows(), element(matrix.weights, k)); });
  return result;
}

csr_arrays csr_from_dense(const array& matrix) {
  const double* entries = values(matrix);
  const std::size_t count = matrix.size() - std::count(entries, entries + matrix.size(), 0.0);
  csr_arrays sparse{static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols()), array::uninitialized(count, 1),
                    array::uninitialized(count, 1), array::uninitialized(matrix.rows() + 1, 1)};
  int k = 0;
  for (int i = 0; i < sparse.rows; ++i) {
    set_element(sparse.starts, i, constant(k + 1));
    for (int j = 0; j < sparse.cols; ++j) {
      const var entry = element(matrix, i + j * matrix.rows());
      if (entry == 0.0) continue;
      set_element(sparse.weights, k, entry);
      set_element(sparse.columns, k++, constant(j + 1));
    }
  }
  set_element(sparse.starts, sparse.rows, constant(k + 1));
  return sparse;
}

}  // namespace stan_math_like::detail
