// Continuous distributions on an interval or a circle.
#pragma once

#include <cmath>
#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/prob/family.hpp"
#include "stan_math_like/prob/sharp.hpp"
#include "stan_math_like/prob/tails.hpp"

namespace stan_math_like::detail {

struct uniform_family : on_real_line {
  static constexpr std::string_view name = "uniform";
  static constexpr std::tuple arguments{number("y"), finite("alpha"), finite("beta")};
  static std::vector<relation> relations(sym /*y*/, sym alpha, sym beta) {
    return {{2, "greater than alpha", beta > alpha}};
  }
  static interval support(sym alpha, sym beta) { return {alpha, beta}; }
  static terms log_density(sym y, sym alpha, sym beta) {
    return {within(alpha <= y && y <= beta, 0.0), -log(beta - alpha)};
  }
  static sym log_cdf(sym y, sym alpha, sym beta) { return -log1p((beta - y) / (y - alpha)); }
  static sym log_ccdf(sym y, sym alpha, sym beta) { return log_cdf(y, beta, alpha); }
  static auto draw(auto& source, auto alpha, auto beta) {
    sample::require(source, beta > alpha, name, "beta", beta, "greater than alpha");
    return sample::between(source, alpha, beta);
  }
};

struct on_unit_interval : on_real_line {
  static constexpr rule cdf_variate = rules::unit_interval;
  static interval support(auto... /*parameters*/) { return {0.0, 1.0}; }
};

struct beta_family : on_unit_interval {
  static constexpr std::string_view name = "beta";
  static constexpr const sharp_form* sharp = &sharp_beta;
  static constexpr std::tuple arguments{fraction("y"), positive("alpha"), positive("beta")};
  static terms log_density(sym y, sym alpha, sym beta) {
    return {multiply_log(alpha - 1.0, y), multiply_log1m(beta - 1.0, y), log_gamma(alpha + beta), -log_gamma(alpha),
            -log_gamma(beta)};
  }
  static sym log_cdf(sym y, sym alpha, sym beta) { return log_inc_beta(alpha, beta, logit(y)); }
  static sym log_ccdf(sym y, sym alpha, sym beta) { return log_inc_beta(beta, alpha, -logit(y)); }
  static auto draw(auto& source, auto alpha, auto beta) { return sample::beta(source, alpha, beta); }
};

struct beta_proportion_family : on_unit_interval {
  static constexpr std::string_view name = "beta_proportion";
  static constexpr const sharp_form* sharp = &sharp_beta_proportion;
  static constexpr argument mean{"mu", {"in the interval (0, 1)", rules::limits::denorm_min(), 1 - 0x1p-53}};
  static constexpr std::tuple arguments{fraction("y"), mean, positive("kappa")};
  static terms log_density(sym y, sym mu, sym kappa) {
    const sym alpha = mu * kappa;
    const sym beta = (1.0 - mu) * kappa;
    return {multiply_log(alpha - 1.0, y) + multiply_log1m(beta - 1.0, y), log_gamma(kappa),
            -log_gamma(alpha) - log_gamma(beta)};
  }
  static sym log_cdf(sym y, sym mu, sym kappa) { return beta_family::log_cdf(y, mu * kappa, (1.0 - mu) * kappa); }
  static sym log_ccdf(sym y, sym mu, sym kappa) { return beta_family::log_ccdf(y, mu * kappa, (1.0 - mu) * kappa); }
  static auto draw(auto& source, auto mu, auto kappa) { return sample::beta(source, mu * kappa, (1 - mu) * kappa); }
};

struct von_mises_family : on_real_line {
  static constexpr std::string_view name = "von_mises";
  static constexpr const sharp_form* sharp = &sharp_von_mises;
  static constexpr rule cdf_variate{"in the interval [-pi, pi]", -constants::pi, constants::pi};
  static constexpr std::tuple arguments{finite("y"), finite("mu"), argument{"kappa", rules::nonnegative_finite}};
  static interval support(sym /*mu*/, sym /*kappa*/) { return {-constants::pi, constants::pi}; }
  static terms log_density(sym y, sym mu, sym kappa) {
    return {kappa * cos(y - mu), -log_modified_bessel_first_kind(0.0, kappa), -2 * constants::half_log_two_pi};
  }
  static sym log_cdf(sym y, sym mu, sym kappa) { return log_von_mises_cdf(y, mu, kappa); }
  static sym log_ccdf(sym y, sym mu, sym kappa) { return log_von_mises_cdf(-y, -mu, kappa); }
  static double draw(rng& source, double mu, double kappa) { return sample::von_mises(source, mu, kappa); }
};

}  // namespace stan_math_like::detail

namespace stan_math_like {

STANFUSE_DISTRIBUTION(uniform, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(beta, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(beta_proportion, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(von_mises, _lpdf, "R R R");

}  // namespace stan_math_like
