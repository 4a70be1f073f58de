// Eigen's complex eigen, Schur and singular value decompositions, with adjoints in closed form.
//
// Each adjoint is first found for factors whose phases may be anything. `hold_phases` then adds what it takes to keep
// one entry of each column real.
#define Eigen stanfuse_eigen  // As in factorisations_eigen.cpp.

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>
#include <complex>

#include "stan_math_like/linalg/complex.hpp"
#include "stan_math_like/linalg/taped.hpp"

namespace stan_math_like::detail {
namespace {

using complex_number = std::complex<double>;
using complex_matrix = Eigen::MatrixXcd;

/// An entry of a unit vector that is smaller would magnify the rounding of an adjoint too much.
constexpr double least_pivot = 1e-6;

complex_matrix joined_parts(matrix_ref re, matrix_ref im) {
  complex_matrix z(re.rows, re.cols);
  for (std::size_t j = 0; j < re.cols; ++j) {
    for (std::size_t i = 0; i < re.rows; ++i) z(i, j) = {re(i, j), im(i, j)};
  }
  return z;
}

dense dense_of(const Eigen::MatrixXd& x) {
  dense copy = dense::uninitialized(x.rows(), x.cols());
  std::copy_n(x.data(), x.size(), copy.data);
  return copy;
}

/// One copy of Eigen's product serves all.
complex_matrix product_of(const complex_matrix& a, const complex_matrix& b) { return a * b; }

struct taped_complex {
  /// An operand, which must be finite.
  taped_complex(std::string_view function, const complex_array& x) : re(x.re), im(x.im) {
    for (const taped_matrix* part : {&re, &im}) check_elements({function, "m"}, *part, rules::finite);
  }
  /// A result.
  taped_complex(const complex_matrix& z, bool differentiable)
      : re(dense_of(z.real()), differentiable), im(dense_of(z.imag()), differentiable) {}

  bool is_differentiable() const { return re.is_differentiable() || im.is_differentiable(); }
  bool is_unused() const { return is_zero(re.adjoint()) && is_zero(im.adjoint()); }
  complex_matrix value() const { return joined_parts(re, im); }
  complex_matrix adjoint() const { return joined_parts(re.adjoint(), im.adjoint()); }
  complex_array stored() const { return {re.stored(), im.stored()}; }
  void add_adjoint(const complex_matrix& z) const {
    re.add_adjoint(1, dense_of(z.real()));
    im.add_adjoint(1, dense_of(z.imag()));
  }

  taped_matrix re, im;
};

/// Equal eigenvalues leave their vectors without a derivative, which matters only if something depends on them.
complex_number over_gap(complex_number numerator, complex_number gap) { return numerator == 0.0 ? 0 : numerator / gap; }

Eigen::Index pivot_of(const complex_matrix& vectors, Eigen::Index j) {
  Eigen::Index i = 0;
  while (i + 1 < vectors.rows() && std::abs(vectors(i, j)) <= least_pivot) ++i;
  return i;
}

/// Makes each pivot real, and returns the factors that did so. A real column keeps the sign that Eigen gave it.
Eigen::VectorXcd fix_phases(complex_matrix& vectors) {
  Eigen::VectorXcd turns = Eigen::VectorXcd::Ones(vectors.cols());
  for (Eigen::Index j = 0; j < vectors.cols(); ++j) {
    const Eigen::Index pivot = pivot_of(vectors, j);
    const complex_number entry = vectors(pivot, j);
    if (entry.imag() == 0) continue;
    turns[j] = std::conj(entry) / std::abs(entry);
    vectors.col(j) *= turns[j];
    vectors(pivot, j) = std::abs(entry);
  }
  return turns;
}

/// `turning(j, j).imag()` is the derivative by the phase of column j. Afterwards that is zero.
void hold_phases(const complex_matrix& vectors, const complex_matrix& turning, complex_matrix& adjoint) {
  for (Eigen::Index j = 0; j < vectors.cols(); ++j) {
    const Eigen::Index pivot = pivot_of(vectors, j);
    adjoint(pivot, j) -= complex_number(0, turning(j, j).imag() / vectors(pivot, j).real());
  }
}

void require_convergence(std::string_view function, Eigen::ComputationInfo outcome) {
  if (outcome != Eigen::Success) reject_argument({function, "m"}, "has eigenvalues that did not converge");
}

/// CmdStan takes a symmetric matrix, and reads it as the Hermitian one with that lower triangle.
void check_mirrored(std::string_view function, const complex_matrix& a) {
  const auto is_like = [&](const complex_matrix& b) { return (a - b).cwiseAbs().maxCoeff() <= symmetry_tolerance; };
  if (!is_like(a.adjoint()) && !is_like(a.transpose()))
    reject_argument({function, "m"}, "is neither Hermitian nor symmetric");
}

/// The vectors, and a column of values.
std::pair<complex_matrix, complex_matrix> eigenpairs(std::string_view function, spectrum_of kind,
                                                     const complex_matrix& a) {
  const auto pairs_from = [&](const auto& solver) {
    require_convergence(function, solver.info());
    return std::pair<complex_matrix, complex_matrix>(solver.eigenvectors(),
                                                     solver.eigenvalues().template cast<complex_number>());
  };
  if (a.size() == 0) return {a, complex_matrix(0, 1)};
  if (kind == spectrum_of::real_matrix)
    return pairs_from(Eigen::EigenSolver<Eigen::MatrixXd>(Eigen::MatrixXd(a.real())));
  if (kind == spectrum_of::complex_matrix) return pairs_from(Eigen::ComplexEigenSolver<complex_matrix>(a));
  check_mirrored(function, a);
  return pairs_from(Eigen::SelfAdjointEigenSolver<complex_matrix>(a));
}

/// With C(i, j) = (inverse(V) dA V)(i, j) / (value j - value i), dV is V C, less what would change a column's length.
complex_matrix reverse_spectrum(bool hermitian, const complex_matrix& v, const complex_matrix& values,
                                complex_matrix by_v, const complex_matrix& by_values) {
  const complex_matrix back = v.adjoint(), along = product_of(back, by_v);
  for (Eigen::Index j = 0; j < v.cols(); ++j) by_v.col(j) -= along(j, j).real() * v.col(j);
  hold_phases(v, along, by_v);
  const complex_matrix across = product_of(back, by_v);
  complex_matrix middle(v.cols(), v.cols());
  for (Eigen::Index j = 0; j < v.cols(); ++j) {
    for (Eigen::Index i = 0; i < v.cols(); ++i) {
      const complex_number turn = hermitian ? 0.5 * (across(i, j) - std::conj(across(j, i))) : across(i, j);
      middle(i, j) = i != j      ? over_gap(turn, std::conj(values(j) - values(i)))
                     : hermitian ? by_values(j).real()
                                 : by_values(j);
    }
  }
  if (!hermitian) return back.partialPivLu().solve(product_of(middle, back));
  complex_matrix whole = product_of(v, product_of(middle, back));
  for (Eigen::Index j = 0; j < v.cols(); ++j) {
    for (Eigen::Index i = 0; i < v.cols(); ++i)
      whole(i, j) = i > j ? 2.0 * whole(i, j) : i == j ? whole(i, j).real() : 0;
  }
  return whole;
}

/// With W = U* dU, dT is U* dA U - W T + T W. That dT is triangular decides W below its diagonal.
complex_matrix reverse_schur(const complex_matrix& u, const complex_matrix& t, complex_matrix by_u,
                             complex_matrix by_t) {
  by_t.triangularView<Eigen::StrictlyLower>().setZero();
  const complex_matrix back = u.adjoint(), flipped = t.adjoint();
  const complex_matrix from_t = product_of(flipped, by_t) - product_of(by_t, flipped);
  hold_phases(u, product_of(back, by_u) + from_t, by_u);
  const complex_matrix by_w = product_of(back, by_u) + from_t;
  // The entries below the diagonal join `by_t`, each from those nearer to it.
  for (Eigen::Index i = 1; i < t.rows(); ++i) {
    for (Eigen::Index j = i - 1; j >= 0; --j) {
      complex_number rest = by_w(i, j) - std::conj(by_w(j, i));
      for (Eigen::Index k = j + 1; k < i; ++k) rest += flipped(i, k) * by_t(k, j) - by_t(i, k) * flipped(k, j);
      by_t(i, j) = over_gap(rest, flipped(j, j) - flipped(i, i));
    }
  }
  return product_of(u, product_of(by_t, back));
}

/// The part of `adjoint` outside the span of `basis`, each column divided by its singular value.
complex_matrix beyond_span(const complex_matrix& basis, const complex_matrix& adjoint, matrix_ref values) {
  if (basis.rows() == basis.cols()) return complex_matrix::Zero(basis.rows(), basis.cols());
  complex_matrix rest = adjoint - product_of(basis, product_of(basis.adjoint(), adjoint));
  for (Eigen::Index j = 0; j < rest.cols(); ++j) {
    for (Eigen::Index i = 0; i < rest.rows(); ++i) rest(i, j) = over_gap(rest(i, j), values(j, 0));
  }
  return rest;
}

complex_matrix reverse_singular(const complex_matrix& u, matrix_ref s, const complex_matrix& v, complex_matrix by_u,
                                matrix_ref by_s, const complex_matrix& by_v) {
  const complex_matrix right = product_of(v.adjoint(), by_v);
  hold_phases(u, product_of(u.adjoint(), by_u) + right, by_u);
  const complex_matrix left = product_of(u.adjoint(), by_u);
  complex_matrix middle(s.rows, s.rows);
  for (Eigen::Index j = 0; j < middle.cols(); ++j) {
    for (Eigen::Index i = 0; i < middle.rows(); ++i) {
      const complex_number turn =
          (left(i, j) - std::conj(left(j, i))) * s(j, 0) + s(i, 0) * (right(i, j) - std::conj(right(j, i)));
      middle(i, j) = i == j ? by_s(j, 0) - over_gap({0, right(j, j).imag()}, s(j, 0))
                            : over_gap(turn, (s(j, 0) - s(i, 0)) * (s(j, 0) + s(i, 0)));
    }
  }
  return product_of(product_of(u, middle) + beyond_span(u, by_u, s), v.adjoint()) +
         product_of(u, beyond_span(v, by_v, s).adjoint());
}

}  // namespace

complex_spectrum decompose_spectrum(std::string_view function, spectrum_of kind, const complex_array& a) {
  check_square({function, "m"}, a.re);
  const taped_complex x(function, a);
  auto [columns, numbers] = eigenpairs(function, kind, x.value());
  fix_phases(columns);
  const taped_complex vectors(columns, x.is_differentiable()), values(numbers, x.is_differentiable());
  if (values.is_differentiable()) {
    reverse_pass_callback([x, kind, vectors, values] {
      if (vectors.is_unused() && values.is_unused()) return;
      x.add_adjoint(reverse_spectrum(kind == spectrum_of::hermitian_matrix, vectors.value(), values.value(),
                                     vectors.adjoint(), values.adjoint()));
    });
  }
  return {vectors.stored(), values.stored()};
}

schur_arrays decompose_schur(std::string_view function, const complex_array& a) {
  check_square({function, "m"}, a.re);
  if (a.re.size() == 0) return {a, a};
  const taped_complex x(function, a);
  const Eigen::ComplexSchur<complex_matrix> solver(x.value());
  require_convergence(function, solver.info());
  complex_matrix basis = solver.matrixU(), triangle = solver.matrixT();
  const Eigen::VectorXcd turns = fix_phases(basis);
  for (Eigen::Index j = 0; j < triangle.cols(); ++j) {
    for (Eigen::Index i = 0; i < j; ++i) triangle(i, j) *= std::conj(turns[i]) * turns[j];
  }
  const taped_complex u(basis, x.is_differentiable()), t(triangle, x.is_differentiable());
  if (t.is_differentiable()) {
    reverse_pass_callback([x, u, t] {
      if (!u.is_unused() || !t.is_unused())
        x.add_adjoint(reverse_schur(u.value(), t.value(), u.adjoint(), t.adjoint()));
    });
  }
  return {u.stored(), t.stored()};
}

complex_svd_arrays decompose_complex_singular(std::string_view function, const complex_array& a) {
  const auto none = [](std::size_t rows) { return complex_array{dense(rows, 0).release(), dense(rows, 0).release()}; };
  if (a.re.size() == 0) return {none(a.re.rows()), dense(0, 1).release(), none(a.re.cols())};
  const taped_complex x(function, a);
  const Eigen::JacobiSVD<complex_matrix> solver(x.value(), Eigen::ComputeThinU | Eigen::ComputeThinV);
  complex_matrix left = solver.matrixU();
  const complex_matrix right = solver.matrixV() * fix_phases(left).asDiagonal();
  const taped_complex u(left, x.is_differentiable()), v(right, x.is_differentiable());
  const taped_matrix s(dense_of(solver.singularValues()), x.is_differentiable());
  if (s.is_differentiable()) {
    reverse_pass_callback([x, u, s, v] {
      if (u.is_unused() && v.is_unused() && is_zero(s.adjoint())) return;
      x.add_adjoint(reverse_singular(u.value(), s, v.value(), u.adjoint(), s.adjoint(), v.adjoint()));
    });
  }
  return {u.stored(), s.stored(), v.stored()};
}

}  // namespace stan_math_like::detail
