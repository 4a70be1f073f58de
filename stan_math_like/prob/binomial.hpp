// Discrete distributions with a largest value.
#pragma once

#include <cmath>
#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/prob/family.hpp"
#include "stan_math_like/prob/sharp.hpp"
#include "stan_math_like/prob/tails.hpp"

namespace stan_math_like::detail {

struct bernoulli_family : on_counts {
  static constexpr std::string_view name = "bernoulli";
  static constexpr std::tuple arguments{fraction("n"), fraction("theta")};
  static interval support(sym /*theta*/) { return {0.0, 1.0}; }
  static terms log_density(sym n, sym theta) { return {select(n == 0.0, log1m(theta), log(theta))}; }
  static sym log_cdf(sym /*n*/, sym theta) { return log1m(theta); }
  static sym log_ccdf(sym /*n*/, sym theta) { return log(theta); }
  static auto draw(auto& source, auto theta) { return pick(source.uniform() < theta, 1.0, 0.0); }
};

struct bernoulli_logit_family : on_counts {
  static constexpr std::string_view name = "bernoulli_logit";
  static constexpr std::tuple arguments{fraction("n"), number("alpha")};
  static terms log_density(sym n, sym alpha) { return {log_inv_logit((2.0 * n - 1.0) * alpha)}; }
  static auto draw(auto& source, auto alpha) { return bernoulli_family::draw(source, 1 / (1 + exp(-alpha))); }
};

struct out_of_trials : on_counts {
  static constexpr bool cdf_has_relations = false;
  static interval support(sym trials, auto... /*parameters*/) { return {0.0, trials}; }
};

struct binomial_family : out_of_trials {
  static constexpr std::string_view name = "binomial";
  static constexpr const sharp_form* sharp = &sharp_binomial;
  static constexpr std::tuple arguments{nonnegative("n"), nonnegative("N"), fraction("theta")};
  static std::vector<relation> relations(sym n, sym trials, sym /*theta*/) {
    return {{0, "less than or equal to N", n <= trials}};
  }
  static terms log_density(sym n, sym trials, sym theta) {
    return {multiply_log(n, theta) + multiply_log1m(trials - n, theta), lchoose(trials, n)};
  }
  static sym log_cdf(sym n, sym trials, sym theta) { return log_at_most(n, trials, theta, 1.0 - theta, logit(theta)); }
  static sym log_ccdf(sym n, sym trials, sym theta) {
    return log_at_most(trials - n - 1.0, trials, 1.0 - theta, theta, -logit(theta));
  }
  static auto draw(auto& source, auto trials, auto theta) { return sample::binomial(source, trials, theta); }

 private:
  /// The log odds are infinite at the ends, where the slope comes from the first term of the sum.
  static sym log_at_most(sym n, sym trials, sym success, sym failure, sym log_odds) {
    return select(success == 0.0, select(n == 0.0, -trials * success, 0.0),
                  within(failure > 0.0, log_inc_beta(trials - n, n + 1.0, -log_odds)));
  }
};

struct binomial_logit_family : out_of_trials {
  static constexpr std::string_view name = "binomial_logit";
  static constexpr const sharp_form* sharp = &sharp_binomial_logit;
  static constexpr std::tuple arguments{nonnegative("n"), nonnegative("N"), finite("alpha")};
  static constexpr auto relations = binomial_family::relations;
  static terms log_density(sym n, sym trials, sym alpha) {
    return {n * log_inv_logit(alpha) + (trials - n) * log1m_inv_logit(alpha), lchoose(trials, n)};
  }
  static auto draw(auto& source, auto trials, auto alpha) {
    return sample::binomial(source, trials, 1 / (1 + exp(-alpha)));
  }
};

struct beta_binomial_family : out_of_trials {
  static constexpr std::string_view name = "beta_binomial";
  static constexpr std::tuple arguments{number("n"), nonnegative("N"), positive("alpha"), positive("beta")};
  static terms log_density(sym n, sym trials, sym alpha, sym beta) {
    const sym possible = n >= 0.0 && n <= trials;
    return {within(possible, log_mean_of_powers(alpha, beta, n, trials - n)), within(possible, lchoose(trials, n))};
  }
  static sym log_cdf(sym n, sym trials, sym alpha, sym beta) {
    return log_beta_exceeds(n + 1.0, trials - n, alpha, beta);
  }
  static sym log_ccdf(sym n, sym trials, sym alpha, sym beta) {
    return log_beta_exceeds(alpha, beta, n + 1.0, trials - n);
  }
  static auto draw(auto& source, auto trials, auto alpha, auto beta) {
    return sample::binomial(source, trials, sample::beta(source, alpha, beta));
  }
};

struct hypergeometric_family : on_counts {
  static constexpr std::string_view name = "hypergeometric";
  static constexpr std::tuple arguments{nonnegative("n"), nonnegative("N"), nonnegative("a"), nonnegative("b")};
  static std::vector<relation> relations(sym n, sym draws, sym a, sym b) {
    return {{0, "less than or equal to a", n <= a},
            {0, "less than or equal to N", n <= draws},
            {0, "greater than or equal to N - b", n >= draws - b}};
  }
  static terms log_density(sym n, sym draws, sym a, sym b) {
    return {lchoose(a, n), lchoose(b, draws - n), -lchoose(a + b, draws)};
  }
  static double draw(rng& source, double draws, double a, double b) {
    sample::require(draws <= a + b, name, "N", draws, "less than or equal to a + b");
    return sample::hypergeometric(source, draws, a, b);
  }
};

struct discrete_range_family : on_counts {
  static constexpr std::string_view name = "discrete_range";
  static constexpr std::tuple arguments{number("y"), finite("l"), finite("u")};
  static std::vector<relation> relations(sym /*y*/, sym l, sym u) {
    return {{2, "greater than or equal to l", u >= l}};
  }
  static interval support(sym l, sym u) { return {l, u}; }
  static terms log_density(sym y, sym l, sym u) { return {within(l <= y && y <= u, 0.0), -log1p(u - l)}; }
  static sym log_cdf(sym y, sym l, sym u) { return -log1p((u - y) / (y - l + 1.0)); }
  static sym log_ccdf(sym y, sym l, sym u) { return -log1p((y - l + 1.0) / (u - y)); }
  static auto draw(auto& source, auto l, auto u) {
    sample::require(source, u >= l, name, "u", u, "greater than or equal to l");
    return sample::whole(source, l, u);
  }
};

}  // namespace stan_math_like::detail

namespace stan_math_like {

STANFUSE_DISTRIBUTION(bernoulli, _lpmf, "I R");
STANFUSE_DISTRIBUTION(binomial, _lpmf, "I I R");
STANFUSE_DISTRIBUTION(beta_binomial, _lpmf, "I I R R");
STANFUSE_DISTRIBUTION(discrete_range, _lpmf, "I I I");
STANFUSE_WITHOUT_CDFS(bernoulli_logit, _lpmf, "I R", true);
STANFUSE_WITHOUT_CDFS(hypergeometric, _lpmf, "I I I I", true);
STANFUSE_WITHOUT_CDFS(binomial_logit, _lpmf, "I I R", false);

}  // namespace stan_math_like
