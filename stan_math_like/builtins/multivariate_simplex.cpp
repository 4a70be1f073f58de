// The distributions of proportions and of counts over categories.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "stan_math_like/builtins/multivariate.hpp"
#include "stan_math_like/builtins/multivariate_support.hpp"
#include "stan_math_like/builtins/reductions.hpp"
#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/linalg/small.hpp"
#include "stan_math_like/prob/simplex_formulas.hpp"
#include "stan_math_like/support/text.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

using namespace multivariate;

void check_vector(argument_name name, const tensor& x, const rule& allowed) {
  check_elements(name, columns_of(x), allowed, true);
}

void check_simplexes(argument_name name, const tensor& x) {
  check_vector(name, x, rules::nonnegative);
  const array elements = columns_of(x);
  for (std::size_t n = 0; n < elements.cols(); ++n) {
    var sum;
    for (std::size_t i = 0; i < elements.rows(); ++i) sum += element(elements, i + n * elements.rows());
    if (is_nearly_one(sum)) continue;
    reject_argument(name, concat("is not a valid simplex: its sum is ", sum.val(), ", but must be 1"));
  }
}

bool is_inside_simplex(const vector_pairs& pairs, std::size_t n) {
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    if (pairs.y(k, n) == 0.0) return false;
  }
  return true;
}

/// The density of independent gamma variates, given that their sum is 1.
var sharp_dirichlet(const vector_pairs& pairs, std::size_t n) {
  var total;
  var excess = constant(-1);
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    total += pairs.other(k, n);
    excess += pairs.y(k, n);
  }
  var density = -sharp_log_gamma_density(constant(1), total, total);
  for (std::size_t k = 0; k < pairs.size(); ++k)
    density += sharp_log_gamma_density(pairs.y(k, n), pairs.other(k, n), total);
  // The plain formula has this term too. Where the sum misses 1 only by rounding, it is nothing but noise.
  return std::fabs(excess.val()) > 0x1p-50 * static_cast<double>(pairs.size()) ? density + total * excess : density;
}

/// Checks the counts against their parameter, and returns their total.
double checked_total(argument_name parameter, const tensor& counts, std::size_t categories) {
  constexpr std::string_view counts_name = "Number of trials variable";
  check_sizes_match(parameter.function, counts_name, counts.length(), parameter.argument, categories);
  check_vector({parameter.function, counts_name}, counts, rules::nonnegative);
  return std::accumulate(counts.values(), counts.values() + counts.length(), 0.0);
}

/// A category with no counts adds nothing, even where its probability is zero.
var multinomial_terms(kept_terms kept, const tensor& counts, double total, auto log_probability) {
  var density = constant(keeps(kept, {}) ? lgamma(total + 1) : 0);
  for (std::size_t k = 0; k < counts.length(); ++k) {
    const double count = counts.values()[k];
    if (count > 1 && keeps(kept, {})) density -= lgamma(count + 1);
    if (count > 0 && keeps(kept, {1})) density += count * log_probability(k);
  }
  return density;
}

tensor draw_proportions(std::string_view function, rng& source, const tensor& alpha) {
  check_vector({function, "prior sample sizes"}, alpha, rules::positive_finite);
  return softmax(generate(line_of(base::vector, alpha.length()),
                          [&](std::size_t k) { return draw_log_gamma(source, alpha.values()[k]); }));
}

/// Each count is binomial given those after it. The mass that is left is summed afresh, so the first takes the rest.
tensor draw_counts(std::string_view function, rng& source, const tensor& theta, int trials) {
  check_simplexes({function, "Probabilities parameter"}, theta);
  check_scalar({function, "number of trials"}, trials, rules::nonnegative);
  std::vector<double> mass(theta.length());
  std::partial_sum(theta.values(), theta.values() + theta.length(), mass.begin());
  tensor counts = tensor::uninitialized(shape(base::integer, {static_cast<int>(theta.length())}));
  for (std::size_t k = theta.length(); k-- > 0;) {
    const int count = trials > 0 ? draw_binomial(source, trials, theta.values()[k] / mass[k]) : 0;
    counts.writable_values()[k] = count;
    trials -= count;
  }
  return counts;
}

}  // namespace

real dirichlet_lpdf(kept_terms kept, const tensor& theta, const tensor& alpha) {
  constexpr argument_name name{"dirichlet_lpdf", "prior sample sizes"};
  const vector_pairs pairs(name.function, theta, name.argument, alpha);
  check_vector(name, alpha, rules::positive);
  check_simplexes({name.function, "probabilities"}, theta);
  if (!keeps(kept, {0, 1})) return 0.0;

  var density;
  var normaliser;
  var total;
  for (std::size_t n = 0; n < pairs.count(); ++n) {
    const auto share = [&](std::size_t k) { return pairs.y(k, n); };
    const auto weight = [&](std::size_t k) { return pairs.other(k, n); };
    if (n == 0 || alpha.type().is_array()) {
      total = sum_of_terms(pairs.size(), weight);
      if (keeps(kept, {1}) || total > sharp_concentration) normaliser = dirichlet_normaliser(pairs.size(), weight);
    }
    if (total > sharp_concentration && total < HUGE_VAL && is_inside_simplex(pairs, n)) {
      density += sharp_dirichlet(pairs, n);
      if (!keeps(kept, {1}) && !stays_in_sharp_density(normaliser.val())) density -= normaliser.val();
    } else {
      density += dirichlet_kernel(pairs.size(), share, weight);
      if (keeps(kept, {1})) density += normaliser;
    }
  }
  return density;
}

real multinomial_lpmf(kept_terms kept, const tensor& counts, const tensor& theta) {
  constexpr argument_name name{"multinomial_lpmf", "Probabilities parameter"};
  const double total = checked_total(name, counts, theta.length());
  check_simplexes(name, theta);
  return multinomial_terms(kept, counts, total, [&](std::size_t k) { return log(var(theta[k])); });
}

real multinomial_logit_lpmf(kept_terms kept, const tensor& counts, const tensor& beta) {
  constexpr argument_name name{"multinomial_logit_lpmf", "log-probabilities parameter"};
  const double total = checked_total(name, counts, beta.length());
  check_vector(name, beta, rules::finite);
  const tensor logs = beta.length() > 0 ? log_softmax(beta) : beta;
  return multinomial_terms(kept, counts, total, [&](std::size_t k) { return var(logs[k]); });
}

real dirichlet_multinomial_lpmf(kept_terms kept, const tensor& counts, const tensor& alpha) {
  constexpr argument_name name{"dirichlet_multinomial_lpmf", "Prior size parameter"};
  const double total = checked_total(name, counts, alpha.length());
  check_vector(name, alpha, rules::positive_finite);
  if (total == 0 || !keeps(kept, {1})) return 0.0;

  var density;
  var concentration;
  for (std::size_t k = 0; k < counts.length(); ++k) {
    concentration += var(alpha[k]);
    const double count = counts.values()[k];
    if (count > 0) density -= lbeta(var(alpha[k]), count) + (keeps(kept, {}) ? std::log(count) : 0);
  }
  return density + lbeta(concentration, total) + (keeps(kept, {}) ? std::log(total) : 0);
}

tensor dirichlet_rng(rng& source, const tensor& alpha) { return draw_proportions("dirichlet_rng", source, alpha); }

tensor multinomial_rng(rng& source, const tensor& theta, int trials) {
  return draw_counts("multinomial_rng", source, theta, trials);
}

tensor multinomial_logit_rng(rng& source, const tensor& beta, int trials) {
  constexpr argument_name name{"multinomial_logit_rng", "log-probabilities parameter"};
  check_vector(name, beta, rules::finite);
  return draw_counts(name.function, source, softmax(beta), trials);
}

tensor dirichlet_multinomial_rng(rng& source, const tensor& alpha, int trials) {
  constexpr std::string_view function = "dirichlet_multinomial_rng";
  return draw_counts(function, source, draw_proportions(function, source, alpha), trials);
}

}  // namespace stan_math_like::detail::lang
