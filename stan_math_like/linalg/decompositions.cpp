// The eigen, QR and singular value decompositions, with their adjoints (Seeger and others, arXiv 1710.08717; Townsend,
// "Differentiating the singular value decomposition").
#include <algorithm>
#include <utility>

#include "stan_math_like/linalg/algebra.hpp"
#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/linalg/taped.hpp"

namespace stan_math_like::detail {
namespace {

/// Equal eigenvalues leave their vectors without a derivative, which matters only if something depends on them.
double unless_unused(double numerator, double denominator) { return numerator == 0 ? 0 : numerator / denominator; }

/// The part of `adjoint` outside the span of `basis`, each column divided by its singular value.
dense outside_span(matrix_ref basis, matrix_ref adjoint, matrix_ref values) {
  if (basis.rows == basis.cols) return {basis.rows, basis.cols};
  dense rest(adjoint);
  add_product(-1, basis, basis.transposed() * adjoint, rest);
  for (std::size_t j = 0; j < rest.cols; ++j) {
    for (std::size_t i = 0; i < rest.rows; ++i) rest(i, j) = unless_unused(rest(i, j), values(j, 0));
  }
  return rest;
}

/// Adds to `into`, the adjoint of the thin Q, what the adjoint of the other columns of the full Q implies. With V the
/// thin Q times `signs`, V1 its top square and V2 the rest, and [E1 E2] the identity, the reflections make those
/// columns E2 + (E1 - V) Z, where (I - V1)' Z = V2'. The pivots of I - V1 lie between 1 and 2.
void reverse_complement(matrix_ref thin, matrix_ref signs, matrix_ref adjoint, matrix_ref into) {
  const std::size_t n = thin.cols;
  const std::size_t rest = thin.rows - n;
  const dense gap(thin);  // E1 - V.
  for (std::size_t j = 0; j < n; ++j) {
    for (std::size_t i = 0; i < thin.rows; ++i) gap(i, j) = (i == j ? 1 : 0) - thin(i, j) * signs(j, 0);
  }
  const lu_factors top(gap.row_range(0, n));
  const dense minus_z = top.solve_transposed(gap.row_range(n, rest).transposed());
  const dense pulled = top.solve(gap.transposed() * adjoint);
  const dense by_v = adjoint * minus_z.transposed();
  add_product(-1, minus_z, pulled.transposed(), by_v.row_range(0, n));
  add_scaled(1, pulled.transposed(), by_v.row_range(n, rest));
  for (std::size_t j = 0; j < n; ++j) add_scaled(signs(j, 0), by_v.col_range(j, 1), into.col_range(j, 1));
}

/// The adjoint of the matrix, from those of its thin factors.
dense reverse_qr(matrix_ref q, matrix_ref r, dense by_q, matrix_ref by_r) {
  const dense middle = r * by_r.transposed();
  add_product(-1, by_q.transposed(), q, middle);
  mirror_lower(middle);
  add_product(1, q, middle, by_q);
  solve_triangular(r, triangle::upper, by_q.transposed());
  return by_q;
}

qr_arrays tall_qr(const array& a) {
  const taped_matrix x(a);
  qr_factors factors = decompose_qr(x, true);
  const taped_matrix q(std::move(factors.q), x.is_differentiable());
  const taped_matrix r(std::move(factors.r), x.is_differentiable());
  if (r.is_differentiable()) {
    reverse_pass_callback([x, q, r] {
      if (is_zero(q.adjoint()) && is_zero(r.adjoint())) return;
      x.add_adjoint(1, reverse_qr(q, r, dense(q.adjoint()), r.adjoint()));
    });
  }
  return {q.stored(), r.stored()};
}

array column_range(const array& a, std::size_t first, std::size_t count) {
  return view(a, a.rows(), count, {static_cast<int>(first * a.rows()), 1, static_cast<int>(a.rows())});
}

}  // namespace

eigen_arrays symmetric_eigen(std::string_view function, const array& a) {
  check_square({function, "m"}, a);
  const taped_matrix x(a);
  check_symmetric({function, "m"}, x);
  symmetric_spectrum spectrum = decompose_symmetric(x);
  const taped_matrix vectors(std::move(spectrum.vectors), x.is_differentiable());
  const taped_matrix values(std::move(spectrum.values), x.is_differentiable());
  if (values.is_differentiable()) {
    reverse_pass_callback([x, vectors, values] {
      if (is_zero(vectors.adjoint()) && is_zero(values.adjoint())) return;
      const dense middle = vectors.transposed() * vectors.adjoint();
      for (std::size_t j = 0; j < x.rows; ++j) {
        middle(j, j) = values.adjoint()(j, 0);
        for (std::size_t i = j + 1; i < x.rows; ++i) {
          middle(i, j) = unless_unused(middle(i, j) - middle(j, i), 2 * (values(j, 0) - values(i, 0)));
        }
      }
      mirror_lower(middle);
      x.accumulate([&](matrix_ref into) { add_product(1, vectors * middle, vectors.transposed(), into); });
    });
  }
  return {vectors.stored(), values.stored()};
}

qr_arrays thin_qr(const array& a) {
  if (a.rows() >= a.cols() || !a.is_differentiable()) return tall_qr(a);
  const qr_arrays square = tall_qr(column_range(a, 0, a.rows()));
  const array parts[] = {square.r, dense_product(transposed(square.q), column_range(a, a.rows(), a.cols() - a.rows()))};
  return {square.q, concat(parts, a.rows(), a.cols())};
}

array full_q(const array& a) {
  if (a.rows() <= a.cols()) return thin_qr(a).q;
  const taped_matrix x(a);
  qr_factors factors = decompose_qr(x, false);
  auto reverse = [x, r = std::move(factors.r), signs = std::move(factors.signs)](matrix_ref q, matrix_ref adjoint) {
    const std::size_t n = x.cols;
    dense by_thin(adjoint.col_range(0, n));
    reverse_complement(q.col_range(0, n), signs, adjoint.col_range(n, x.rows - n), by_thin);
    x.add_adjoint(1, reverse_qr(q.col_range(0, n), r.row_range(0, n), std::move(by_thin), dense(n, n)));
  };
  return taped_result(std::move(factors.q), x.is_differentiable() && x.cols > 0, std::move(reverse));
}

array full_r(const array& a) {
  array r = thin_qr(a).r;
  if (a.rows() <= a.cols()) return r;
  const array parts[] = {transposed(r), dense(a.cols(), a.rows() - a.cols()).release()};
  return transposed(concat(parts, a.cols(), a.rows()));
}

svd_arrays thin_svd(std::string_view function, const array& a) {
  const taped_matrix x(a);
  check_elements({function, "m"}, x, rules::finite);
  singular_factors factors = decompose_singular(x);
  const taped_matrix u(std::move(factors.u), x.is_differentiable());
  const taped_matrix s(std::move(factors.values), x.is_differentiable());
  const taped_matrix v(std::move(factors.v), x.is_differentiable());
  if (s.is_differentiable()) {
    reverse_pass_callback([x, u, s, v] {
      const dense by_u = u.transposed() * u.adjoint();
      const dense by_v = v.transposed() * v.adjoint();
      const dense middle(s.rows, s.rows);
      for (std::size_t j = 0; j < s.rows; ++j) {
        for (std::size_t i = 0; i < s.rows; ++i) {
          const double turn = (by_u(i, j) - by_u(j, i)) * s(j, 0) + s(i, 0) * (by_v(i, j) - by_v(j, i));
          middle(i, j) = i == j ? s.adjoint()(j, 0) : unless_unused(turn, (s(j, 0) - s(i, 0)) * (s(j, 0) + s(i, 0)));
        }
      }
      const dense left = outside_span(u, u.adjoint(), s);
      add_product(1, u, middle, left);
      x.accumulate([&](matrix_ref into) {
        add_product(1, left, v.transposed(), into);
        add_product(1, u, outside_span(v, v.adjoint(), s).transposed(), into);
      });
    });
  }
  return {u.stored(), s.stored(), v.stored()};
}

}  // namespace stan_math_like::detail
