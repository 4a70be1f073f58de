// Builds the linear predictor, and passes it to the plain family under the name of the `_glm` function.
#include "stan_math_like/prob/glm.hpp"

#include <initializer_list>
#include <stdexcept>
#include <string>

#include "stan_math_like/linalg/product.hpp"
#include "stan_math_like/prob/binomial.hpp"
#include "stan_math_like/prob/counts.hpp"
#include "stan_math_like/prob/unbounded.hpp"

namespace stan_math_like::detail {
namespace {

struct bernoulli_logit_glm_family : bernoulli_logit_family {
  static constexpr std::string_view name = "bernoulli_logit_glm";
  static constexpr std::tuple arguments{fraction("y"), number("the linear predictor")};
};

struct poisson_log_glm_family : poisson_log_family {
  static constexpr std::string_view name = "poisson_log_glm";
  static constexpr std::tuple arguments{nonnegative("y"), finite("the linear predictor")};
};

struct binomial_logit_glm_family : binomial_logit_family {
  static constexpr std::string_view name = "binomial_logit_glm";
  static constexpr std::tuple arguments{nonnegative("n"), nonnegative("N"), finite("the linear predictor")};
};

struct normal_id_glm_family : normal_family {
  static constexpr std::string_view name = "normal_id_glm";
  static constexpr std::tuple arguments{finite("y"), finite("the linear predictor"), positive("sigma")};
};

/// Stan's `propto` drops other constants here than in the plain family: lgamma(y + 1) always, and phi log(phi) where
/// `phi` is data. The latter is too large to add and take away again, so that case has a text of its own.
template <bool WithShapeTerms>
struct neg_binomial_glm_family : neg_binomial_2_log_family {
  static constexpr std::string_view name = "neg_binomial_2_log_glm";
  static constexpr std::tuple arguments{nonnegative("y"), finite("the linear predictor"), positive("phi")};
  static terms log_density(sym n, sym eta, sym phi) {
    const sym fall = elementwise<decay>(n, eta, phi);
    if constexpr (WithShapeTerms) {
      return {-fall, n * eta, rising_excess(phi, n), -log_gamma(n + 1.0)};
    } else {
      return {n * eta - fall - (n + phi) * log(phi)};
    }
  }
};

void check_glm_size(std::string_view function, std::string_view what, std::size_t size, std::string_view other,
                    std::size_t expected) {
  if (size == expected) return;
  throw std::invalid_argument(std::string(function) + ": " + std::string(what) + " (" + std::to_string(size) +
                              ") must match " + std::string(other) + " (" + std::to_string(expected) + ")");
}

array weighted_sums(std::string_view function, const array& x, const array& beta) {
  check_glm_size(function, "the rows of beta", beta.rows(), "the columns of x", x.cols());
  return x.size() == 0 ? broadcast(array::literal(0), x.rows(), beta.cols()) : matrix_product(x, beta);
}

/// x * beta, as a scalar where one row stands for all.
array slope_part(std::string_view function, const array& x, const array& beta) {
  const array sums = weighted_sums(function, x, beta.cols() == 1 ? beta : reshape(beta, beta.size(), 1));
  return x.rows() == 1 ? as_scalar(sums, 0) : sums;
}

array linear_predictor(std::string_view function, const array& x, const array& alpha, const array& beta) {
  if (!alpha.is_scalar() && x.rows() != 1)
    check_glm_size(function, "the size of alpha", alpha.size(), "the rows of x", x.rows());
  return map<add_row>(alpha, slope_part(function, x, beta));
}

/// `kept` for the plain family, in which the three arguments from `first` on have become one.
kept_terms merge_linear_bits(kept_terms kept, int first) {
  if (kept == all_terms) return all_terms;
  const int before = kept & ((1 << first) - 1);
  const int linear = ((kept >> first) & 7) != 0 ? 1 : 0;
  return static_cast<kept_terms>(before | linear << first | (kept >> (first + 3)) << (first + 1));
}

template <typename Family>
array regression_terms(std::vector<array> operands, const array& x, const array& alpha, const array& beta,
                       std::initializer_list<array> after, kept_terms kept) {
  const auto position = static_cast<int>(operands.size());
  operands.push_back(linear_predictor(density_row<Family>::name, x, alpha, beta));
  operands.insert(operands.end(), after);
  return map(primitive_of<density_row<Family>>, operands, merge_linear_bits(kept, position));
}

}  // namespace

array bernoulli_logit_glm_terms(const array& y, const array& x, const array& alpha, const array& beta,
                                kept_terms kept) {
  return regression_terms<bernoulli_logit_glm_family>({y}, x, alpha, beta, {}, kept);
}

array poisson_log_glm_terms(const array& y, const array& x, const array& alpha, const array& beta, kept_terms kept) {
  return regression_terms<poisson_log_glm_family>({y}, x, alpha, beta, {}, kept);
}

array binomial_logit_glm_terms(const array& y, const array& trials, const array& x, const array& alpha,
                               const array& beta, kept_terms kept) {
  return regression_terms<binomial_logit_glm_family>({y, trials}, x, alpha, beta, {}, kept);
}

array neg_binomial_2_log_glm_terms(const array& y, const array& x, const array& alpha, const array& beta,
                                   const array& phi, kept_terms kept) {
  constexpr kept_terms phi_bit = 1 << 4;
  return (kept & phi_bit) != 0 ? regression_terms<neg_binomial_glm_family<true>>({y}, x, alpha, beta, {phi}, kept)
                               : regression_terms<neg_binomial_glm_family<false>>({y}, x, alpha, beta, {phi}, kept);
}

array normal_id_glm_terms(const array& y, const array& x, const array& alpha, const array& beta, const array& sigma,
                          kept_terms kept) {
  return regression_terms<normal_id_glm_family>({y}, x, alpha, beta, {sigma}, kept);
}

array categorical_logit_glm_terms(const array& y, const array& x, const array& alpha, const array& beta,
                                  kept_terms kept) {
  constexpr std::string_view function = "categorical_logit_glm_lpmf";
  check_glm_size(function, "the size of alpha", alpha.size(), "the columns of beta", beta.cols());
  const array intercepts = view(alpha, x.rows(), beta.cols(), {0, 0, 1});
  return categorical_logit_terms(y, map<add_row>(weighted_sums(function, x, beta), intercepts), kept, function);
}

array ordered_logistic_glm_terms(const array& y, const array& x, const array& beta, const array& cuts,
                                 kept_terms kept) {
  constexpr std::string_view function = "ordered_logistic_glm_lpmf";
  return ordered_logistic_terms(y, slope_part(function, x, beta), reshape(cuts, 1, cuts.size()), kept, function);
}

std::vector<int> draw_bernoulli_logit_glm(rng& source, const array& x, const array& alpha, const array& beta) {
  using family = bernoulli_logit_glm_family;
  const array eta = linear_predictor("bernoulli_logit_glm_rng", x, alpha, beta);
  const std::vector<double> drawn = sample::each(family::name, draw<family>, source, {&eta, 1});
  return {drawn.begin(), drawn.end()};
}

}  // namespace stan_math_like::detail
