// Hands the arguments to prob/. The few observations of a scalar loop are worked out at once instead, if their
// arguments are valid: prob/ has the checks and their wording.
#include "stan_math_like/builtins/regressions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stan_math_like/builtins/reductions.hpp"
#include "stan_math_like/prob/glm.hpp"
#include "stan_math_like/prob/simplex_formulas.hpp"
#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/culprit.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// One observation is most likely one of a loop's many, which must not all pile up in one plan.
summands of_observations(const arg& y, const array& terms) {
  const summands sum{var(), terms};
  return y.is_scalar() ? summands{real(sum), array()} : sum;
}

std::span<const double> span_of(const tensor& x) { return {x.values(), x.length()}; }

array as_one_row(const tensor& x) { return reshape(x.elements(), 1, x.length()); }

/// One row of cut points for each observation, or one for all.
array cut_rows(const tensor& cuts) { return cuts.type().is_array() ? transposed(cuts.as_matrix()) : as_one_row(cuts); }

bool are_few_categories(const arg& y, std::size_t count) {
  if (prefers_graph(y.size()) || culprit_search::current() != nullptr) return false;
  for (std::size_t i = 0; i < y.size(); ++i) {
    if (y[i] < 1 || y[i] > static_cast<double>(count)) return false;
  }
  return true;
}

bool all_finite(const tensor& x) {
  for (std::size_t i = 0; i < x.length(); ++i) {
    if (!allows(rules::finite, x[i])) return false;
  }
  return true;
}

bool is_simplex(const tensor& x) {
  var sum;
  for (std::size_t i = 0; i < x.length(); ++i) {
    if (!(x[i] >= 0)) return false;
    sum += x[i];
  }
  return is_nearly_one(sum);
}

/// The sum of `term(category)` over the observations, with categories counted from 0.
summands add_observations(kept_terms kept, const arg& y, const auto& term) {
  scalar_node total;
  for (std::size_t i = 0; i < y.size() && kept != 0; ++i) total.add(term(static_cast<std::size_t>(y[i].val()) - 1));
  return {total.result(), array()};
}

}  // namespace

summands bernoulli_logit_glm_lpmf(kept_terms kept, arg y, const tensor& x, arg alpha, const tensor& beta) {
  return of_observations(
      y, bernoulli_logit_glm_terms(y.lowered(), x.as_matrix(), alpha.lowered(), beta.as_matrix(), kept));
}

summands poisson_log_glm_lpmf(kept_terms kept, arg y, const tensor& x, arg alpha, const tensor& beta) {
  return of_observations(y, poisson_log_glm_terms(y.lowered(), x.as_matrix(), alpha.lowered(), beta.as_matrix(), kept));
}

summands binomial_logit_glm_lpmf(kept_terms kept, arg y, arg trials, const tensor& x, arg alpha, const tensor& beta) {
  return of_observations(y, binomial_logit_glm_terms(y.lowered(), trials.lowered(), x.as_matrix(), alpha.lowered(),
                                                     beta.as_matrix(), kept));
}

summands neg_binomial_2_log_glm_lpmf(kept_terms kept, arg y, const tensor& x, arg alpha, const tensor& beta, arg phi) {
  return of_observations(y, neg_binomial_2_log_glm_terms(y.lowered(), x.as_matrix(), alpha.lowered(), beta.as_matrix(),
                                                         phi.lowered(), kept));
}

summands normal_id_glm_lpdf(kept_terms kept, arg y, const tensor& x, arg alpha, const tensor& beta, arg sigma) {
  return of_observations(
      y, normal_id_glm_terms(y.lowered(), x.as_matrix(), alpha.lowered(), beta.as_matrix(), sigma.lowered(), kept));
}

summands categorical_logit_glm_lpmf(kept_terms kept, arg y, const tensor& x, const tensor& alpha, const tensor& beta) {
  return of_observations(
      y, categorical_logit_glm_terms(y.lowered(), x.as_matrix(), alpha.elements(), beta.as_matrix(), kept));
}

summands ordered_logistic_glm_lpmf(kept_terms kept, arg y, const tensor& x, const tensor& beta, const tensor& cuts) {
  return of_observations(
      y, ordered_logistic_glm_terms(y.lowered(), x.as_matrix(), beta.as_matrix(), cuts.elements(), kept));
}

tensor bernoulli_logit_glm_rng(rng& source, const tensor& x, const tensor& alpha, const tensor& beta) {
  const std::vector<int> drawn = draw_bernoulli_logit_glm(source, x.as_matrix(), alpha.elements(), beta.as_matrix());
  return generate(line_of(base::integer, drawn.size()), [&](std::size_t i) { return drawn[i]; });
}

summands categorical_lpmf(kept_terms kept, arg y, const tensor& theta) {
  if (!are_few_categories(y, theta.length()) || !is_simplex(theta)) {
    return of_observations(y, categorical_terms(y.lowered(), as_one_row(theta), kept));
  }
  return add_observations(kept, y, [&](std::size_t k) { return log(theta[k]); });
}

summands categorical_logit_lpmf(kept_terms kept, arg y, const tensor& beta) {
  if (!are_few_categories(y, beta.length()) || !all_finite(beta)) {
    return of_observations(y, categorical_logit_terms(y.lowered(), as_one_row(beta), kept));
  }
  const real normalizer = log_sum_exp(beta);
  return add_observations(kept, y, [&](std::size_t k) { return beta[k] - normalizer; });
}

summands ordered_logistic_lpmf(kept_terms kept, arg y, arg eta, const tensor& cuts) {
  const auto is_plain = [&] {
    if (!eta.is_scalar() || cuts.type().is_array() || !are_few_categories(y, cuts.length() + 1)) return false;
    for (std::size_t k = 1; k < cuts.length(); ++k) {
      if (!(cuts[k - 1] < cuts[k])) return false;
    }
    return allows(rules::finite, eta[0]) && all_finite(cuts);
  };
  if (!is_plain()) return of_observations(y, ordered_logistic_terms(y.lowered(), eta.lowered(), cut_rows(cuts), kept));
  return add_observations(kept, y, [&](std::size_t k) {
    const bool has_lower = k > 0, has_upper = k < cuts.length();
    if (!has_lower && !has_upper) return var();
    return ordered_logistic_log_mass<var>(eta[0], cuts[k - has_lower], cuts[k - !has_upper], has_lower, has_upper);
  });
}

summands ordered_probit_lpmf(kept_terms kept, arg y, arg eta, const tensor& cuts) {
  return of_observations(y, ordered_probit_terms(y.lowered(), eta.lowered(), cut_rows(cuts), kept));
}

int categorical_rng(rng& source, const tensor& theta) { return draw_categorical(source, span_of(theta)); }
int categorical_logit_rng(rng& source, const tensor& beta) { return draw_categorical_logit(source, span_of(beta)); }

int ordered_logistic_rng(rng& source, real eta, const tensor& cuts) {
  return draw_ordered_logistic(source, eta.val(), span_of(cuts));
}

int ordered_probit_rng(rng& source, real eta, const tensor& cuts) {
  return draw_ordered_probit(source, eta.val(), span_of(cuts));
}

}  // namespace stan_math_like::detail::lang
