// Factorisations of plain matrices. Cholesky and LU recurse on halves, which leaves nearly all their work to gemm.hpp.
#pragma once

#include <cstddef>

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like::detail {

/// Replaces the lower triangle with its Cholesky factor. Returns false if the matrix is not positive definite.
bool factor_cholesky(matrix_ref a);

/// Replaces a Cholesky factor in the lower triangle with all of the inverse of the matrix that was factored.
void invert_from_cholesky(matrix_ref a);

/// Given the adjoint of `factor` in the lower triangle of `work`, fills all of `work` with G + G', where G is the
/// adjoint of the lower triangle that was factored (Murray, arXiv 1602.07527).
void reverse_cholesky(matrix_ref factor, matrix_ref work);

/// P A = L U, with partial pivoting. As in Stan, a singular matrix gives infinities and NaNs, not an error.
class lu_factors {
 public:
  explicit lu_factors(matrix_ref a);

  /// inverse(A) * b.
  dense solve(matrix_ref b) const;
  /// inverse(A') * b.
  dense solve_transposed(matrix_ref b) const;
  double determinant() const;
  double log_abs_determinant() const;

 private:
  void eliminate(std::size_t first, std::size_t count);
  void eliminate_column(std::size_t j);
  void swap_rows(matrix_ref b, std::size_t first, std::size_t end) const;

  dense upper_;
  dense lower_;                        // With its diagonal of ones.
  pooled_vector<std::size_t> pivots_;  // Step j exchanged rows j and pivots_[j].
};

// These three are Eigen's, so that the signs of the vectors are those that Stan gives.

struct symmetric_spectrum {
  dense vectors;
  dense values;  // A rising column.
};
symmetric_spectrum decompose_symmetric(matrix_ref a);

struct qr_factors {
  dense q;
  dense r;  // Its diagonal is not negative.
  /// A column. These make the first columns of Q those of a product of reflections, one for each.
  dense signs;
};
/// With `thin`, Q has no more columns than `a`.
qr_factors decompose_qr(matrix_ref a, bool thin);

struct singular_factors {
  dense u;
  dense values;  // A falling column.
  dense v;
};
singular_factors decompose_singular(matrix_ref a);

}  // namespace stan_math_like::detail
