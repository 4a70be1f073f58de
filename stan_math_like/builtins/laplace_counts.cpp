// The likelihoods of the embedded Laplace approximation that Stan has ready.
#include <array>

#include "stan_math_like/builtins/laplace.hpp"
#include "stan_math_like/fun/log_scale.hpp"
#include "stan_math_like/prob/counts.hpp"
#include "stan_math_like/record/cannot_record.hpp"
#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

using count_family = count_likelihood::family;

void check_counts(const count_likelihood& given, std::size_t size) {
  constexpr std::string_view name = "Laplace approximation";
  const bool has_trials = given.kind == count_family::bernoulli_logit;
  const auto check_length = [&](std::string_view what, const tensor& x, std::size_t wanted) {
    if (x.length() != wanted) fail(name, what, " has ", x.length(), " elements, but must have ", wanted);
  };
  check_length("the mean", given.mean, size);
  if (given.shapes != nullptr) check_length("eta", *given.shapes, size);
  if (has_trials) check_length("y", given.counts, size);
  check_length(has_trials ? "the array of trials" : "y_index", given.groups, given.counts.length());
  for (std::size_t i = 0; i < given.counts.length(); ++i) {
    const double count = given.counts.values()[i], group = given.groups.values()[i];
    if (has_trials && (count < 0 || count > group))
      fail<std::domain_error>(name, "y[", i + 1, "] is ", count, ", but must be from 0 to its ", group, " trials");
    if (!has_trials && (group < 1 || group > static_cast<double>(size)))
      fail<std::out_of_range>(name, "y_index[", i + 1, "] is ", group, ", but must be from 1 to ", size);
  }
}

real log_likelihood_of(const count_likelihood& given, const tensor& theta, const tensor& mean, const tensor& shapes) {
  const tensor predictor = lang::add(theta, mean);
  if (given.kind == count_family::bernoulli_logit) {
    const tensor failures = lang::subtract(promote(given.groups), promote(given.counts));
    const auto weighted = [](const tensor& counts, const tensor& log_odds) {
      const tensor log_chance = call<log_inv_logit_row>(log_odds);
      return real(sum_row(primitive_of<multiply_row>, std::array<arg, 2>{counts, log_chance}, all_terms));
    };
    return weighted(promote(given.counts), predictor) + weighted(failures, lang::minus(predictor));
  }
  const auto by_count = [&](const tensor& x) {
    return generate(line_of(base::vector, given.groups.length()),
                    [&](std::size_t i) { return x[static_cast<std::size_t>(given.groups.values()[i]) - 1]; });
  };
  if (given.kind == count_family::poisson_log) {
    return sum_row(primitive_of<density_row<poisson_log_family>>, std::array<arg, 2>{given.counts, by_count(predictor)},
                   all_terms);
  }
  return sum_row(primitive_of<density_row<neg_binomial_2_log_family>>,
                 std::array<arg, 3>{given.counts, by_count(predictor), by_count(shapes)}, all_terms);
}

auto with_counts(const count_likelihood& given, const laplace_setup& setup, const auto& use) {
  if (this_thread.recorder != nullptr) throw cannot_record{"it calls a Laplace approximation"};
  check_counts(given, setup.covariance.dim(0));
  const auto likelihood = [&](const tensor& theta, const tensor& mean, const tensor& shapes) {
    return log_likelihood_of(given, theta, mean, shapes);
  };
  return with_likelihood(likelihood, use, given.mean, given.shapes != nullptr ? *given.shapes : given.counts);
}

}  // namespace

real laplace_log_density(const count_likelihood& likelihood, const laplace_setup& setup) {
  return with_counts(likelihood, setup, [&](const user_call& call) { return laplace_log_density(call, setup); });
}

tensor laplace_draw(rng& random, const count_likelihood& likelihood, const laplace_setup& setup) {
  return with_counts(likelihood, setup, [&](const user_call& call) { return laplace_draw(random, call, setup); });
}

}  // namespace stan_math_like::detail::lang
