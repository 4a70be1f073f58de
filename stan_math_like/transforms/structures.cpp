// The transforms of structured types and their inverses, as Stan's reference manual defines them.
#include "stan_math_like/transforms/structures.hpp"
#include "stan_math_like/fun/containers.hpp"
#include "stan_math_like/fun/trigonometry.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace stan_math_like::detail::lang {
namespace {

double helmert_scale(int n) { return 1 / std::sqrt(n * (n + 1.0)); }

/// Spreads `size - 1` values over an orthonormal basis of the vectors that sum to zero.
void spread_to_zero_sum(int size, const auto& free, const auto& out) {
  var later;
  for (int n = size - 1; n > 0; --n) {
    const var share = free[n - 1] * helmert_scale(n);
    out.set(n, later - share * n);
    later += share;
  }
  out.set(0, later);
}

/// The coordinates in that basis, which ignore the mean of `value`.
void zero_sum_coordinates(int size, const auto& value, entry_writer out) {
  var earlier;
  for (int n = 1; n < size; ++n) {
    earlier += value(n - 1);
    out.set(n - 1, (earlier - value(n) * static_cast<double>(n)) * helmert_scale(n));
  }
}

/// The softmax of a vector that sums to zero.
var constrain_simplex(int size, entry_reader free, entry_writer out) {
  spread_to_zero_sum(size, free, out);
  const shifted_exponentials exponentials(over_list{}, list_of(size, out));
  const short_list shares = exponentials.softmax();
  for (int i = 0; i < size; ++i) out.set(i, shares[i]);
  return exponentials.log_sum_exp() * -static_cast<double>(size) + 0.5 * std::log(size);
}

void unconstrain_simplex(int size, entry_reader value, entry_writer out) {
  zero_sum_coordinates(
      size, [&](int i) { return log(value[i]); }, out);
}

/// Stan's basis for a matrix is the vectors' basis along each side, with the first element moved to the end.
int turned_place(int size, int i) { return (i == 0 ? size : i) - 1; }

struct turned_line {
  void set(int i, var x) const { line.set(turned_place(size, i), x); }

  entry_writer line;
  int size;
};

void constrain_zero_sum_matrix(int rows, int cols, entry_reader free, entry_writer out) {
  writer half({base::matrix, {rows, cols - 1}});
  const entry_writer columns{half, 0, rows};
  for (int c = 0; c < cols - 1; ++c) spread_to_zero_sum(rows, free.col(c), turned_line{columns.col(c), rows});
  for (int r = 0; r < rows; ++r) spread_to_zero_sum(cols, columns.row(r), turned_line{out.row(r), cols});
}

void unconstrain_zero_sum_matrix(int rows, int cols, entry_reader value, entry_writer out) {
  writer half({base::matrix, {rows - 1, cols}});
  const entry_writer columns{half, 0, rows - 1};
  for (int c = 0; c < cols; ++c) {
    zero_sum_coordinates(
        rows, [&](int r) { return value(turned_place(rows, r), c); }, columns.col(c));
  }
  for (int r = 0; r < rows - 1; ++r) {
    zero_sum_coordinates(
        cols, [&](int c) { return columns(r, turned_place(cols, c)); }, out.row(r));
  }
}

var constrain_ordered(int size, bool positive, entry_reader free, entry_writer out) {
  scalar_node log_slope;
  var last;
  for (int i = 0; i < size; ++i) {
    if (i > 0 || positive) log_slope.add(free[i]);
    last = i > 0 || positive ? last + exp(free[i]) : free[i];
    out.set(i, last);
  }
  return log_slope.result();
}

var constrain_unit_vector(int size, entry_reader free, entry_writer out) {
  const auto [direction, term] = direction_of(over_list{}, list_of(size, free));
  for (int i = 0; i < size; ++i) out.set(i, direction[i]);
  return term;
}

/// Where the partial correlation of row r and column c < r lies among the free values.
std::size_t correlation_position(constraint rule, std::size_t size, std::size_t r, std::size_t c) {
  return rule == constraint::corr_matrix ? c * size - c * (c + 1) / 2 + r - c - 1 : r * (r - 1) / 2 + c;
}

/// A Cholesky factor with rows of unit length, each entry of which takes its share of the length still left.
var constrain_correlation_factor(constraint rule, int size, entry_reader free, entry_writer out) {
  scalar_node log_slope;
  for (int r = 0; r < size; ++r) {
    var left = constant(1);
    for (int c = 0; c < r; ++c) {
      const var x = free[correlation_position(rule, size, r, c)];
      const var rest = 1.0 / cosh(x);  // The square root of 1 - tanh(x)^2.
      out.set(r, c, left * tanh(x));
      left *= rest;
      log_slope.add(log(rest), rule == constraint::corr_matrix ? size - c : r - c + 1);
    }
    out.set(r, r, left);
    for (int c = r + 1; c < size; ++c) out.set(r, c, var());
  }
  return log_slope.result();
}

/// The length still left comes from the later entries. One minus the earlier ones would lose it near a correlation
/// of 1.
void unconstrain_correlation_factor(constraint rule, int size, entry_reader factor, entry_writer out) {
  for (int r = 1; r < size; ++r) {
    var later = square(factor(r, r));
    for (int c = r - 1; c >= 0; --c) {
      out.set(correlation_position(rule, size, r, c), asinh(factor(r, c) / sqrt(later)));
      later += square(factor(r, c));
    }
  }
}

/// A lower trapezoid, row by row, with the logarithm of its diagonal.
var constrain_factor(constraint rule, int rows, int cols, entry_reader free, entry_writer out) {
  scalar_node log_slope;
  const bool squared = rule == constraint::cov_matrix;
  if (squared) log_slope.value = rows * std::numbers::ln2;
  for (int r = 0, next = 0; r < rows; ++r) {
    for (int c = 0; c < cols; ++c) {
      const var x = c <= r ? free[next++] : var();
      if (c == r) log_slope.add(x, squared ? rows - r + 1 : 1);
      out.set(r, c, c == r ? exp(x) : x);
    }
  }
  return log_slope.result();
}

void unconstrain_factor(int rows, int cols, entry_reader factor, entry_writer out) {
  for (int r = 0, next = 0; r < rows; ++r) {
    for (int c = 0; c < cols && c <= r; ++c) out.set(next++, c == r ? log(factor(r, c)) : factor(r, c));
  }
}

/// Replaces a lower triangle L by L L'. Each entry needs only columns up to its own, and rows up to its own.
void square_factor(int size, entry_writer matrix) {
  for (int c = size - 1; c >= 0; --c) {
    for (int r = size - 1; r >= c; --r) {
      scalar_node product;
      for (int k = 0; k <= c; ++k) product.add_product(matrix(r, k), matrix(c, k));
      matrix.set(r, c, product.result());
      matrix.set(c, r, product.result());
    }
  }
}

}  // namespace

shape free_structure(constraint rule, const shape& type) {
  const int rows = type.rows();
  const int cols = type.cols();
  const auto require = [&](bool holds, const char* need) {
    if (!holds) fail(describe(type), "a variable of this constrained type must have ", need);
  };
  const auto triangle = [](std::size_t n) { return n * (n + 1) / 2; };
  switch (rule) {
    case constraint::unit_vector: require(rows > 0, "at least one element"); return type;
    case constraint::simplex:
    case constraint::sum_to_zero:
      require(type.size() > 0, "at least one element");
      return type.kind == base::matrix ? shape(base::matrix, {rows - 1, cols - 1}) : line_of(base::vector, rows - 1);
    case constraint::row_stochastic: require(cols > 0, "at least one column"); return {base::matrix, {rows, cols - 1}};
    case constraint::column_stochastic: require(rows > 0, "at least one row"); return {base::matrix, {rows - 1, cols}};
    case constraint::cholesky_factor_corr:
    case constraint::corr_matrix: return line_of(base::vector, triangle(rows) - rows);
    case constraint::cholesky_factor_cov:
    case constraint::cov_matrix:
      require(rows >= cols, "no more columns than rows");
      return line_of(base::vector, triangle(cols) + static_cast<std::size_t>(rows - cols) * cols);
    default: return type;
  }
}

var constrain_structure(constraint rule, const shape& type, entry_reader free, entry_writer out) {
  const int rows = type.rows();
  const int cols = type.cols();
  var log_slope;
  switch (rule) {
    case constraint::ordered: return constrain_ordered(rows, false, free, out);
    case constraint::positive_ordered: return constrain_ordered(rows, true, free, out);
    case constraint::unit_vector: return constrain_unit_vector(rows, free, out);
    case constraint::simplex: return constrain_simplex(rows, free, out);
    case constraint::row_stochastic:
      for (int r = 0; r < rows; ++r) log_slope += constrain_simplex(cols, free.row(r), out.row(r));
      break;
    case constraint::column_stochastic:
      for (int c = 0; c < cols; ++c) log_slope += constrain_simplex(rows, free.col(c), out.col(c));
      break;
    case constraint::sum_to_zero:
      type.kind == base::matrix ? constrain_zero_sum_matrix(rows, cols, free, out)
                                : spread_to_zero_sum(rows, free, out);
      break;
    case constraint::cholesky_factor_corr:
    case constraint::corr_matrix: log_slope = constrain_correlation_factor(rule, rows, free, out); break;
    default: log_slope = constrain_factor(rule, rows, cols, free, out);
  }
  if (rule == constraint::corr_matrix || rule == constraint::cov_matrix) square_factor(rows, out);
  return log_slope;
}

void unconstrain_structure(constraint rule, const shape& type, entry_reader value, entry_writer out) {
  const int rows = type.rows();
  const int cols = type.cols();
  switch (rule) {
    case constraint::ordered:
    case constraint::positive_ordered:
      for (int i = 1; i < rows; ++i) out.set(i, log(value[i] - value[i - 1]));
      if (rows > 0) out.set(0, rule == constraint::ordered ? value[0] : log(value[0]));
      return;
    case constraint::unit_vector:
      for (int i = 0; i < rows; ++i) out.set(i, value[i]);
      return;
    case constraint::simplex: return unconstrain_simplex(rows, value, out);
    case constraint::row_stochastic:
      for (int r = 0; r < rows; ++r) unconstrain_simplex(cols, value.row(r), out.row(r));
      return;
    case constraint::column_stochastic:
      for (int c = 0; c < cols; ++c) unconstrain_simplex(rows, value.col(c), out.col(c));
      return;
    case constraint::sum_to_zero:
      if (type.kind == base::matrix) return unconstrain_zero_sum_matrix(rows, cols, value, out);
      return zero_sum_coordinates(
          rows, [&](int i) { return value[i]; }, out);
    case constraint::cholesky_factor_corr: return unconstrain_correlation_factor(rule, rows, value, out);
    case constraint::cholesky_factor_cov: return unconstrain_factor(rows, cols, value, out);
    default: break;
  }
  const tensor factor = plain_cholesky(value);
  const reader entries(factor);
  if (rule == constraint::corr_matrix) return unconstrain_correlation_factor(rule, rows, {entries, 0, rows}, out);
  unconstrain_factor(rows, cols, {entries, 0, rows}, out);
}

tensor plain_cholesky(entry_reader matrix) {
  const int size = matrix.rows;
  writer result({base::matrix, {size, size}});
  const entry_writer factor{result, 0, size};
  for (int c = 0; c < size; ++c) {
    for (int r = 0; r < c; ++r) factor.set(r, c, var());
    for (int r = c; r < size; ++r) {
      scalar_node explained;
      for (int k = 0; k < c; ++k) explained.add_product(factor(r, k), factor(c, k));
      const var rest = matrix(r, c) - explained.result();
      factor.set(r, c, r == c ? sqrt(rest) : rest / factor(c, c));
    }
  }
  return result.finish();
}

}  // namespace stan_math_like::detail::lang
