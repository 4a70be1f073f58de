// Stan's embedded Laplace approximation: a latent vector with the prior normal(0, covariance) is integrated out of a
// likelihood.
//
// The checker has already called the covariance function, and taken the tuples apart. So the likelihood is followed by
// the members of a `laplace_setup`, and then by its own arguments.
#pragma once

#include <cstdint>
#include <tuple>

#include "stan_math_like/solvers/user_call.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::detail::lang {

/// The defaults are Stan's.
struct laplace_setup {
  int block_size;
  const tensor& covariance;
  arg start = {};
  real tolerance = 1.49012e-08;
  int most_steps = 500, solver = 1, most_line_steps = 1000, allows_fallthrough = 1;
};

std::tuple<tensor, real, int, int, int, int> generate_laplace_options(const tensor& start);
std::tuple<tensor, real, int, int, int, int> generate_laplace_options(int size);

// The state of `likelihood` is the latent vector, and its result an array of one.

real laplace_log_density(const user_call& likelihood, const laplace_setup& setup);
tensor laplace_draw(rng& random, const user_call& likelihood, const laplace_setup& setup);
/// The mean, and the Cholesky factor of the covariance.
std::tuple<tensor, tensor> laplace_moments(const user_call& likelihood, const laplace_setup& setup);

auto with_likelihood(const auto& f, const auto& use, const auto&... rest) {
  const auto adapt = [](const auto& likelihood, real /*unused*/, real /*unused*/, const tensor& theta,
                        const auto&... x) { return array_of({real(likelihood(theta, x...))}); };
  return with_user_call(f, adapt, use, rest...);
}

real laplace_marginal(const auto& f, int block, const tensor& covariance, const auto&... rest) {
  return with_likelihood(
      f,
      [&](const user_call& call) {
        return laplace_log_density(call, {block, covariance});
      },
      rest...);
}

real laplace_marginal_tol(const auto& f, int block, const tensor& covariance, const tensor& start, real tolerance,
                          int steps, int solver, int line_steps, int falls, const auto&... rest) {
  const laplace_setup setup{block, covariance, start, tolerance, steps, solver, line_steps, falls};
  return with_likelihood(
      f, [&](const user_call& call) { return laplace_log_density(call, setup); }, rest...);
}

tensor laplace_latent_rng(rng& random, const auto& f, int block, const tensor& covariance, const auto&... rest) {
  return with_likelihood(
      f,
      [&](const user_call& call) {
        return laplace_draw(random, call, {block, covariance});
      },
      rest...);
}

tensor laplace_latent_tol_rng(rng& random, const auto& f, int block, const tensor& covariance, const tensor& start,
                              real tolerance, int steps, int solver, int line_steps, int falls, const auto&... rest) {
  const laplace_setup setup{block, covariance, start, tolerance, steps, solver, line_steps, falls};
  return with_likelihood(
      f, [&](const user_call& call) { return laplace_draw(random, call, setup); }, rest...);
}

auto laplace_latent_solve(const auto& f, int block, const tensor& covariance, const auto&... rest) {
  return with_likelihood(
      f,
      [&](const user_call& call) {
        return laplace_moments(call, {block, covariance});
      },
      rest...);
}

auto laplace_latent_solve_tol(const auto& f, int block, const tensor& covariance, const tensor& start, real tolerance,
                              int steps, int solver, int line_steps, int falls, const auto&... rest) {
  const laplace_setup setup{block, covariance, start, tolerance, steps, solver, line_steps, falls};
  return with_likelihood(
      f, [&](const user_call& call) { return laplace_moments(call, setup); }, rest...);
}

/// One of the likelihoods that Stan has ready, on the latent vector plus `mean`.
struct count_likelihood {
  enum class family : std::uint8_t { poisson_log, bernoulli_logit, neg_binomial_2_log };

  family kind;
  const tensor& counts;
  /// The latent element of each count; but for `bernoulli_logit`, its number of trials.
  const tensor& groups;
  const tensor& mean;
  const tensor* shapes = nullptr;
};

real laplace_log_density(const count_likelihood& likelihood, const laplace_setup& setup);
tensor laplace_draw(rng& random, const count_likelihood& likelihood, const laplace_setup& setup);

/// Its calls take the terms to keep, which are all as in Stan, or else the source of a draw. Each serves with `_tol`.
template <count_likelihood::family Kind>
struct laplace_helper {
  static real run(kept_terms /*kept*/, const count_likelihood& of, const laplace_setup& setup) {
    return laplace_log_density(of, setup);
  }
  static tensor run(rng& random, const count_likelihood& of, const laplace_setup& setup) {
    return laplace_draw(random, of, setup);
  }

  auto operator()(auto&& first, const tensor& counts, const tensor& groups, const tensor& mean, int block,
                  const auto&... setup) const {
    return run(first, {Kind, counts, groups, mean}, {block, setup...});
  }
  auto operator()(auto&& first, const tensor& counts, const tensor& groups, const tensor& shapes, const tensor& mean,
                  int block, const auto&... setup) const {
    return run(first, {Kind, counts, groups, mean, &shapes}, {block, setup...});
  }
};

inline constexpr laplace_helper<count_likelihood::family::poisson_log> laplace_marginal_poisson_log_lpmf,
    laplace_marginal_tol_poisson_log_lpmf, laplace_latent_poisson_log_rng, laplace_latent_tol_poisson_log_rng;
inline constexpr laplace_helper<count_likelihood::family::bernoulli_logit> laplace_marginal_bernoulli_logit_lpmf,
    laplace_marginal_tol_bernoulli_logit_lpmf, laplace_latent_bernoulli_logit_rng,
    laplace_latent_tol_bernoulli_logit_rng;
inline constexpr laplace_helper<count_likelihood::family::neg_binomial_2_log> laplace_marginal_neg_binomial_2_log_lpmf,
    laplace_marginal_tol_neg_binomial_2_log_lpmf, laplace_latent_neg_binomial_2_log_rng,
    laplace_latent_tol_neg_binomial_2_log_rng;

}  // namespace stan_math_like::detail::lang
