#include "stan_math_like/builtins/multivariate_support.hpp"

#include <array>
#include <cmath>
#include <memory>
#include <stdexcept>

#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/linalg/resident.hpp"
#include "stan_math_like/linalg/small.hpp"
#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::lang {

/// Holding `matrix` keeps its node from being reused or written in place, so an equal address means equal values.
struct known_factor {
  array matrix;
  array factor;
};

struct known_factors {
  known_factor of_data;
  known_factor of_variables;
};

namespace multivariate {
namespace {

std::size_t vector_size(const tensor& x) { return x.dim(x.type().rank - 1); }

void check_positive_diagonal(argument_name name, const array& x) {
  for (std::size_t i = 0; i < x.rows(); ++i) {
    const var entry = element(x, i * x.rows() + i);
    if (entry > 0) continue;
    reject_argument(name,
                    concat("has ", entry.val(), " at [", i + 1, ", ", i + 1, "], but its diagonal must be positive"));
  }
}

}  // namespace

void check_sizes_match(std::string_view function, std::string_view first, std::size_t first_size,
                       std::string_view second, std::size_t second_size) {
  if (first_size == second_size) return;
  throw std::invalid_argument(
      concat(function, ": ", first, " (", first_size, ") and ", second, " (", second_size, ") must match in size"));
}

vector_pairs::vector_pairs(std::string_view function, const tensor& y, std::string_view other_name, const tensor& other)
    : y_(y),
      other_(other),
      size_(vector_size(y)),
      count_(y.type().is_array()       ? y.dim(0)
             : other.type().is_array() ? other.dim(0)
                                       : 1),
      y_step_(y.type().is_array() ? size_ : 0),
      other_step_(other.type().is_array() ? size_ : 0) {
  if (other.type().is_array())
    check_sizes_match(function, "the array of random variables", count_, other_name, other.dim(0));
  if (count_ > 0) check_sizes_match(function, "Random variable", size_, other_name, vector_size(other));
}

array factor_of(argument_name name, const tensor& matrix) {
  const array& elements = matrix.elements();
  known_factors& last = this_thread.factors.get();
  known_factor& known = elements.is_differentiable() ? last.of_variables : last.of_data;
  if (known.matrix.get() == elements.get() && matrix.rows() == matrix.cols()) return known.factor;

  array factor = cholesky(name.function, name.argument, matrix.as_matrix());
  if (is_traced(elements) || !elements.is_stored() || !(elements.is_data() || elements.is_differentiable()))
    return factor;
  known = {elements, factor};
  if (elements.is_differentiable()) {
    // The factor's variables go with the tape, which destroys this callback at the same time.
    const auto forget = [](thread_state* thread) { thread->factors.get().of_variables = {}; };
    reverse_pass_callback([guard = std::unique_ptr<thread_state, decltype(forget)>(&this_thread)] {});
  }
  return factor;
}

array checked_factor(argument_name name, const tensor& factor, bool ignores_upper_part) {
  array matrix = factor.as_matrix();
  check_square(name, matrix);
  if (is_resident_factor(matrix)) return matrix;
  if (!ignores_upper_part) check_lower_triangular(name, matrix);
  check_positive_diagonal(name, matrix);
  if (!ignores_upper_part) return matrix;
  if (is_traced(matrix)) return lower_triangle(matrix);
  const taped_matrix x(matrix);
  for (std::size_t j = 1; j < x.cols; ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      if (x(i, j) != 0) return lower_triangle(matrix);
    }
  }
  return matrix;
}

var normal_normaliser(kept_terms kept, const array& factor, std::size_t count, double log_scale_sign) {
  const var fixed = constant(keeps(kept, {}) ? -half_log_two_pi * static_cast<double>(factor.rows() * count) : 0);
  return keeps(kept, {2}) ? fixed - log_scale_sign * static_cast<double>(count) * log_diagonal_sum(factor) : fixed;
}

var sum_of_squares(const array& x, std::size_t first, std::size_t count) {
  if (is_small_and_traced(count, x)) {
    var sum;
    for (std::size_t i = first; i < first + count; ++i) sum += square(element(x, i));
    return sum;
  }
  const double* entries = values(x);
  const tape_id result = x.is_differentiable() ? new_variables(1) : 0;
  double sum = 0;
  for (std::size_t i = first; i < first + count; ++i) {
    sum += entries[i] * entries[i];
    if (const tape_id id = x->id_at(i); id != 0) add_edge(result, id, 2 * entries[i]);
  }
  return {sum, result};
}

var log_gamma_ratio(var a, double b) {
  // The difference cancels for a large `a`; lbeta does not, but costs several times as much.
  constexpr double most_direct = 100;
  return a < most_direct ? lgamma(a + b) - lgamma(a) : lgamma(b) - lbeta(a, b);
}

var sharp_log_gamma_density(var y, var shape, var rate) {
  return apply_scalar(sharp_gamma_row(), std::array{y, shape, rate});
}

bool stays_in_sharp_density(double dropped) { return std::fabs(dropped) > largest_dropped && std::isfinite(dropped); }

double draw_standard_normal(rng& source) { return draw<normal_family>(source, std::array{0.0, 1.0}); }

double draw_log_gamma(rng& source, double shape) {
  const double raised = std::log(draw<gamma_family>(source, std::array{shape + 1, 1.0}));
  return raised + std::log(source.uniform()) / shape;
}

double draw_chi_square(rng& source, double freedom) { return 2 * std::exp(draw_log_gamma(source, freedom / 2)); }

int draw_binomial(rng& source, int trials, double chance) {
  return static_cast<int>(draw<binomial_family>(source, std::array{static_cast<double>(trials), chance}));
}

}  // namespace multivariate
}  // namespace stan_math_like::detail::lang
