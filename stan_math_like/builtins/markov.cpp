// The forward and backward recursions, rescaled at each step so that long sequences do not underflow.
//
// One state's chance may still underflow. That is harmless if other states feed it again, but where moves are ruled out
// it may be all that explains later data. Unless a bound excludes that, the passes run again in wide numbers.
#include "stan_math_like/builtins/markov.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "stan_math_like/builtins/wide_number.hpp"
#include "stan_math_like/folding/folded_loop.hpp"
#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/fun/shifted_exponentials.hpp"
#include "stan_math_like/rev/elementwise.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/transforms/constraints.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// While every chance that is divided by is above this, what underflows stays far below the last digit.
constexpr double least_chance = 1e-100;

/// A number and its derivative along one direction.
struct sloped_number {
  sloped_number(wide_number x = 0, wide_number by = 0) : value(x), slope(by) {}
  sloped_number(double x) : value(x) {}

  friend sloped_number operator+(sloped_number a, sloped_number b) { return {a.value + b.value, a.slope + b.slope}; }
  friend sloped_number operator*(sloped_number a, sloped_number b) {
    return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  }
  friend sloped_number operator/(sloped_number a, sloped_number b) {
    const wide_number ratio = a.value / b.value;
    return {ratio, (a.slope - ratio * b.slope) / b.value};
  }

  wide_number value;
  wide_number slope;
};

double log_of_total(double x) { return std::log(x); }
double log_of_total(wide_number x) { return x.log(); }
double log_of_total(sloped_number x) { return x.value.log(); }

struct markov_chain {
  tensor log_omega;
  tensor gamma;
  tensor rho;
  const double* direction = nullptr;  // Of `log_omega`, for sloped numbers.
};

markov_chain checked_chain(const char* function, const tensor& log_omega, const tensor& gamma, const tensor& rho) {
  const int states = log_omega.rows();
  if (gamma.rows() != states || gamma.cols() != states || rho.length() != static_cast<std::size_t>(states)) {
    fail(function, "Gamma is ", describe(gamma.type()), " and rho ", describe(rho.type()), ", but there are ", states,
         " states");
  }
  validate("Gamma", gamma, constraint::row_stochastic);
  validate("rho", rho, constraint::simplex);
  return {log_omega, gamma, rho};
}

/// Its tables have one column for each observation.
template <typename Number>
class markov_passes {
 public:
  explicit markov_passes(const markov_chain& chain)
      : states(chain.log_omega.rows()),
        steps(chain.log_omega.cols()),
        chain_(chain),
        moves_(chain.gamma.values(), chain.gamma.values() + states * states),
        evidence_(states * steps),
        filtered_(states * steps) {}

  /// Returns false if doubles may not do.
  bool forward() {
    for (std::size_t n = 0; n < steps; ++n) {
      predict(n);
      if (!observe(n)) return false;
    }
    if constexpr (in_doubles) return !has_faint_state_ || is_underflow_harmless();
    return true;
  }

  void backward() {
    later_.assign(filtered_.size(), 1.0);
    for (std::size_t n = steps; n-- > 1;) {
      for (std::size_t i = 0; i < states; ++i) later_[i + (n - 1) * states] = pulled_back(n, i, &later_[n * states]);
    }
  }

  /// The chance of state i at step n and a move from it to j, given the observations so far.
  Number chance_of_move(std::size_t n, std::size_t i, std::size_t j) const { return filtered(n, i) * move(i, j); }
  Number filtered(std::size_t n, std::size_t i) const { return filtered_[i + n * states]; }
  /// A state's chance given all observations, which is also the derivative by its log density.
  Number smoothed(std::size_t position) const { return filtered_[position] * later_[position]; }

  /// Calls `use(id, derivative)` with the derivatives of the log marginal by the chain's variables.
  void for_each_derivative(const auto& use) const {
    const reader log_omega(chain_.log_omega);
    for (std::size_t i = 0; i < filtered_.size(); ++i) use(log_omega.id(i), smoothed(i));
    for (std::size_t j = 0; j < states && steps > 0; ++j) {
      use(chain_.rho[j].id(), evidence_[j] * later_[j]);
      for (std::size_t i = 0; i < states; ++i) {
        const tape_id id = chain_.gamma[i + j * states].id();
        if (id == 0) continue;
        Number total = 0.0;
        for (std::size_t at = states; at < later_.size(); at += states)
          total = total + filtered_[at - states + i] * evidence_[at + j] * later_[at + j];
        use(id, total);
      }
    }
  }

  const std::size_t states;
  const std::size_t steps;
  double log_marginal = 0;

 private:
  static constexpr bool in_doubles = std::is_same_v<Number, double>;

  const Number& move(std::size_t i, std::size_t j) const { return moves_[i + j * states]; }

  Number pulled_back(std::size_t n, std::size_t i, const Number* later) const {
    Number total = 0.0;
    for (std::size_t j = 0; j < states; ++j) total = total + move(i, j) * evidence_[j + n * states] * later[j];
    return total;
  }

  /// What a chance has lost counts times its factor in `later_`. This bounds those, by rounding up all that is faint.
  bool is_underflow_harmless() const {
    pooled_vector<double> bounds(states, 1.0);
    pooled_vector<double> earlier(states);
    for (std::size_t n = steps; n-- > 1; bounds.swap(earlier)) {
      for (std::size_t i = 0; i < states; ++i) {
        earlier[i] = pulled_back(n, i, bounds.data()) + least_chance;
        if (earlier[i] > 1 / least_chance) return false;
      }
    }
    return true;
  }

  void predict(std::size_t n) {
    for (std::size_t j = 0; j < states; ++j) {
      Number chance = n == 0 ? chain_.rho.values()[j] : 0.0;
      for (std::size_t i = 0; i < states && n > 0; ++i) chance = chance + chance_of_move(n - 1, i, j);
      filtered_[j + n * states] = chance;
      if constexpr (in_doubles) has_faint_state_ |= n > 0 && chance < least_chance;
    }
  }

  Number density(std::size_t position, double logarithm) const {
    if constexpr (in_doubles) {
      return std::exp(logarithm);
    } else if constexpr (std::is_same_v<Number, wide_number>) {
      return wide_number::exp(logarithm);
    } else {
      return Number(1.0, chain_.direction[position]) * wide_number::exp(logarithm);
    }
  }

  bool observe(std::size_t n) {
    constexpr double impossible = -std::numeric_limits<double>::infinity();
    const double* const log_densities = chain_.log_omega.values() + n * states;
    const double largest =
        std::max(*std::max_element(log_densities, log_densities + states), std::numeric_limits<double>::lowest());
    Number* const weights = &evidence_[n * states];
    Number* const now = &filtered_[n * states];
    Number total = 0.0;
    for (std::size_t j = 0; j < states; ++j) {
      weights[j] = density(j + n * states, log_densities[j] - largest);
      now[j] = now[j] * weights[j];
      total = total + now[j];
    }
    if constexpr (in_doubles) {
      if (total < least_chance) return false;
    }
    for (std::size_t j = 0; j < states; ++j) {
      now[j] = now[j] / total;
      weights[j] = weights[j] / total;
    }
    if (log_marginal != impossible) log_marginal += largest + log_of_total(total);
    return true;
  }

  const markov_chain& chain_;
  pooled_vector<Number> moves_;
  pooled_vector<Number> evidence_;  // Each state's density, over that of the observation given the earlier ones.
  pooled_vector<Number> filtered_;  // Each state's chance, given the observations so far.
  pooled_vector<Number> later_;     // The factors that turn those into the chances given all observations.
  bool has_faint_state_ = false;    // If none is, no factor exceeds 1 / least_chance.
};

/// `use(passes)`, in the cheapest numbers that do.
auto with_passes(const markov_chain& chain, bool both_ways, const auto& use) {
  const auto finish = [&](auto& passes) {
    if (both_ways) passes.backward();
    return use(passes);
  };
  if (markov_passes<double> passes(chain); passes.forward()) return finish(passes);
  markov_passes<wide_number> passes(chain);
  passes.forward();
  return finish(passes);
}

bool has_variables(const markov_chain& chain) {
  return reader(chain.log_omega).has_variables() || reader(chain.gamma).has_variables() ||
         reader(chain.rho).has_variables();
}

/// The chances are the derivatives of the log marginal by `log_omega`. Second derivatives are symmetric, so what their
/// adjoints send back is the slope of all its derivatives along those adjoints.
void reverse_smoothing(markov_chain chain, const array& chances) {
  const double* const direction = adjoints_of(chances);
  if (std::all_of(direction, direction + chances.size(), [](double x) { return x == 0; })) return;
  chain.direction = direction;
  markov_passes<sloped_number> passes(chain);
  passes.forward();
  passes.backward();
  passes.for_each_derivative([](tape_id id, const sloped_number& derivative) {
    if (id != 0) adjoints()[id] += static_cast<double>(derivative.slope);
  });
}

template <typename Number>
tensor draw_path(rng& source, const markov_passes<Number>& passes) {
  tensor path = tensor::uninitialized(line_of(base::integer, passes.steps));
  pooled_vector<Number> cumulative(passes.states);
  for (std::size_t n = passes.steps, next = 0; n-- > 0;) {
    Number total = 0.0;
    for (std::size_t i = 0; i < passes.states; ++i) {
      total = total + (n + 1 < passes.steps ? passes.chance_of_move(n, i, next) : passes.filtered(n, i));
      cumulative[i] = total;
    }
    const double share = source.uniform();
    for (next = 0; next + 1 < passes.states && static_cast<double>(cumulative[next] / total) <= share;) ++next;
    path.writable_values()[n] = static_cast<double>(next + 1);
  }
  return path;
}

/// One subject's short sequence joins a recording's scalar code, so that many can run as lanes.
bool is_short_and_traced(const markov_chain& chain) {
  constexpr std::size_t most_products = 8192;
  return chain.log_omega.length() * chain.rho.length() <= most_products &&
         (is_traced(chain.log_omega.elements()) || is_traced(chain.gamma.elements()) ||
          is_traced(chain.rho.elements()));
}

/// The forward pass. Where doubles may not do, the recording is refused or its replay fails.
var traced_marginal(const markov_chain& chain) {
  const auto require_bright = [](var chance) {
    if (!(chance >= least_chance)) throw cannot_record{"a state of a hidden Markov model is too unlikely"};
  };
  const std::size_t states = chain.rho.length(), steps = chain.log_omega.cols();
  const reader log_omega(chain.log_omega), gamma(chain.gamma), rho(chain.rho);
  const auto is_ruled_out = [](var chance) { return chance.id() == 0 && chance.val() == 0; };
  std::vector<var> filtered(states), now(states);
  var log_marginal;
  const inner_loop marked;
  for (std::size_t n = 0; n < steps; ++n) {
    var largest = log_omega[n * states], total;
    for (std::size_t j = 1; j < states; ++j)
      largest = apply_to_scalars<greater_exponent_row>(largest, var(log_omega[j + n * states]));
    for (std::size_t j = 0; j < states; ++j) {
      now[j] = n == 0 ? var(rho[j]) : var();
      for (std::size_t i = 0; i < states && n > 0; ++i) {
        if (!is_ruled_out(filtered[i]) && !is_ruled_out(gamma[i + j * states]))
          now[j] += filtered[i] * gamma[i + j * states];
      }
      if (is_ruled_out(now[j]) && n == 0) continue;
      if (n > 0) require_bright(now[j]);
      total += now[j] *= exp(log_omega[j + n * states] - largest);
    }
    require_bright(total);
    const var share = 1.0 / total;
    for (std::size_t j = 0; j < states; ++j) filtered[j] = is_ruled_out(now[j]) ? var() : now[j] * share;
    log_marginal += largest + log(total);
    marked.between_iterations(steps);
  }
  return log_marginal;
}

}  // namespace

real hmm_marginal(const tensor& log_omega, const tensor& gamma, const tensor& rho) {
  const markov_chain chain = checked_chain("hmm_marginal", log_omega, gamma, rho);
  if (is_short_and_traced(chain)) return traced_marginal(chain);
  const bool has_gradient = has_variables(chain);
  return with_passes(chain, has_gradient, [&](const auto& passes) {
    scalar_node result;
    result.value = passes.log_marginal;
    if (has_gradient)
      passes.for_each_derivative([&](tape_id id, auto slope) { result.depend_on(id, static_cast<double>(slope)); });
    return result.result();
  });
}

tensor hmm_hidden_state_prob(const tensor& log_omega, const tensor& gamma, const tensor& rho) {
  const markov_chain chain = checked_chain("hmm_hidden_state_prob", log_omega, gamma, rho);
  tensor chances = with_passes(chain, true, [&](const auto& passes) {
    return generate(log_omega.type(), [&](std::size_t i) { return static_cast<double>(passes.smoothed(i)); });
  });
  if (chances.length() == 0 || !has_variables(chain)) return chances;
  const array variables = make_variables(std::move(chances.elements()));
  reverse_pass_callback([chain, variables] { reverse_smoothing(chain, variables); });
  return {log_omega.type(), variables};
}

tensor hmm_latent_rng(rng& source, const tensor& log_omega, const tensor& gamma, const tensor& rho) {
  return with_passes(checked_chain("hmm_latent_rng", log_omega, gamma, rho), false,
                     [&](const auto& passes) { return draw_path(source, passes); });
}

}  // namespace stan_math_like::detail::lang
