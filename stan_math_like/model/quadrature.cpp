// `integrate_1d`, by Boost.Math's double-exponential rules. Each derivative is an integral of its own.
#include <boost/math/quadrature/exp_sinh.hpp>
#include <boost/math/quadrature/sinh_sinh.hpp>
#include <boost/math/quadrature/tanh_sinh.hpp>
#include <cmath>
#include <limits>

#include "stan_math_like/model/elements.hpp"
#include "stan_math_like/model/emitted.hpp"
#include "stan_math_like/model/solvers.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail::lang {
namespace {

namespace quadrature = boost::math::quadrature;

/// The second argument is the distance to the nearer end, or NaN if an end is infinite.
using plain_integrand = function_ref<double(double, double)>;

double integrate_piece(plain_integrand f, double from, double to, double tolerance) {
  // The rules keep tables of their points, which they extend under a lock of their own.
  static quadrature::sinh_sinh<double> whole_line;
  static quadrature::exp_sinh<double> half_line;
  static quadrature::tanh_sinh<double> interval;
  const auto without_distance = [&](double x) { return f(x, unset_real); };
  double error = 0;
  double magnitude = 0;
  double result = 0;
  try {
    if (std::isinf(from) && std::isinf(to)) {
      result = whole_line.integrate(without_distance, tolerance, &error, &magnitude);
    } else if (std::isinf(from) || std::isinf(to)) {
      result = half_line.integrate(without_distance, from, to, tolerance, &error, &magnitude);
    } else {
      // On (-1, 1), because Boost's releases differ in whether they rescale the error to another interval.
      const double half = to / 2 - from / 2;
      const auto stretched = [&](double /*z*/, double gap) {
        return f((gap < 0 ? from : to) - half * gap, half * gap);
      };
      result = half * interval.integrate(stretched, tolerance, &error, &magnitude);
    }
  } catch (const boost::math::evaluation_error&) {
    fail<std::domain_error>("integrate_1d", "the integrand is not finite everywhere between ", from, " and ", to);
  }
  if (error <= tolerance * magnitude) return result;
  fail<std::domain_error>("integrate_1d", "the estimated error ", error, " exceeds the relative tolerance");
}

/// Splits at zero, where integrands often have a kink or a pole, unless the rule for the whole line applies.
double integrate_plainly(plain_integrand f, double from, double to, double tolerance) {
  if (from >= 0 || to <= 0 || (std::isinf(from) && std::isinf(to))) return integrate_piece(f, from, to, tolerance);
  return integrate_piece(f, from, 0, tolerance) + integrate_piece(f, 0, to, tolerance);
}

}  // namespace

real integrate(function_ref<real(real, real)> integrand, real from, real to, double tolerance,
               const dependencies& inputs) {
  if (!(from <= to) || (from == to && std::isinf(from.val()))) {
    fail<std::domain_error>("integrate_1d", "cannot integrate from ", from.val(), " to ", to.val());
  }
  const int caller = current_location;
  // The integrand's value if `by` is 0, else its derivative by that variable.
  const auto sample = [&](tape_id by, double x, double distance) {
    const tape_scope inner;
    const var y = back_at(caller, integrand(x, distance));
    settle_checks();
    if (by == 0 || y.id() == 0) return by == 0 ? y.val() : 0;
    sweep(y.id());
    const double slope = adjoints()[by];
    for (const tape_id id : inputs.ids) adjoints()[id] = 0;
    // Far in a tail, a vanishing integrand may have the slope 0 times infinity.
    return std::isnan(slope) && y.val() == 0 ? 0 : slope;
  };
  const auto integral = [&](tape_id by) {
    if (from == to) return 0.0;
    const auto f = [&](double x, double distance) { return sample(by, x, distance); };
    return integrate_plainly(f, from.val(), to.val(), tolerance);
  };
  scalar_node result;
  result.value = integral(0);
  for (const tape_id id : inputs.ids) result.depend_on(id, integral(id));
  if (from.id() != 0 && std::isfinite(from.val())) result.depend_on(from.id(), -sample(0, from.val(), 0));
  if (to.id() != 0 && std::isfinite(to.val())) result.depend_on(to.id(), sample(0, to.val(), 0));
  return result.result();
}

}  // namespace stan_math_like::detail::lang
