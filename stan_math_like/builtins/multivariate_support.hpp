// What the multivariate distributions share: the choice of terms, checks of arguments, factors and plain draws.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <numbers>

#include "stan_math_like/builtins/algebra_types.hpp"
#include "stan_math_like/fun/gamma.hpp"
#include "stan_math_like/linalg/algebra.hpp"
#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::detail::lang::multivariate {

inline constexpr double log_pi = 1.14472988584940017414;
inline constexpr double half_log_two_pi = (std::numbers::ln2 + log_pi) / 2;

/// Whether `propto` keeps a term that depends on the arguments at these positions; with none, a constant.
constexpr bool keeps(kept_terms kept, std::initializer_list<int> positions) {
  bool any = kept == all_terms;
  for (const int position : positions) any = any || (kept >> position & 1) != 0;
  return any;
}

/// Throws std::invalid_argument.
void check_sizes_match(std::string_view function, std::string_view first, std::size_t first_size,
                       std::string_view second, std::size_t second_size);

/// Two vectorised arguments: each is one vector, or an array of as many as the other.
class vector_pairs {
 public:
  vector_pairs(std::string_view function, const tensor& y, std::string_view other_name, const tensor& other);

  std::size_t size() const { return size_; }
  std::size_t count() const { return count_; }
  var y(std::size_t i, std::size_t n) const { return y_[i + n * y_step_]; }
  var other(std::size_t i, std::size_t n) const { return other_[i + n * other_step_]; }

 private:
  const tensor& y_;
  const tensor& other_;
  std::size_t size_;
  std::size_t count_;
  std::size_t y_step_;
  std::size_t other_step_;
};

/// The Cholesky factor of a matrix argument. A loop that passes the same matrix again does not factor it again.
array factor_of(argument_name name, const tensor& matrix);
/// A matrix argument that must be a square Cholesky factor itself.
array checked_factor(argument_name name, const tensor& factor, bool ignores_upper_part = false);

/// What a normal log density has besides its quadratic form, for `count` vectors. `log_scale_sign` is 1 if `factor` is
/// that of the covariance, and -1 if of the precision. Bit 2 of `kept` is the factor's.
var normal_normaliser(kept_terms kept, const array& factor, std::size_t count, double log_scale_sign = 1);

/// The sum of the squares of `count` elements of `x`, from position `first`.
var sum_of_squares(const array& x, std::size_t first, std::size_t count);
inline var sum_of_squares(const array& x) { return sum_of_squares(x, 0, x.size()); }

/// lgamma(a + b) - lgamma(a).
var log_gamma_ratio(var a, double b);

/// The gamma log density, in the spelling for a huge shape. It holds for any shape, but checks nothing.
var sharp_log_gamma_density(var y, var shape, var rate);
/// Whether `propto` keeps these constants after all: see `largest_dropped`.
bool stays_in_sharp_density(double dropped);

double draw_standard_normal(rng& source);
/// The logarithm of a standard gamma variate, which does not underflow for a small shape.
double draw_log_gamma(rng& source, double shape);
double draw_chi_square(rng& source, double freedom);
int draw_binomial(rng& source, int trials, double chance);

}  // namespace stan_math_like::detail::lang::multivariate
