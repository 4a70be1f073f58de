#include "stan_math_like/cmdstan/marginalize.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "stan_math_like/diagnostics/psis.hpp"
#include "stan_math_like/model/marginal_model.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t draws_at_mode = 1000;
/// Log ratios within this of one another differ by rounding.
constexpr double exact_spread = 1e-6;
constexpr double most_trusted_k = 0.7;
/// The errors of all add up in one ratio, though each may be harmless.
constexpr std::size_t many_latent_values = 200;

/// `log_ratios` rise.
std::string verdict_on_ratios(const std::vector<double>& log_ratios, std::size_t latent_values) {
  const std::string opening = concat("Laplace approximation, checked at ", log_ratios.size(), " draws: ");
  if (!std::isfinite(log_ratios.back()))
    return concat("Warning: ", opening, "the model rejects them all, so do not trust it.");
  if (log_ratios.size() > 1 && log_ratios.back() - log_ratios.front() <= exact_spread) return opening + "it is exact.";
  const smoothed_weights smoothed = smooth_importance_ratios(log_ratios);
  if (std::isnan(smoothed.pareto_k)) return opening + "they are too few for a Pareto k.";
  double total = 0, squares = 0;
  for (const double weight : smoothed.weights) {
    total += weight;
    squares += weight * weight;
  }
  std::string found =
      concat(opening, "Pareto k = ", fixed_text(smoothed.pareto_k, 2), ", and the importance weights are worth ",
             fixed_text(total * total / squares, 0), " draws.");
  const auto rejected = std::ranges::count(log_ratios, -HUGE_VAL);
  if (rejected > 0) found += concat(" The model rejects ", rejected, ": declare the bounds of the latent parameters.");
  if (smoothed.pareto_k > most_trusted_k) {
    found += concat(" With k above ", most_trusted_k, " the check cannot vouch for it",
                    latent_values >= many_latent_values ? ", as is usual with so many latent values" : "",
                    ". Compare a fit that marginalizes nothing.");
  }
  return rejected > 0 || smoothed.pareto_k > most_trusted_k ? "Warning: " + found : found;
}

}  // namespace

void run_marginalized(void (*method)(const method_context&), const method_context& context) {
  const arguments& given = context.settings;
  if (method == generate_quantities_method)
    throw std::invalid_argument("generate_quantities reads whole draws: leave out marginalize=");
  using enum marginal_model::purpose;
  // Chains may each have a file of initial values, but must share one density.
  const std::size_t chains = method == sample_method ? given.integer("method.sample.num_chains") : 1;
  const job_files first(given, chains, 0);
  const marginal_model target(context.target, split_at_commas(given.text("marginalize")),
                              method == optimize_method ? mode : draws,
                              method == pathfinder_method ? data_source() : first.init().values, context.say);
  method({target, given, context.record, context.say});

  rng random = context.random_for(first);
  const std::vector<double> log_ratios = target.log_ratios(draws_at_mode, random);
  if (!log_ratios.empty()) context.say(verdict_on_ratios(log_ratios, context.target.dimension() - target.dimension()));
}

}  // namespace stan_math_like::detail
