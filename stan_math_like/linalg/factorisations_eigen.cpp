// The iterative and orthogonal factorisations, through Eigen.
//
// Eigen's memory layout depends on the compiler's flags. It gets another namespace here, so that the linker never mixes
// these instantiations with those of a user's program.
#define Eigen stanfuse_eigen

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>
#include <algorithm>

#include "stan_math_like/linalg/factorisations.hpp"

namespace stan_math_like::detail {
namespace {

Eigen::MatrixXd to_eigen(matrix_ref a) {
  Eigen::MatrixXd copy(a.rows, a.cols);
  copy_elements(a, {copy.data(), a.rows, a.cols, 1, a.rows});
  return copy;
}

dense from_eigen(const auto& x) {
  dense copy = dense::uninitialized(x.rows(), x.cols());
  std::copy_n(x.data(), x.size(), copy.data);
  return copy;
}

}  // namespace

symmetric_spectrum decompose_symmetric(matrix_ref a) {
  if (a.size() == 0) return {dense(0, 0), dense(0, 1)};
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(to_eigen(a));
  return {from_eigen(solver.eigenvectors()), from_eigen(solver.eigenvalues())};
}

qr_factors decompose_qr(matrix_ref a, bool thin) {
  const std::size_t rank = std::min(a.rows, a.cols);
  const std::size_t inner = thin ? rank : a.rows;
  const Eigen::HouseholderQR<Eigen::MatrixXd> householder(to_eigen(a));
  Eigen::MatrixXd q = Eigen::MatrixXd::Identity(a.rows, inner);
  q.applyOnTheLeft(householder.householderQ());
  qr_factors result{from_eigen(q), dense(from_eigen(householder.matrixQR()).row_range(0, inner), triangle::upper),
                    dense(rank, 1)};
  for (std::size_t k = 0; k < rank; ++k) {
    const bool flips = result.r(k, k) < 0;
    // Eigen leaves out a reflection that would only change the sign of this column.
    result.signs(k, 0) = flips == (householder.hCoeffs()[k] == 0) ? 1 : -1;
    if (!flips) continue;
    for (std::size_t j = k; j < a.cols; ++j) result.r(k, j) *= -1;
    for (std::size_t i = 0; i < a.rows; ++i) result.q(i, k) *= -1;
  }
  return result;
}

singular_factors decompose_singular(matrix_ref a) {
  if (a.size() == 0) return {dense(a.rows, 0), dense(0, 1), dense(a.cols, 0)};
  const Eigen::JacobiSVD<Eigen::MatrixXd> solver(to_eigen(a), Eigen::ComputeThinU | Eigen::ComputeThinV);
  return {from_eigen(solver.matrixU()), from_eigen(solver.singularValues()), from_eigen(solver.matrixV())};
}

}  // namespace stan_math_like::detail
