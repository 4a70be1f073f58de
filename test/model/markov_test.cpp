// Hidden Markov models whose chances leave the range of doubles, against sums over their paths.
#include <numeric>

#include "test/model/support.hpp"

namespace stan_math_like::detail::lang {
namespace {

tensor matrix_variables(int rows, int cols, const numbers& values) {
  return {shape(base::matrix, {rows, cols}), make_variables(vector_of(values).elements())};
}

numbers adjoints_in(const tensor& x) { return {adjoints_of(x.elements()), adjoints_of(x.elements()) + x.size()}; }

/// Starts in state 1, which it leaves for good with chance 0.1. The data favour state 2 by `gap` for `stretch` steps,
/// and then state 1 for as many. Path k spends k steps in state 1.
struct change_point {
  change_point(int stretch, double gap) : steps(2 * stretch + 1), log_omega(2 * steps), chances(steps + 1) {
    for (int n = 1; n < steps; ++n) log_omega[2 * n + (n <= stretch ? 0 : 1)] = -gap;
    for (int k = 1; k <= steps; ++k) {
      for (int n = 0; n < steps; ++n) chances[k] += log_omega[2 * n + (n < k ? 0 : 1)];
      chances[k] += gap * stretch;
      chances[k] = std::exp(chances[k]) * std::pow(0.9, k - 1) * (k < steps ? 0.1 : 1);
      total += chances[k];
    }
    for (double& chance : chances) chance /= total;
    log_marginal = std::log(total) - gap * stretch;
  }

  /// The chance of state 1 at step n, from 0.
  double still_first(int n) const { return std::accumulate(chances.begin() + n + 1, chances.end(), 0.0); }

  int steps;
  numbers log_omega;
  numbers chances;
  double total = 0;
  double log_marginal;
};

const numbers one_way{0.9, 0, 0.1, 1};

TEST(Markov, StateThatUnderflowsStillCountsLater) {
  for (const auto& [stretch, gap] : {std::pair{3, 1.0}, {10, 24.0}, {10, 73.0}, {12, 500.0}, {1, 4096.0}}) {
    const change_point exact(stretch, gap);
    const tape_scope tape;
    const tensor log_omega = matrix_variables(2, exact.steps, exact.log_omega);
    const tensor moves = matrix_variables(2, 2, one_way);
    const real result = hmm_marginal(log_omega, moves, vector_of({1, 0}));
    EXPECT_NEAR(result.val(), exact.log_marginal, 1e-11);
    const tensor chances = hmm_hidden_state_prob(log_omega, moves, vector_of({1, 0}));
    result.grad();
    double stays = 0;
    for (int n = 0; n < exact.steps; ++n) {
      EXPECT_NEAR(adjoints_in(log_omega)[2 * n], exact.still_first(n), 1e-11);
      EXPECT_NEAR(chances[2 * n + 1].val(), 1 - exact.still_first(n), 1e-11);
      stays += n > 0 ? exact.still_first(n) : 0;
    }
    EXPECT_NEAR(adjoints_in(moves)[0], stays / 0.9, 1e-10);
  }
}

TEST(Markov, DrawsVisitAStateThatUnderflowed) {
  const change_point exact(12, 500);
  const tape_scope tape;
  const tensor log_omega = matrix_variables(2, exact.steps, exact.log_omega);
  const tensor moves = matrix_variables(2, 2, one_way);
  rng random(1);
  int hits = 0;
  for (int i = 0; i < 2000; ++i) hits += hmm_latent_rng(random, log_omega, moves, vector_of({1, 0}))[12] == 1 ? 1 : 0;
  EXPECT_NEAR(hits / 2000.0, exact.still_first(12), 0.04);
}

TEST(Markov, StateThatIsRuledOutMayFitFarBetter) {
  const tape_scope tape;
  const tensor log_omega = matrix_variables(2, 3, {-900, 0, -900, 0, -900, 0});
  const real result = hmm_marginal(log_omega, tensor_of({base::matrix, {2, 2}}, {1, 0, 0, 1}), vector_of({1, 0}));
  result.grad();
  EXPECT_NEAR(result.val(), -2700, 1e-11);
  EXPECT_THAT(adjoints_in(log_omega), Pointwise(DoubleNear(1e-14), numbers{1, 0, 1, 0, 1, 0}));
}

TEST(Markov, StateThatUnderflowsFromBothEndsStillCounts) {
  const tensor log_omega = tensor_of({base::matrix, {2, 14}}, [] {
    numbers values{0, -1000};
    for (int n = 0; n < 12; ++n) values.insert(values.end(), {-200, 0});
    values.insert(values.end(), {0, -1000});
    return values;
  }());
  const tensor stays = tensor_of({base::matrix, {2, 2}}, {1, 0, 0, 1});
  EXPECT_NEAR(hmm_marginal(log_omega, stays, vector_of({0.5, 0.5})).val(), std::log(0.5) - 2000, 1e-11);
}

TEST(Markov, ImpossibleDataHaveNoMass) {
  const tensor log_omega = tensor_of({base::matrix, {2, 2}}, {-INFINITY, 0, 0, 0});
  EXPECT_EQ(hmm_marginal(log_omega, tensor_of({base::matrix, {2, 2}}, one_way), vector_of({1, 0})).val(), -INFINITY);
}

TEST(Markov, SlopeOfAStatesChanceIsACovariance) {
  for (const double gap : {1.0, 500.0}) {
    const change_point exact(5, gap);
    const tape_scope tape;
    const tensor log_omega = matrix_variables(2, exact.steps, exact.log_omega);
    hmm_hidden_state_prob(log_omega, matrix_variables(2, 2, one_way), vector_of({1, 0}))[8].grad();
    for (int n = 0; n < exact.steps; ++n) {
      const double covariance = exact.still_first(std::max(n, 4)) - exact.still_first(n) * exact.still_first(4);
      EXPECT_NEAR(adjoints_in(log_omega)[2 * n], covariance, 1e-11);
      EXPECT_NEAR(adjoints_in(log_omega)[2 * n + 1], -covariance, 1e-11);
    }
  }
  const auto of_all = [](const tensor& x) {
    const tensor moves = stochastic_row_constrain(to_matrix(head(x, 6), 3, 2));
    return mixed(hmm_hidden_state_prob(to_matrix(x, 3, 4), moves, softmax(tail(x, 3))));
  };
  expect_gradient(of_all, scattered(12));
}

}  // namespace
}  // namespace stan_math_like::detail::lang
