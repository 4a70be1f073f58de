// An element that a loop has masked may hold any parameters, so each test of rejection is false for NaN.
#include "stan_math_like/prob/counter_stream.hpp"

#include <algorithm>
#include <utility>

#include "stan_math_like/fun/functions.hpp"

namespace stan_math_like::detail::sample {
namespace {

using proposal = std::pair<sym, sym>;

/// Counts with a smaller mean are drawn by inversion.
constexpr double least_mean_to_reject = 16;

/// By Stirling's series. It is off by 3e-4 at 0 and 4e-6 at 1, which such a mean makes less than 1e-10 of the mass.
sym log_factorial_of_count(sym k) {
  const sym x = k + 1.0, inverse = 1.0 / x;
  return (x - 0.5) * log(x) - x + constants::half_log_two_pi +
         inverse * polynomial(square(inverse), {1.0 / 12, -1.0 / 360, 1.0 / 1260});
}

/// For |x| <= pi / 2, where the series to x^21 is exact to 2e-18. The C library's takes one element at a time.
sym sine_near_zero(sym x) {
  sym series = 1.0;
  for (int k = 20; k > 0; k -= 2) series = 1.0 + series * (x * x * (-1.0 / (k * (k + 1))));
  return x * series;
}

/// Marsaglia and Tsang's rejection, for a shape of at least 1. At a huge one its terms cancel, and leave a series.
sym gamma_from_one(counter_stream& source, sym shape) {
  const sym d = shape - 1.0 / 3, width = 1.0 / (3.0 * sqrt(d)), huge = d > 1e6;
  const sym t = source.until_accepted(shape >= 1.0, [&] {
    const sym z = normal(source), t = z * width;
    const sym plain = 0.5 * z * z + d * (3.0 * log_one_plus(t) - t * (3.0 + t * (3.0 + t)));
    const sym series = -3.0 * t * t * (d * t * t) * (1.0 / 4 - t * (1.0 / 5 - t / 6.0));
    return proposal{t, t <= -1.0 || log(source.uniform()) > select(huge, series, plain)};
  });
  return select(huge, d + d * t * (3.0 + t * (3.0 + t)), d * (1.0 + t) * square(1.0 + t));
}

/// Walks up from 0, whose mass is `first`. `ratio(k)` takes the mass of k - 1 to that of k.
sym count_by_inversion(counter_stream& source, sym wanted, sym first, auto ratio) {
  using state = std::array<sym, 3>;
  return iterate(
      25, state{0.0, first, select(wanted, source.uniform() - first, 0.0)},
      [](const state& s) { return s[2] > 0.0 && s[1] > 1e-18; },
      [&](const state& s) {
        // Four counts at a step, since a step's own cost is that of two.
        auto [k, mass, left] = s;
        for (int ahead = 1; ahead <= 4; ++ahead) {
          k += left > 0.0;
          mass *= ratio(s[0] + ahead);
          left -= mass;
        }
        return state{k, mass, left};
      })[0];
}

/// The hat of Hörmann's transformed rejection (1993), under his letters.
struct transformed_hat {
  sym a, b, centre, height;
};

sym count_by_rejection(counter_stream& source, sym wanted, const transformed_hat& hat, sym most, auto log_mass) {
  return source.until_accepted(wanted, [&] {
    const sym u = source.uniform() - 0.5, inverse = 1.0 / (0.5 - fabs(u));
    const sym k = floor((2.0 * hat.a * inverse + hat.b) * u + hat.centre);
    const sym level = source.uniform() * hat.height / (hat.a * square(inverse) + hat.b);
    return proposal{k, k < 0.0 || k > most || log(level) > log_mass(k)};
  });
}

}  // namespace

void counter_stream::require_rules(std::span<const argument> rules, std::initializer_list<sym> parameters) {
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const rule allowed = rules[i].allowed.must_be.empty() ? rules::finite : rules[i].allowed;
    const sym x = parameters.begin()[i];
    require(x >= std::max(allowed.least, rules::finite.least) &&
            x <= std::min(allowed.greatest, rules::finite.greatest));
  }
}

sym counter_stream::checked(sym draw) const { return select(valid_, draw, constants::nan); }

// Box and Muller's.
sym normal(counter_stream& source) {
  const sym radius = sqrt(2.0 * exponential(source));
  return radius * sine_near_zero(constants::pi * (source.uniform() - 0.5));
}

sym exponential(counter_stream& source) { return -log(source.uniform()); }

sym gamma(counter_stream& source, sym shape) {
  const sym small = shape < 1.0, raised = gamma_from_one(source, shape + small);
  return only_where(
      small, [&] { return raised * exp(-exponential(source) / shape); }, raised);
}

sym log_of_gamma(counter_stream& source, sym shape) {
  const sym small = shape < 1.0, raised = log(gamma_from_one(source, shape + small));
  return only_where(
      small, [&] { return raised - exponential(source) / shape; }, raised);
}

sym poisson(counter_stream& source, std::string_view /*family*/, sym rate) {
  source.require(rate < 0x1p30);
  const sym small = rate < least_mean_to_reject, log_rate = log(rate);
  const sym b = 0.931 + 2.53 * sqrt(rate);
  const transformed_hat hat{-0.059 + 0.02483 * b, b, rate + 0.43, 1.1239 + 1.1328 / (b - 3.4)};
  const sym walked = count_by_inversion(source, small, exp(-rate), [&](sym k) { return rate / k; });
  return select(small, walked,
                count_by_rejection(source, !small && rate <= 0x1p30, hat, constants::infinity,
                                   [&](sym k) { return k * log_rate - rate - log_factorial_of_count(k); }));
}

// It counts the rarer outcome.
sym binomial(counter_stream& source, sym trials, sym chance) {
  const sym p = lesser(chance, 1.0 - chance), odds = p / (1.0 - p), log_odds = log(odds), mean = trials * p;
  const sym small = mean < least_mean_to_reject;
  const sym spread = sqrt(mean * (1.0 - p)), b = 1.15 + 2.53 * spread, mode = floor(mean + p);
  const transformed_hat hat{-0.0873 + 0.0248 * b + 0.01 * p, b, mean + 0.5, (2.83 + 5.1 / b) * spread};
  const auto log_weight = [&](sym k) {
    return (k - mode) * log_odds - log_factorial_of_count(k) - log_factorial_of_count(trials - k);
  };
  const sym peak = only_where(
      !small, [&] { return log_weight(mode); }, 0.0);
  const sym walked = count_by_inversion(source, small, exp(trials * log_one_plus(-p)),
                                        [&](sym k) { return odds * (trials - k + 1.0) / k; });
  const sym tried = count_by_rejection(source, !small, hat, trials, [&](sym k) { return log_weight(k) - peak; });
  const sym rarer = select(small, lesser(walked, trials), tried);
  return select(chance > 0.5, trials - rarer, rarer);
}

sym whole(counter_stream& source, sym least, sym greatest) {
  return lesser(least + floor(source.uniform() * (greatest - least + 1.0)), greatest);
}

// The width may overflow, and its half cannot.
sym between(counter_stream& source, sym least, sym greatest) {
  const sym half_way = (0.5 * greatest - 0.5 * least) * source.uniform();
  return lesser(least + half_way + half_way, greatest);
}

}  // namespace stan_math_like::detail::sample
