// The sequential samplers from which each family's `draw` is composed.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/prob/counter_stream.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::detail::sample {

double normal(rng& source);
double exponential(rng& source);
/// With rate 1.
double gamma(rng& source, double shape);
/// The logarithm of such a draw, which does not underflow for a tiny shape.
double log_of_gamma(rng& source, double shape);
/// Throws std::domain_error, in the name of `family`, if the count might not fit an int.
double poisson(rng& source, std::string_view family, double rate);
double binomial(rng& source, double trials, double chance);
/// Each whole number from `least` to `greatest` alike.
double whole(rng& source, double least, double greatest);
double between(rng& source, double least, double greatest);
double hypergeometric(rng& source, double draws, double good, double bad);
/// Within pi of the centre, once that is reduced to [0, 2 pi).
double von_mises(rng& source, double centre, double concentration);

/// Unless `holds`, throws std::domain_error: "<family>_rng: <name> is <value>, but must be <must_be>".
void require(bool holds, std::string_view family, std::string_view name, double value, std::string_view must_be);
inline void require(rng& /*source*/, bool holds, auto... wording) { require(holds, wording...); }
void check_parameters(std::string_view family, std::span<const argument> rules, std::span<const double> values);

/// One draw per element of the parameters, of which the scalars broadcast.
std::vector<double> each(std::string_view family, double (*one)(rng&, std::span<const double>), rng& source,
                         std::span<const array> parameters);

}  // namespace stan_math_like::detail::sample
