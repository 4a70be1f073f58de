#include "stan_math_like/builtins/builders.hpp"

#include <cmath>

#include "stan_math_like/fun/array_functions.hpp"
#include "stan_math_like/linalg/diagonal.hpp"
#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/indexing.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// Stan rejects the draw for a negative size here, where a declaration would stop the run.
int checked_size(const char* function, int n, int least = 0) {
  if (n < least) fail<std::domain_error>(function, "the size is ", n, ", but must be at least ", least);
  return n;
}

tensor repeated(const char* function, base kind, int n, real value) {
  return filled({kind, {checked_size(function, n)}}, value);
}

tensor repeated_array(const arg& x, std::initializer_list<int> sizes) {
  shape type = x.is_scalar() ? shape(x.is_integer() ? base::integer : base::real, {}) : x.container().type();
  for (std::size_t d = sizes.size(); d-- > 0;) type = type.with_leading(checked_size("rep_array", sizes.begin()[d]));
  if (x.is_scalar()) return filled(type, x.scalar());
  return strided(x.container(), type, x.size(), type.count(0, static_cast<int>(sizes.size())), {0, 1, 0});
}

tensor one_hot(const char* function, base kind, int n, int hot) {
  if (hot < 1 || hot > n) fail<std::domain_error>(function, "k is ", hot, ", but must be between 1 and ", n);
  return generate({kind, {n}}, [&](int i) { return i + 1 == hot ? 1 : 0; });
}

void check_spacing(const char* function, double low, double high) {
  if (std::isfinite(low) && std::isfinite(high) && low <= high) return;
  fail<std::domain_error>(function, "the ends are ", low, " and ", high, ", but must be finite and in order");
}

tensor linspaced(const char* function, base kind, int n, real low, real high) {
  check_spacing(function, low.val(), high.val());
  return generate({kind, {checked_size(function, n)}},
                  [&](int i) { return i == n - 1 ? var(high) : low + (high - low) / (n - 1) * i; });
}

void check_diagonal(const char* function, const tensor& diagonal, int wanted) {
  if (static_cast<int>(diagonal.length()) == wanted) return;
  fail(function, "the vector has size ", diagonal.length(), ", but the matrix needs ", wanted);
}

/// `x` with each row, or each column, multiplied by an element of `diagonal`.
tensor scaled_lines(const char* function, const tensor& x, const tensor& diagonal, bool by_rows) {
  check_diagonal(function, diagonal, by_rows ? x.rows() : x.cols());
  return elt_multiply(x, strided(diagonal, x.type(), x.rows(), x.cols(), {0, by_rows ? 1 : 0, by_rows ? 0 : 1}));
}

}  // namespace

tensor rep_array(arg x, int n) { return repeated_array(x, {n}); }
tensor rep_array(arg x, int n1, int n2) { return repeated_array(x, {n1, n2}); }
tensor rep_array(arg x, int n1, int n2, int n3) { return repeated_array(x, {n1, n2, n3}); }
tensor rep_vector(real x, int n) { return repeated("rep_vector", base::vector, n, x); }
tensor rep_row_vector(real x, int n) { return repeated("rep_row_vector", base::row_vector, n, x); }

tensor rep_matrix(real x, int rows, int cols) {
  return filled({base::matrix, {checked_size("rep_matrix", rows), checked_size("rep_matrix", cols)}}, x);
}

tensor rep_matrix(const tensor& x, int n) {
  checked_size("rep_matrix", n);
  if (x.type().kind == base::vector) return strided(x, {base::matrix, {x.rows(), n}}, x.rows(), n, {0, 1, 0});
  return strided(x, {base::matrix, {n, x.cols()}}, n, x.cols(), {0, 0, 1});
}

tensor zeros_array(int n) { return repeated("zeros_array", base::real, n, 0); }
tensor zeros_int_array(int n) { return repeated("zeros_int_array", base::integer, n, 0); }
tensor zeros_vector(int n) { return repeated("zeros_vector", base::vector, n, 0); }
tensor zeros_row_vector(int n) { return repeated("zeros_row_vector", base::row_vector, n, 0); }
tensor ones_array(int n) { return repeated("ones_array", base::real, n, 1); }
tensor ones_int_array(int n) { return repeated("ones_int_array", base::integer, n, 1); }
tensor ones_vector(int n) { return repeated("ones_vector", base::vector, n, 1); }
tensor ones_row_vector(int n) { return repeated("ones_row_vector", base::row_vector, n, 1); }
tensor uniform_simplex(int n) { return rep_vector(1.0 / checked_size("uniform_simplex", n, 1), n); }

tensor one_hot_array(int n, int hot) { return one_hot("one_hot_array", base::real, n, hot); }
tensor one_hot_int_array(int n, int hot) { return one_hot("one_hot_int_array", base::integer, n, hot); }
tensor one_hot_vector(int n, int hot) { return one_hot("one_hot_vector", base::vector, n, hot); }
tensor one_hot_row_vector(int n, int hot) { return one_hot("one_hot_row_vector", base::row_vector, n, hot); }

tensor linspaced_array(int n, real low, real high) { return linspaced("linspaced_array", base::real, n, low, high); }
tensor linspaced_vector(int n, real low, real high) {
  return linspaced("linspaced_vector", base::vector, n, low, high);
}
tensor linspaced_row_vector(int n, real low, real high) {
  return linspaced("linspaced_row_vector", base::row_vector, n, low, high);
}

tensor linspaced_int_array(int n, int low, int high) {
  check_spacing("linspaced_int_array", low, high);
  const std::int64_t width = std::int64_t{high} - low;
  // Equal whole steps that do not pass `high`; or, with too few integers, each one repeated equally often.
  return generate({base::integer, {checked_size("linspaced_int_array", n)}}, [&](int i) {
    if (n == 1) return high;
    return static_cast<int>(low + (width + 1 >= n ? width / (n - 1) * i : i / ((n + width) / (width + 1))));
  });
}

tensor identity_matrix(int n) { return diag_matrix(repeated("identity_matrix", base::vector, n, 1)); }

tensor diag_matrix(const tensor& diagonal) {
  const int n = static_cast<int>(diagonal.length());
  if (n >= least_lazy_square) {
    return {{base::matrix, {n, n}}, plus_diagonal(array::number(0), diagonal.elements(), n, n)};
  }
  tensor result = tensor::uninitialized({base::matrix, {n, n}});
  std::fill_n(result.writable_values(), result.length(), 0.0);
  for (std::size_t i = 0; i < diagonal.length(); ++i) result.set(i * (n + 1), diagonal[i]);
  return result;
}

tensor add_diag(const tensor& x, arg diagonal) {
  const int n = std::min(x.rows(), x.cols());
  if (!diagonal.is_scalar()) check_diagonal("add_diag", diagonal.container(), n);
  if (x.rows() == x.cols() && !x.elements().is_stored()) {
    return {x.type(), plus_diagonal(x.as_matrix(), diagonal.lowered(), n, n)};
  }
  tensor result = x;
  for (int i = 0; i < n; ++i) {
    const std::size_t position = i * (x.rows() + std::size_t{1});
    result.set(position, x[position] + diagonal[i]);
  }
  return result;
}

tensor diag_pre_multiply(const tensor& diagonal, const tensor& x) {
  return scaled_lines("diag_pre_multiply", x, diagonal, true);
}

tensor diag_post_multiply(const tensor& x, const tensor& diagonal) {
  return scaled_lines("diag_post_multiply", x, diagonal, false);
}

tensor quad_form_diag(const tensor& x, const tensor& diagonal) {
  return scaled_lines("quad_form_diag", scaled_lines("quad_form_diag", x, diagonal, true), diagonal, false);
}

}  // namespace stan_math_like::detail::lang
