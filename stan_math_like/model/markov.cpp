// The forward and backward recursions, rescaled at each step so that long sequences do not underflow.
#include "stan_math_like/model/markov.hpp"

#include <algorithm>
#include <cmath>

#include "stan_math_like/model/constraints.hpp"
#include "stan_math_like/model/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// Its tables have one column for each observation.
struct markov_passes {
  markov_passes(const char* function, const tensor& log_omega, const tensor& gamma, const tensor& rho)
      : states(log_omega.rows()),
        steps(log_omega.cols()),
        moves(gamma.values()),
        evidence(log_omega.size()),
        filtered(log_omega.size()) {
    if (gamma.rows() != log_omega.rows() || gamma.cols() != log_omega.rows() || rho.size() != states) {
      fail(function, "Gamma is ", describe(gamma.type()), " and rho ", describe(rho.type()), ", but there are ", states,
           " states");
    }
    validate("Gamma", gamma, constraint::row_stochastic);
    validate("rho", rho, constraint::simplex);
    for (std::size_t n = 0; n < steps; ++n) filter(n, log_omega.values() + n * states, rho.values());
  }

  void filter(std::size_t n, const double* log_densities, const double* first) {
    const double largest = *std::max_element(log_densities, log_densities + states);
    double* const weights = &evidence[n * states];
    double* const now = &filtered[n * states];
    double total = 0;
    for (std::size_t j = 0; j < states; ++j) {
      double predicted = n == 0 ? first[j] : 0;
      for (std::size_t i = 0; i < states && n > 0; ++i) predicted += (now - states)[i] * moves[i + j * states];
      weights[j] = std::exp(log_densities[j] - largest);
      now[j] = predicted * weights[j];
      total += now[j];
    }
    for (std::size_t j = 0; j < states; ++j) {
      now[j] /= total;
      weights[j] /= total;
    }
    log_marginal += largest + std::log(total);
  }

  /// The factors that turn the filtered chances into those given all observations.
  pooled_vector<double> backward() const {
    pooled_vector<double> factors(filtered.size(), 1.0);
    for (std::size_t n = steps; n-- > 1;) {
      for (std::size_t i = 0; i < states; ++i) {
        double total = 0;
        for (std::size_t j = 0; j < states; ++j) {
          total += moves[i + j * states] * evidence[j + n * states] * factors[j + n * states];
        }
        factors[i + (n - 1) * states] = total;
      }
    }
    return factors;
  }

  std::size_t states;
  std::size_t steps;
  const double* moves;
  pooled_vector<double> evidence;  // Each state's density, over that of the observation given the earlier ones.
  pooled_vector<double> filtered;  // Each state's chance, given the observations so far.
  double log_marginal = 0;
};

}  // namespace

real hmm_marginal(const tensor& log_omega, const tensor& gamma, const tensor& rho) {
  const markov_passes passes("hmm_marginal", log_omega, gamma, rho);
  const pooled_vector<double> later = passes.backward();
  const std::size_t states = passes.states;
  scalar_node result;
  result.value = passes.log_marginal;
  for (std::size_t i = 0; i < later.size(); ++i) result.depend_on(log_omega[i].id(), passes.filtered[i] * later[i]);
  for (std::size_t j = 0; j < states && passes.steps > 0; ++j) {
    result.depend_on(rho[j].id(), passes.evidence[j] * later[j]);
    for (std::size_t i = 0; i < states; ++i) {
      double total = 0;
      for (std::size_t at = states; at < later.size(); at += states) {
        total += passes.filtered[at - states + i] * passes.evidence[at + j] * later[at + j];
      }
      result.depend_on(gamma[i + j * states].id(), total);
    }
  }
  return result.result();
}

tensor hmm_hidden_state_prob(const tensor& log_omega, const tensor& gamma, const tensor& rho) {
  const markov_passes passes("hmm_hidden_state_prob", log_omega, gamma, rho);
  const pooled_vector<double> later = passes.backward();
  return generate(log_omega.type(), [&](std::size_t i) { return passes.filtered[i] * later[i]; });
}

tensor hmm_latent_rng(rng& source, const tensor& log_omega, const tensor& gamma, const tensor& rho) {
  const markov_passes passes("hmm_latent_rng", log_omega, gamma, rho);
  const std::size_t states = passes.states;
  tensor path = tensor::uninitialized(line_of(base::integer, passes.steps));
  pooled_vector<double> cumulative(states);
  for (std::size_t n = passes.steps, next = 0; n-- > 0;) {
    double total = 0;
    for (std::size_t i = 0; i < states; ++i) {
      total += passes.filtered[i + n * states] * (n + 1 < passes.steps ? passes.moves[i + next * states] : 1);
      cumulative[i] = total;
    }
    next = std::upper_bound(cumulative.begin(), cumulative.end() - 1, source.uniform() * total) - cumulative.begin();
    path.writable_values()[n] = static_cast<double>(next + 1);
  }
  return path;
}

}  // namespace stan_math_like::detail::lang
