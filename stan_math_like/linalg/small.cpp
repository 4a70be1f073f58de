#include "stan_math_like/linalg/small.hpp"

#include <cmath>

#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/rev/elementwise.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_small_products = 1024, most_checked_elements = 1024;

/// A recording of rows can hold no call on the tape, so there all that might fit is spelt out.
std::size_t limit_here(std::size_t usual) { return recording::current().keeps_rows ? std::size_t{1} << 26 : usual; }

class small_matrix {
 public:
  explicit small_matrix(const array& x) : rows(x.rows()), cols(x.cols()), entries_(x.size()) {
    for (std::size_t i = 0; i < entries_.size(); ++i) entries_[i] = element(x, i);
  }

  small_matrix(std::size_t rows, std::size_t cols) : rows(rows), cols(cols), entries_(rows * cols) {}

  void update(const auto& change) {
    for (std::size_t i = 0; i < entries_.size(); ++i) change(entries_[i], i % rows, i / rows);
  }
  var& operator()(std::size_t i, std::size_t j) { return entries_[i + j * rows]; }
  array stored() const {
    return collect(rows, cols, [&](std::size_t i) { return entries_[i]; });
  }

  std::size_t rows, cols;

 private:
  pooled_vector<var> entries_;
};

/// Structural zeros, as in triangles and transition matrices, cost nothing.
var times(var a, var b) {
  const auto is_zero = [](var x) { return x.id() == 0 && x.val() == 0; };
  return is_zero(a) || is_zero(b) ? var() : a * b;
}

small_matrix product_of(small_matrix& left, small_matrix& right) {
  small_matrix result(left.rows, right.cols);
  for (std::size_t j = 0; j < result.cols; ++j) {
    for (std::size_t i = 0; i < result.rows; ++i) {
      for (std::size_t k = 0; k < left.cols; ++k) result(i, j) += times(left(i, k), right(k, j));
    }
  }
  return result;
}

/// Leaves `a` upper triangular, and returns the sign of the exchanges.
var eliminate(small_matrix& a, small_matrix& b) {
  var sign = constant(1);
  for (std::size_t j = 0; j < a.rows; ++j) {
    for (std::size_t i = j + 1; i < a.rows; ++i) {
      const var is_greater = apply_to_scalars<less_row>(fabs(a(j, j)), fabs(a(i, j)));
      const auto exchange = [&](var& upper, var& lower) {
        const var pivot = apply_to_scalars<select_row>(is_greater, lower, upper);
        lower = apply_to_scalars<select_row>(is_greater, std::exchange(upper, pivot), lower);
      };
      for (std::size_t c = j; c < a.cols; ++c) exchange(a(j, c), a(i, c));
      for (std::size_t c = 0; c < b.cols; ++c) exchange(b(j, c), b(i, c));
      sign *= 1.0 - 2.0 * is_greater;
    }
    for (std::size_t i = j + 1; i < a.rows; ++i) {
      const var factor = a(i, j) / a(j, j);
      for (std::size_t c = j + 1; c < a.cols; ++c) a(i, c) -= times(factor, a(j, c));
      for (std::size_t c = 0; c < b.cols; ++c) b(i, c) -= times(factor, b(j, c));
    }
  }
  return sign;
}

/// `entry(i, k)` is of a triangular matrix.
array substitute(const auto& entry, bool is_upper, small_matrix&& x) {
  const auto at = [&](std::size_t step) { return is_upper ? x.rows - 1 - step : step; };
  for (std::size_t i = 0; i < x.rows; ++i) {
    const var inverse = 1.0 / entry(at(i), at(i));
    for (std::size_t c = 0; c < x.cols; ++c) {
      for (std::size_t k = 0; k < i; ++k) x(at(i), c) -= times(entry(at(i), at(k)), x(at(k), c));
      x(at(i), c) = times(x(at(i), c), inverse);
    }
  }
  return x.stored();
}

/// False if `x` is not traced.
bool checks_each(const array& x, const auto& holds) {
  if (!is_traced(x)) return false;
  if (x.size() > limit_here(most_checked_elements)) refuse_traced_value();
  small_matrix entries(x);
  for (std::size_t j = 0; j < entries.cols; ++j) {
    for (std::size_t i = 0; i < entries.rows; ++i) require_of_point(holds(entries, i, j));
  }
  return true;
}

}  // namespace

bool is_small_and_traced(std::size_t products, const array& a, const array& b) {
  return (is_traced(a) || (b && is_traced(b))) && products <= limit_here(most_small_products);
}

array small_product(const array& a, const array& b) {
  small_matrix left(a), right(b);
  return product_of(left, right).stored();
}

array small_lower(const array& a, bool mirrored) {
  small_matrix x(a);
  for (std::size_t j = 1; j < x.cols; ++j) {
    for (std::size_t i = 0; i < std::min(j, x.rows); ++i) x(i, j) = mirrored ? x(j, i) : var();
  }
  return x.stored();
}

array small_cholesky(const array& a) {
  small_matrix x(a);
  for (std::size_t j = 0; j < x.cols; ++j) {
    for (std::size_t i = 0; i < j; ++i) x(i, j) = var();
    for (std::size_t i = j; i < x.rows; ++i) {
      for (std::size_t k = 0; k < j; ++k) x(i, j) -= times(x(i, k), x(j, k));
    }
    require_of_point(allows(rules::positive_finite, x(j, j)));
    x(j, j) = sqrt(x(j, j));
    const var inverse = 1.0 / x(j, j);
    for (std::size_t i = j + 1; i < x.rows; ++i) x(i, j) = times(x(i, j), inverse);
  }
  return x.stored();
}

array small_lower_solve(const array& lower, bool transpose, const array& b) {
  small_matrix factor(lower);
  return substitute([&](std::size_t i, std::size_t k) { return transpose ? factor(k, i) : factor(i, k); }, transpose,
                    small_matrix(b));
}

array small_general_solve(const array& a, const array& b) {
  small_matrix upper(a), x(b);
  eliminate(upper, x);
  return substitute([&](std::size_t i, std::size_t k) { return upper(i, k); }, true, std::move(x));
}

var small_determinant(const array& a) {
  small_matrix upper(a), nothing(array::uninitialized(a.rows(), 0));
  var product = eliminate(upper, nothing);
  for (std::size_t i = 0; i < upper.rows; ++i) product *= upper(i, i);
  require_of_point(fabs(product) > 0);  // The tape's rule has the slope at a singular matrix.
  return product;
}

// The number of squarings cannot follow the norm, so there are two, each with room to spare. The last ten square the
// matrix itself, which keeps the digits of entries that decay; the earlier ones square its excess over the identity,
// which keeps those of slow rates.
array small_exponential(const array& a) {
  constexpr int degree = 8, plain_squarings = 10, usual_squarings = 14, most_squarings = 34;
  constexpr double reach = 0.04;  // The norm up to which that Taylor series is exact to double precision.
  small_matrix x(a);
  var norm;
  x.update([&](var entry, std::size_t /*i*/, std::size_t /*j*/) { norm += fabs(entry); });
  const recording& into = recording::current();
  // A solver's function has one call or a few. Elsewhere, a choice for each would make each point a path of its own.
  const bool is_large =
      into.shuns_plans && !into.is_lane() ? norm > std::ldexp(reach, usual_squarings) : into.options.is_careful;
  const int squarings = is_large ? most_squarings : usual_squarings;
  require_of_point(norm <= std::ldexp(reach, squarings));
  x.update([&](var& entry, std::size_t /*i*/, std::size_t /*j*/) {
    entry = times(entry, constant(std::ldexp(1, -squarings)));
  });

  // The excess is x (I + x / 2 (I + x / 3 (...))).
  small_matrix result = x;
  for (int k = degree; k > 1; --k) {
    result.update([&](var& entry, std::size_t i, std::size_t j) {
      entry = times(entry, constant(1.0 / k));
      if (i == j) entry += 1;
    });
    result = product_of(x, result);
  }
  for (int left = squarings; left > 0; --left) {
    const bool is_excess = left > plain_squarings;
    for (std::size_t i = 0; left == plain_squarings && i < x.rows; ++i) result(i, i) += 1;
    small_matrix square = product_of(result, result);
    if (is_excess)
      square.update([&](var& entry, std::size_t i, std::size_t j) { entry += times(result(i, j), constant(2)); });
    result = std::move(square);
  }
  return result.stored();
}

void require_of_point(bool holds) {
  if (!holds) throw cannot_record{"a check fails", true};
}

void check_symmetric(argument_name name, const array& x) {
  const auto holds = [](small_matrix& m, std::size_t i, std::size_t j) {
    return i >= j || fabs(m(i, j) - m(j, i)) <= symmetry_tolerance;
  };
  if (!checks_each(x, holds)) check_symmetric(name, taped_matrix(x));
}

void check_lower_triangular(argument_name name, const array& x) {
  if (!checks_each(x, [](small_matrix& m, std::size_t i, std::size_t j) { return i >= j || m(i, j) == 0; }))
    check_lower_triangular(name, taped_matrix(x));
}

void check_elements(argument_name name, const array& x, const rule& allowed, bool by_columns) {
  if (checks_each(x, [&](small_matrix& m, std::size_t i, std::size_t j) { return allows(allowed, m(i, j)); })) return;
  const taped_matrix elements(x);
  check_elements(name, by_columns && elements.cols > 1 ? elements.transposed() : matrix_ref(elements), allowed);
}

void check_scalar(argument_name name, var x, const rule& allowed) {
  if (!allows(allowed, x)) check_scalar(name, x.val(), allowed);
}

}  // namespace stan_math_like::detail
