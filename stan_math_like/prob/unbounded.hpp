// Continuous distributions on the whole real line.
#pragma once

#include <cmath>
#include <string_view>
#include <tuple>

#include "stan_math_like/prob/family.hpp"
#include "stan_math_like/prob/tails.hpp"

namespace stan_math_like::detail {

/// Multiplies by the inverse, which is computed once where the scale is a scalar.
inline sym standardized(sym y, sym mu, sym sigma) { return (y - mu) * inv(sigma); }

/// The tails of a symmetric family, from `Standard::log_standard_cdf`.
template <typename Standard>
struct symmetric_about_mu : on_real_line {
  static constexpr std::tuple arguments{number("y"), finite("mu"), positive("sigma")};
  static sym log_cdf(sym y, sym mu, sym sigma) { return Standard::log_standard_cdf(standardized(y, mu, sigma)); }
  static sym log_ccdf(sym y, sym mu, sym sigma) { return Standard::log_standard_cdf(-standardized(y, mu, sigma)); }
};

struct normal_family : symmetric_about_mu<normal_family> {
  static constexpr std::string_view name = "normal";
  static constexpr std::tuple arguments{number("y"), finite("mu"), argument{"sigma", rules::positive}};
  static terms log_density(sym y, sym mu, sym sigma) {
    return {-0.5 * square(standardized(y, mu, sigma)), -log(sigma), -constants::half_log_two_pi};
  }
  static sym log_standard_cdf(sym z) { return log_Phi(z); }
  static auto draw(auto& source, auto mu, auto sigma) { return mu + sigma * sample::normal(source); }
};

struct std_normal_family : on_real_line {
  static constexpr std::string_view name = "std_normal";
  static constexpr std::tuple<argument> arguments{number("y")};
  static terms log_density(sym y) { return {-0.5 * square(y), -constants::half_log_two_pi}; }
  static sym log_cdf(sym y) { return log_Phi(y); }
  static sym log_ccdf(sym y) { return log_Phi(-y); }
  static auto draw(auto& source) { return sample::normal(source); }
};

struct student_t_family : on_real_line {
  static constexpr std::string_view name = "student_t";
  static constexpr std::tuple arguments{number("y"), positive("nu"), finite("mu"), positive("sigma")};
  static terms log_density(sym y, sym nu, sym mu, sym sigma) {
    return {-0.5 * (nu + 1.0) * log1p(square(standardized(y, mu, sigma)) * inv(nu)), -log(sigma),
            rising_excess(0.5 * nu, 0.5) - 0.5 * constants::log_two, -0.5 * constants::log_pi};
  }
  static sym log_cdf(sym y, sym nu, sym mu, sym sigma) { return log_student_cdf(standardized(y, mu, sigma), nu); }
  static sym log_ccdf(sym y, sym nu, sym mu, sym sigma) { return log_student_cdf(-standardized(y, mu, sigma), nu); }
  static auto draw(auto& source, auto nu, auto mu, auto sigma) {
    const auto spread = sqrt(0.5 * nu / sample::gamma(source, 0.5 * nu));
    return normal_family::draw(source, mu, sigma * spread);
  }
};

struct cauchy_family : symmetric_about_mu<cauchy_family> {
  static constexpr std::string_view name = "cauchy";
  static terms log_density(sym y, sym mu, sym sigma) {
    return {-log1p(square(standardized(y, mu, sigma))), -log(sigma), -constants::log_pi};
  }
  static sym log_standard_cdf(sym z) {
    const sym tail = atan2(1.0, folded(z)) * std::numbers::inv_pi;
    return select(z < 0.0, log(tail), log1m(tail));
  }
  static auto draw(auto& source, auto mu, auto sigma) {
    return mu + sigma * tan(constants::pi * (source.uniform() - 0.5));
  }
};

struct logistic_family : symmetric_about_mu<logistic_family> {
  static constexpr std::string_view name = "logistic";
  static constexpr std::tuple arguments{finite("y"), finite("mu"), positive("sigma")};
  static terms log_density(sym y, sym mu, sym sigma) {
    const sym z = standardized(y, mu, sigma);
    return {log_inv_logit(z) + log1m_inv_logit(z), -log(sigma)};
  }
  static sym log_standard_cdf(sym z) { return log_inv_logit(z); }
  static auto draw(auto& source, auto mu, auto sigma) {
    const auto u = source.uniform();
    return mu + sigma * log(u / (1 - u));
  }
};

struct double_exponential_family : symmetric_about_mu<double_exponential_family> {
  static constexpr std::string_view name = "double_exponential";
  static constexpr auto arguments = logistic_family::arguments;
  static terms log_density(sym y, sym mu, sym sigma) {
    return {-fabs(standardized(y, mu, sigma)), -log(sigma), -constants::log_two};
  }
  static sym log_standard_cdf(sym z) { return select(z < 0.0, z - constants::log_two, log1m(0.5 * exp(-z))); }
  static auto draw(auto& source, auto mu, auto sigma) {
    const auto size = sigma * sample::exponential(source);
    return pick(source.uniform() < 0.5, mu - size, mu + size);
  }
};

struct skew_double_exponential_family : on_real_line {
  static constexpr std::string_view name = "skew_double_exponential";
  static constexpr std::tuple arguments{number("y"), finite("mu"), positive("sigma"), fraction("tau")};

  static sym exponent(sym y, sym mu, sym sigma, sym tau) {
    return 2.0 * select(y < mu, 1.0 - tau, -tau) * standardized(y, mu, sigma);
  }
  /// Of the tail that lies away from `mu`.
  static sym log_outer_tail(sym y, sym mu, sym sigma, sym tau) {
    return select(y < mu, log(tau), log1m(tau)) + exponent(y, mu, sigma, tau);
  }

  static terms log_density(sym y, sym mu, sym sigma, sym tau) {
    return {exponent(y, mu, sigma, tau), -log(sigma), log(tau) + log1m(tau), constants::log_two};
  }
  static sym log_cdf(sym y, sym mu, sym sigma, sym tau) {
    return tail_or_rest(y < mu, log_outer_tail(y, mu, sigma, tau));
  }
  static sym log_ccdf(sym y, sym mu, sym sigma, sym tau) {
    return tail_or_rest(y >= mu, log_outer_tail(y, mu, sigma, tau));
  }
  static auto draw(auto& source, auto mu, auto sigma, auto tau) {
    const auto size = 0.5 * sigma * sample::exponential(source);
    return pick(source.uniform() < tau, mu - size / (1 - tau), mu + size / tau);
  }
};

struct gumbel_family : on_real_line {
  static constexpr std::string_view name = "gumbel";
  static constexpr std::tuple arguments{number("y"), finite("mu"), argument{"beta", rules::positive}};
  static terms log_density(sym y, sym mu, sym beta) {
    const sym z = standardized(y, mu, beta);
    return {within(z > -constants::infinity, -z - exp(-z)), -log(beta)};
  }
  static sym log_cdf(sym y, sym mu, sym beta) { return -exp(-standardized(y, mu, beta)); }
  static sym log_ccdf(sym y, sym mu, sym beta) { return log_inv_cloglog(-standardized(y, mu, beta)); }
  static auto draw(auto& source, auto mu, auto beta) { return mu - beta * log(sample::exponential(source)); }
};

struct exp_mod_normal_family : on_real_line {
  static constexpr std::string_view name = "exp_mod_normal";
  static constexpr std::tuple arguments{number("y"), finite("mu"), positive("sigma"), positive("lambda")};

  /// The logarithm of the density over `lambda`, which is also how far the cdf falls short of the normal's.
  static sym log_shortfall(sym y, sym mu, sym sigma, sym lambda) {
    return log_shifted_normal_tail(standardized(y, mu, sigma), lambda * sigma);
  }

  static terms log_density(sym y, sym mu, sym sigma, sym lambda) {
    return {log_shortfall(y, mu, sigma, lambda) + constants::log_two, log(lambda), -constants::log_two};
  }
  static sym log_cdf(sym y, sym mu, sym sigma, sym lambda) {
    return log_exp_mod_normal_cdf(standardized(y, mu, sigma), lambda * sigma);
  }
  static sym log_ccdf(sym y, sym mu, sym sigma, sym lambda) {
    const sym upper = log_sum_exp(log_Phi(-standardized(y, mu, sigma)), log_shortfall(y, mu, sigma, lambda));
    return select(upper < -0.1, upper, log1m_exp(log_cdf(y, mu, sigma, lambda)));
  }
  static auto draw(auto& source, auto mu, auto sigma, auto lambda) {
    const auto delay = sample::exponential(source) / lambda;
    return normal_family::draw(source, mu + delay, sigma);
  }
};

struct skew_normal_family : on_real_line {
  static constexpr std::string_view name = "skew_normal";
  static constexpr std::tuple arguments{number("y"), finite("xi"), argument{"omega", rules::positive}, finite("alpha")};
  static terms log_density(sym y, sym xi, sym omega, sym alpha) {
    const sym z = standardized(y, xi, omega);
    return {log_Phi(alpha * z) + constants::log_two, -0.5 * square(z), -log(omega), -constants::half_log_two_pi};
  }
  static sym log_cdf(sym y, sym xi, sym omega, sym alpha) {
    return log_skew_normal_cdf(standardized(y, xi, omega), alpha);
  }
  static sym log_ccdf(sym y, sym xi, sym omega, sym alpha) {
    return log_skew_normal_cdf(-standardized(y, xi, omega), -alpha);
  }
  static auto draw(auto& source, auto xi, auto omega, auto alpha) {
    const auto z = sample::normal(source);
    return xi + omega * pick(sample::normal(source) < alpha * z, z, -z);
  }
};

}  // namespace stan_math_like::detail

namespace stan_math_like {

STANFUSE_DISTRIBUTION(normal, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(std_normal, _lpdf, "R");
STANFUSE_DISTRIBUTION(student_t, _lpdf, "R R R R");
STANFUSE_DISTRIBUTION(cauchy, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(logistic, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(double_exponential, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(skew_double_exponential, _lpdf, "R R R R");
STANFUSE_DISTRIBUTION(gumbel, _lpdf, "R R R");
STANFUSE_DISTRIBUTION(exp_mod_normal, _lpdf, "R R R R");
STANFUSE_DISTRIBUTION(skew_normal, _lpdf, "R R R R");

}  // namespace stan_math_like
