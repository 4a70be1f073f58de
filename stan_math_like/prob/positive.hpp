// Continuous distributions that are bounded below.
#pragma once

#include <cmath>
#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/prob/sharp.hpp"
#include "stan_math_like/prob/unbounded.hpp"

namespace stan_math_like::detail {

/// log((y / scale)^shape), spelled so that the logarithm of data is computed once.
inline sym log_scaled_power(sym y, sym scale, sym shape) { return shape * (log(y) - log(scale)); }

struct lognormal_family : on_positive_line {
  static constexpr std::string_view name = "lognormal";
  static constexpr std::tuple arguments{nonnegative("y"), finite("mu"), positive("sigma")};
  // Stan's `propto` keeps the constant of this density.
  static terms log_density(sym y, sym mu, sym sigma) {
    return {log_normal_density(standardized(log(y), mu, sigma)), -log(sigma), within(y > 0.0, -log(y))};
  }
  static sym log_cdf(sym y, sym mu, sym sigma) { return normal_family::log_cdf(log(y), mu, sigma); }
  static sym log_ccdf(sym y, sym mu, sym sigma) { return normal_family::log_ccdf(log(y), mu, sigma); }
  static auto draw(auto& source, auto mu, auto sigma) { return exp(normal_family::draw(source, mu, sigma)); }
};

struct exponential_family : on_positive_line {
  static constexpr std::string_view name = "exponential";
  static constexpr std::tuple arguments{nonnegative("y"), positive("beta")};
  static terms log_density(sym y, sym beta) { return {-beta * y, log(beta)}; }
  static sym log_cdf(sym y, sym beta) { return log1m_exp(-beta * y); }
  static sym log_ccdf(sym y, sym beta) { return -beta * y; }
  static auto draw(auto& source, auto beta) { return sample::exponential(source) / beta; }
};

struct gamma_family : on_positive_line {
  static constexpr std::string_view name = "gamma";
  static constexpr const sharp_form* sharp = &sharp_gamma;
  static constexpr std::tuple arguments{positive("y"), positive("alpha"), positive("beta")};
  static terms log_density(sym y, sym alpha, sym beta) {
    return {-beta * y, (alpha - 1.0) * log(y), alpha * log(beta), -log_gamma(alpha)};
  }
  static sym log_cdf(sym y, sym alpha, sym beta) { return log_gamma_p(alpha, beta * y); }
  static sym log_ccdf(sym y, sym alpha, sym beta) { return log_gamma_q(alpha, beta * y); }
  static auto draw(auto& source, auto alpha, auto beta) { return sample::gamma(source, alpha) / beta; }
};

struct inv_gamma_family : on_positive_line {
  static constexpr std::string_view name = "inv_gamma";
  static constexpr const sharp_form* sharp = &sharp_inv_gamma;
  static constexpr std::tuple arguments{number("y"), positive("alpha"), positive("beta")};
  static terms log_density(sym y, sym alpha, sym beta) {
    return {within(y > 0.0, -beta * inv(y)), within(y > 0.0, -(alpha + 1.0) * log(y)), alpha * log(beta),
            -log_gamma(alpha)};
  }
  static sym log_cdf(sym y, sym alpha, sym beta) { return log_gamma_q(alpha, beta / y); }
  static sym log_ccdf(sym y, sym alpha, sym beta) { return log_gamma_p(alpha, beta / y); }
  static auto draw(auto& source, auto alpha, auto beta) { return beta / sample::gamma(source, alpha); }
};

struct chi_square_family : on_positive_line {
  static constexpr std::string_view name = "chi_square";
  static constexpr const sharp_form* sharp = &sharp_chi_square;
  static constexpr std::tuple arguments{nonnegative("y"), positive("nu")};
  static terms log_density(sym y, sym nu) {
    const sym alpha = 0.5 * nu;
    return {-0.5 * y, within(y < constants::infinity, multiply_log(alpha - 1.0, y)),
            -alpha * constants::log_two - log_gamma(alpha)};
  }
  static sym log_cdf(sym y, sym nu) { return gamma_family::log_cdf(y, 0.5 * nu, 0.5); }
  static sym log_ccdf(sym y, sym nu) { return gamma_family::log_ccdf(y, 0.5 * nu, 0.5); }
  static auto draw(auto& source, auto nu) { return gamma_family::draw(source, 0.5 * nu, 0.5); }
};

struct inv_chi_square_family : on_positive_line {
  static constexpr std::string_view name = "inv_chi_square";
  static constexpr const sharp_form* sharp = &sharp_inv_chi_square;
  static constexpr std::tuple arguments{number("y"), positive("nu")};
  static terms log_density(sym y, sym nu) { return inv_gamma_family::log_density(y, 0.5 * nu, 0.5); }
  static sym log_cdf(sym y, sym nu) { return inv_gamma_family::log_cdf(y, 0.5 * nu, 0.5); }
  static sym log_ccdf(sym y, sym nu) { return inv_gamma_family::log_ccdf(y, 0.5 * nu, 0.5); }
  static auto draw(auto& source, auto nu) { return inv_gamma_family::draw(source, 0.5 * nu, 0.5); }
};

struct scaled_inv_chi_square_family : on_positive_line {
  static constexpr std::string_view name = "scaled_inv_chi_square";
  static constexpr const sharp_form* sharp = &sharp_scaled_inv_chi_square;
  static constexpr std::tuple arguments{number("y"), positive("nu"), positive("s")};
  static terms log_density(sym y, sym nu, sym s) {
    const sym alpha = 0.5 * nu;
    return {within(y > 0.0, -alpha * square(s) * inv(y)), within(y > 0.0, -(alpha + 1.0) * log(y)), nu * log(s),
            alpha * log(alpha) - log_gamma(alpha)};
  }
  static sym log_cdf(sym y, sym nu, sym s) { return inv_gamma_family::log_cdf(y, 0.5 * nu, 0.5 * nu * square(s)); }
  static sym log_ccdf(sym y, sym nu, sym s) { return inv_gamma_family::log_ccdf(y, 0.5 * nu, 0.5 * nu * square(s)); }
  static auto draw(auto& source, auto nu, auto s) { return nu * s * s * inv_chi_square_family::draw(source, nu); }
};

struct weibull_family : on_positive_line {
  static constexpr std::string_view name = "weibull";
  static constexpr std::tuple arguments{finite("y"), positive("alpha"), positive("sigma")};
  static terms log_density(sym y, sym alpha, sym sigma) {
    return {select(y > 0.0, log_ccdf(y, alpha, sigma), within(y == 0.0, 0.0)),
            within(y >= 0.0, multiply_log(alpha - 1.0, y)), -alpha * log(sigma), log(alpha)};
  }
  static sym log_cdf(sym y, sym alpha, sym sigma) { return log_inv_cloglog(log_scaled_power(y, sigma, alpha)); }
  static sym log_ccdf(sym y, sym alpha, sym sigma) { return -exp(log_scaled_power(y, sigma, alpha)); }
  static auto draw(auto& source, auto alpha, auto sigma) { return sigma * pow(sample::exponential(source), 1 / alpha); }
};

struct frechet_family : on_positive_line {
  static constexpr std::string_view name = "frechet";
  static constexpr rule cdf_variate = rules::positive;
  static constexpr std::tuple arguments{argument{"y", rules::positive}, positive("alpha"), positive("sigma")};
  static terms log_density(sym y, sym alpha, sym sigma) {
    return {log_cdf(y, alpha, sigma), -(alpha + 1.0) * log(y), alpha * log(sigma), log(alpha)};
  }
  static sym log_cdf(sym y, sym alpha, sym sigma) { return weibull_family::log_ccdf(y, -alpha, sigma); }
  static sym log_ccdf(sym y, sym alpha, sym sigma) { return weibull_family::log_cdf(y, -alpha, sigma); }
  static auto draw(auto& source, auto alpha, auto sigma) { return weibull_family::draw(source, -alpha, sigma); }
};

struct rayleigh_family : on_positive_line {
  static constexpr std::string_view name = "rayleigh";
  static constexpr std::tuple arguments{argument{"y", rules::positive}, argument{"sigma", rules::positive}};
  static terms log_density(sym y, sym sigma) {
    return {log_ccdf(y, sigma), within(y < constants::infinity, log(y)), -2.0 * log(sigma)};
  }
  static sym log_cdf(sym y, sym sigma) { return log_inv_cloglog(log_scaled_power(y, sigma, 2.0) - constants::log_two); }
  static sym log_ccdf(sym y, sym sigma) { return -0.5 * square(y * inv(sigma)); }
  static auto draw(auto& source, auto sigma) { return sigma * sqrt(2 * sample::exponential(source)); }
};

struct loglogistic_family : on_positive_line {
  static constexpr std::string_view name = "loglogistic";
  static constexpr std::tuple arguments{positive("y"), positive("alpha"), positive("beta")};
  static terms log_density(sym y, sym alpha, sym beta) {
    return {(beta - 1.0) * log(y) + 2.0 * log_ccdf(y, alpha, beta), log(beta) - beta * log(alpha)};
  }
  static sym log_cdf(sym y, sym alpha, sym beta) { return log_inv_logit(log_scaled_power(y, alpha, beta)); }
  static sym log_ccdf(sym y, sym alpha, sym beta) { return log1m_inv_logit(log_scaled_power(y, alpha, beta)); }
  static auto draw(auto& source, auto alpha, auto beta) {
    return alpha * exp(logistic_family::draw(source, 0.0, 1 / beta));
  }
};

struct pareto_family : on_positive_line {
  static constexpr std::string_view name = "pareto";
  static constexpr std::tuple arguments{number("y"), positive("y_min"), positive("alpha")};
  static interval support(sym y_min, sym /*alpha*/) { return {y_min, constants::infinity}; }
  static terms log_density(sym y, sym y_min, sym alpha) {
    const sym supported = y >= y_min && alpha > 0.0;  // Names `alpha` so that `propto` keeps the term.
    return {within(y > 0.0, -(alpha + 1.0) * log(y)), alpha * log(y_min), log(alpha), within(supported, 0.0)};
  }
  static sym log_cdf(sym y, sym y_min, sym alpha) { return log1m_exp(log_ccdf(y, y_min, alpha)); }
  static sym log_ccdf(sym y, sym y_min, sym alpha) { return -alpha * log1p(standardized(y, y_min, y_min)); }
  static auto draw(auto& source, auto y_min, auto alpha) { return y_min * exp(sample::exponential(source) / alpha); }
};

struct pareto_type_2_family : on_real_line {
  static constexpr std::string_view name = "pareto_type_2";
  static constexpr std::tuple arguments{number("y"), number("mu"), positive("lambda"), positive("alpha")};
  static std::vector<relation> relations(sym y, sym mu, sym /*lambda*/, sym /*alpha*/) {
    return {{0, "greater than or equal to mu", y >= mu}};
  }
  static interval support(sym mu, sym /*lambda*/, sym /*alpha*/) { return {mu, constants::infinity}; }
  static terms log_density(sym y, sym mu, sym lambda, sym alpha) {
    return {log_ccdf(y, mu, lambda, alpha + 1.0), log(alpha), -log(lambda)};
  }
  static sym log_cdf(sym y, sym mu, sym lambda, sym alpha) { return log1m_exp(log_ccdf(y, mu, lambda, alpha)); }
  static sym log_ccdf(sym y, sym mu, sym lambda, sym alpha) { return -alpha * log1p(standardized(y, mu, lambda)); }
  static auto draw(auto& source, auto mu, auto lambda, auto alpha) {
    return mu + lambda * expm1(sample::exponential(source) / alpha);
  }
};

}  // namespace stan_math_like::detail

namespace stan_math_like {

STANFUSE_DISTRIBUTION(lognormal, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(exponential, _lpdf, "R R");
STANFUSE_DISTRIBUTION(gamma, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(inv_gamma, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(chi_square, _lpdf, "R R");
STANFUSE_DISTRIBUTION(inv_chi_square, _lpdf, "R R");
STANFUSE_DISTRIBUTION(scaled_inv_chi_square, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(weibull, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(frechet, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(rayleigh, _lpdf, "R R");
STANFUSE_DISTRIBUTION(loglogistic, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(pareto, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(pareto_type_2, _lpdf, "R R R R");

}  // namespace stan_math_like
