// Discrete distributions with no largest value.
#pragma once

#include <cmath>
#include <string_view>
#include <tuple>

#include "stan_math_like/prob/family.hpp"
#include "stan_math_like/prob/sharp.hpp"
#include "stan_math_like/prob/tails.hpp"

namespace stan_math_like::detail {

struct poisson_family : on_counts {
  static constexpr std::string_view name = "poisson";
  static constexpr const sharp_form* sharp = &sharp_poisson;
  static constexpr std::tuple arguments{nonnegative("n"), nonnegative("lambda")};
  static terms log_density(sym n, sym lambda) {
    return {within(lambda < constants::infinity, multiply_log(n, lambda) - lambda), -log_gamma(n + 1.0)};
  }
  static sym log_cdf(sym n, sym lambda) { return log_gamma_q(n + 1.0, lambda); }
  static sym log_ccdf(sym n, sym lambda) { return log_gamma_p(n + 1.0, lambda); }
  static auto draw(auto& source, auto lambda) { return sample::poisson(source, name, lambda); }
};

struct poisson_log_family : on_counts {
  static constexpr std::string_view name = "poisson_log";
  static constexpr const sharp_form* sharp = &sharp_poisson_log;
  static constexpr std::tuple arguments{nonnegative("n"), number("alpha")};

  /// n alpha - e^alpha, with the right limits at both infinities.
  struct kernel {
    static constexpr std::string_view name = "poisson_log_kernel";
    static sym value(sym n, sym alpha) { return select(n == 0.0, 0.0, n * lesser(alpha, 1e3)) - exp(alpha); }
    static auto partials(sym n, sym alpha, sym /*result*/) { return std::tuple{alpha, n - exp(alpha)}; }
  };

  static terms log_density(sym n, sym alpha) { return {elementwise<kernel>(n, alpha), -log_gamma(n + 1.0)}; }
  static auto draw(auto& source, auto alpha) { return sample::poisson(source, name, exp(alpha)); }
};

struct neg_binomial_family : on_counts {
  static constexpr std::string_view name = "neg_binomial";
  static constexpr std::tuple arguments{nonnegative("n"), positive("alpha"), positive("beta")};
  static terms log_density(sym n, sym alpha, sym beta) {
    return {-alpha * log1p(inv(beta)) - n * log1p(beta), rising_excess(alpha, n) + n * log(alpha) - log_gamma(n + 1.0)};
  }
  static sym log_cdf(sym n, sym alpha, sym beta) { return log_inc_beta(alpha, n + 1.0, log(beta)); }
  static sym log_ccdf(sym n, sym alpha, sym beta) { return log_inc_beta(n + 1.0, alpha, -log(beta)); }
  static auto draw(auto& source, auto alpha, auto beta) {
    return sample::poisson(source, name, sample::gamma(source, alpha) / beta);
  }
};

/// The negative binomial by mean and shape. Its parts are grouped so that each has a Poisson limit of its own as `phi`
/// grows, in value and in slope.
struct by_mean_and_shape : on_counts {
  /// The derivative by phi of (n + phi) log(1 + mu / phi), given that logarithm and mu / (mu + phi).
  static sym decay_by_phi(sym n, sym phi, sym log_growth, sym share) {
    return select(share < 1e-5, square(share) * (0.5 + share * (1.0 / 3)), log_growth - share) - n * inv(phi) * share;
  }

  /// Stan's `propto` keeps `shift` where `phi` is data. Where it is not, the two copies cancel, and carry no slope.
  static terms assembled(sym n, sym phi, sym decay, sym n_log_mu) {
    const sym shift = n * detach(log(phi));
    return {-decay - shift, n_log_mu, rising_excess(phi, n) + shift - log_gamma(n + 1.0)};
  }

  static auto draw_with_mean(auto& source, std::string_view family, auto mu, auto phi) {
    return sample::poisson(source, family, sample::gamma(source, phi) / phi * mu);
  }
};

struct neg_binomial_2_family : by_mean_and_shape {
  static constexpr std::string_view name = "neg_binomial_2";
  static constexpr std::tuple arguments{nonnegative("n"), positive("mu"), positive("phi")};

  struct decay {
    static constexpr std::string_view name = "neg_binomial_2_decay";
    static sym value(sym n, sym mu, sym phi) { return (n + phi) * log1p(mu * inv(phi)); }
    static auto partials(sym n, sym mu, sym phi, sym /*result*/) {
      const sym log_growth = log1p(mu * inv(phi));
      return std::tuple{log_growth, (n + phi) * inv(mu + phi), decay_by_phi(n, phi, log_growth, mu * inv(mu + phi))};
    }
  };

  static terms log_density(sym n, sym mu, sym phi) {
    return assembled(n, phi, elementwise<decay>(n, mu, phi), multiply_log(n, mu));
  }
  static sym log_cdf(sym n, sym mu, sym phi) { return neg_binomial_family::log_cdf(n, phi, phi / mu); }
  static sym log_ccdf(sym n, sym mu, sym phi) { return neg_binomial_family::log_ccdf(n, phi, phi / mu); }
  static auto draw(auto& source, auto mu, auto phi) { return draw_with_mean(source, name, mu, phi); }
};

struct neg_binomial_2_log_family : by_mean_and_shape {
  static constexpr std::string_view name = "neg_binomial_2_log";
  static constexpr std::tuple arguments{nonnegative("n"), finite("eta"), positive("phi")};

  struct decay {
    static constexpr std::string_view name = "neg_binomial_2_log_decay";
    static sym value(sym n, sym eta, sym phi) { return (n + phi) * log1p_exp(eta - log(phi)); }
    static auto partials(sym n, sym eta, sym phi, sym /*result*/) {
      const sym log_growth = log1p_exp(eta - log(phi));
      const sym share = inv_logit(eta - log(phi));
      return std::tuple{log_growth, (n + phi) * share, decay_by_phi(n, phi, log_growth, share)};
    }
  };

  static terms log_density(sym n, sym eta, sym phi) {
    return assembled(n, phi, elementwise<decay>(n, eta, phi), n * eta);
  }
  static auto draw(auto& source, auto eta, auto phi) { return draw_with_mean(source, name, exp(eta), phi); }
};

struct beta_neg_binomial_family : on_counts {
  static constexpr std::string_view name = "beta_neg_binomial";
  static constexpr const sharp_form* sharp = &sharp_beta_neg_binomial;
  static constexpr std::tuple arguments{nonnegative("n"), positive("r"), positive("alpha"), positive("beta")};
  static terms log_density(sym n, sym r, sym alpha, sym beta) {
    return {lbeta(n + r, alpha + beta) - lbeta(r, alpha) + rising_excess(beta, n) + n * log(beta), -log_gamma(n + 1.0)};
  }
  static sym log_cdf(sym n, sym r, sym alpha, sym beta) { return log_beta_exceeds(alpha, beta, r, n + 1.0); }
  static sym log_ccdf(sym n, sym r, sym alpha, sym beta) { return log_beta_exceeds(r, n + 1.0, alpha, beta); }
  static auto draw(auto& source, auto r, auto alpha, auto beta) {
    auto log_rate = sample::log_of_gamma(source, r);
    log_rate += sample::log_of_gamma(source, beta);
    return sample::poisson(source, name, exp(log_rate - sample::log_of_gamma(source, alpha)));
  }
};

struct yule_simon_family : on_counts {
  static constexpr std::string_view name = "yule_simon";
  static constexpr const sharp_form* sharp = &sharp_yule_simon;
  static constexpr std::tuple arguments{argument{"n", {"greater than or equal to 1", 1, constants::infinity}},
                                        positive("alpha")};
  static interval support(sym /*alpha*/) { return {1.0, constants::infinity}; }
  static terms log_density(sym n, sym alpha) {
    return {log(alpha) + log_gamma(alpha + 1.0) - log_gamma(n + alpha + 1.0), log_gamma(n)};
  }
  static sym log_cdf(sym n, sym alpha) { return log1m_exp(log_ccdf(n, alpha)); }
  static sym log_ccdf(sym n, sym alpha) { return log(n) + lbeta(n, alpha + 1.0); }
  static auto draw(auto& source, auto alpha) {
    const auto odds = expm1(sample::exponential(source) / alpha);
    return 1 + sample::poisson(source, name, odds * sample::exponential(source));
  }
};

}  // namespace stan_math_like::detail

namespace stan_math_like {

STANFUSE_DISTRIBUTION(poisson, _lpmf, "I R");
STANFUSE_DISTRIBUTION(neg_binomial, _lpmf, "I R R");
STANFUSE_DISTRIBUTION(neg_binomial_2, _lpmf, "I R R");
STANFUSE_DISTRIBUTION(beta_neg_binomial, _lpmf, "I R R R");
STANFUSE_DISTRIBUTION(yule_simon, _lpmf, "I R");
STANFUSE_WITHOUT_CDFS(poisson_log, _lpmf, "I R", true);
STANFUSE_WITHOUT_CDFS(neg_binomial_2_log, _lpmf, "I R R", true);

}  // namespace stan_math_like
