// The distribution functions that need more than a line. All are on the log scale, and have derivatives.
#pragma once

#include "stan_math_like/fun/functions.hpp"

namespace stan_math_like::detail {

/// `log_tail` where `wanted`, and elsewhere the logarithm of its complement.
inline sym tail_or_rest(sym wanted, sym log_tail) { return select(wanted, log_tail, log1m_exp(log_tail)); }

// With location 0 and scale 1.
sym log_student_cdf(sym z, sym nu);
sym log_skew_normal_cdf(sym z, sym alpha);

/// The mass between -pi and `y`.
sym log_von_mises_cdf(sym y, sym mu, sym kappa);

/// log(exp(shift^2 / 2 - shift z) Phi(z - shift)), whose two factors would overflow and underflow.
sym log_shifted_normal_tail(sym z, sym shift);
/// `shift` is the rate times the scale.
sym log_exp_mod_normal_cdf(sym z, sym shift);

/// The mean of p^m (1 - p)^n, for p from Beta(a, b).
sym log_mean_of_powers(sym a, sym b, sym m, sym n);

/// The chance that a Beta(a, b) variate exceeds an independent Beta(c, d) one.
sym log_beta_exceeds(sym a, sym b, sym c, sym d);

}  // namespace stan_math_like::detail
