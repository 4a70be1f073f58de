// Says why a vector or matrix is not of its structured type. Each test is written so that NaN fails it.
#include <cmath>

#include "stan_math_like/model/rounding.hpp"
#include "stan_math_like/rev/elementwise.hpp"
#include "stan_math_like/transforms/structures.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// Only given values have an allowance that grows with their magnitude, and they are never traced.
bool is_near(var x, var wanted, var magnitude = constant(1)) {
  return fabs(x - wanted) <= rounding_tolerance(is_traced(magnitude.id()) ? 0 : magnitude.val());
}

/// Each check below returns what is wrong, or nothing.
using fault = std::string;

fault entry_fault(int r, int c, var x, const char* must_be) {
  return concat("element [", r + 1, ", ", c + 1, "] is ", x.val(), ", but must be ", must_be);
}

fault sum_fault(int size, entry_reader x, double wanted) {
  var sum, magnitude;
  for (int i = 0; i < size; ++i) {
    sum += x[i];
    magnitude += fabs(x[i]);
  }
  return is_near(sum, constant(wanted), magnitude) ? "" : concat("its sum is ", sum.val(), ", but must be ", wanted);
}

fault simplex_fault(int size, entry_reader x) {
  for (int i = 0; i < size; ++i) {
    if (!(x[i] >= 0)) return concat("element ", i + 1, " is ", x[i].val(), ", but must be nonnegative");
  }
  return sum_fault(size, x, 1);
}

fault zero_sum_fault(int size, entry_reader x) { return sum_fault(size, x, 0); }

fault length_fault(int size, entry_reader x) {
  var squares;
  for (int i = 0; i < size; ++i) squares += square(x[i]);
  return is_near(squares, constant(1)) ? "" : concat("the sum of its squares is ", squares.val(), ", but must be 1");
}

fault order_fault(int size, entry_reader x, bool positive) {
  if (positive && size > 0 && !(x[0] >= 0)) return concat("element 1 is ", x[0].val(), ", but must be positive");
  for (int i = 1; i < size; ++i) {
    if (x[i] > x[i - 1]) continue;
    return concat("element ", i + 1, " is ", x[i].val(), ", but must be greater than ", x[i - 1].val());
  }
  return "";
}

fault line_fault(bool by_rows, const shape& type, entry_reader x, fault (*check)(int, entry_reader)) {
  for (int i = 0; i < (by_rows ? type.rows() : type.cols()); ++i) {
    const fault found = by_rows ? check(type.cols(), x.row(i)) : check(type.rows(), x.col(i));
    if (!found.empty()) return concat(by_rows ? "in row " : "in column ", i + 1, ", ", found);
  }
  return "";
}

fault factor_fault(const shape& type, entry_reader x) {
  if (type.cols() > type.rows()) return "it has more columns than rows";
  for (int c = 0; c < type.cols(); ++c) {
    for (int r = 0; r < c; ++r) {
      if (x(r, c) != 0) return entry_fault(r, c, x(r, c), "0");
    }
    if (!(x(c, c) > 0)) return entry_fault(c, c, x(c, c), "positive");
  }
  return "";
}

fault covariance_fault(int size, entry_reader x, bool unit_diagonal) {
  for (int c = 0; c < size; ++c) {
    if (unit_diagonal && !is_near(x(c, c), constant(1))) return entry_fault(c, c, x(c, c), "1");
    for (int r = 0; r < c; ++r) {
      if (is_near(x(r, c), x(c, r), fabs(x(r, c)))) continue;
      return entry_fault(r, c, x(r, c), "equal to its mirror image");
    }
  }
  const tensor values = generate({base::matrix, {size, size}},
                                 [&](std::size_t i) { return is_traced(x[i].id()) ? x[i] : constant(x[i].val()); });
  return is_positive_definite(size, values) ? "" : "it must be positive definite";
}

fault either(fault first, const auto& second) { return first.empty() ? second() : first; }

}  // namespace

bool is_positive_definite(int size, const tensor& matrix) {
  const reader entries(matrix);
  const tensor factor = plain_cholesky({entries, 0, size});
  for (std::size_t i = 0; i < factor.length(); i += size + 1) {
    if (!(factor[i] > 0)) return false;
  }
  return true;
}

std::string structure_fault(constraint rule, const shape& type, entry_reader value) {
  const int rows = type.rows();
  const auto as = [](const char* kind, const fault& found) {
    return found.empty() ? found : concat("a valid ", kind, ": ", found);
  };
  const auto lines = [&](bool by_rows, auto check) { return line_fault(by_rows, type, value, check); };
  switch (rule) {
    case constraint::ordered: return as("ordered vector", order_fault(rows, value, false));
    case constraint::positive_ordered: return as("positive_ordered vector", order_fault(rows, value, true));
    case constraint::simplex: return as("simplex", simplex_fault(rows, value));
    case constraint::unit_vector: return as("unit vector", length_fault(rows, value));
    case constraint::sum_to_zero:
      if (type.kind != base::matrix) return as("sum_to_zero_vector", zero_sum_fault(rows, value));
      return as("sum_to_zero_matrix",
                either(lines(true, zero_sum_fault), [&] { return lines(false, zero_sum_fault); }));
    case constraint::row_stochastic: return as("row_stochastic_matrix", lines(true, simplex_fault));
    case constraint::column_stochastic: return as("column_stochastic_matrix", lines(false, simplex_fault));
    case constraint::cholesky_factor_corr:
      return as("cholesky_factor_corr", either(factor_fault(type, value), [&] { return lines(true, length_fault); }));
    case constraint::cholesky_factor_cov: return as("cholesky_factor_cov", factor_fault(type, value));
    case constraint::corr_matrix: return as("correlation matrix", covariance_fault(rows, value, true));
    case constraint::cov_matrix: return as("covariance matrix", covariance_fault(rows, value, false));
    default: return "";
  }
}

}  // namespace stan_math_like::detail::lang
