// Forwards to Boost.
#include "test/prob/wide.hpp"

#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/acosh.hpp>
#include <boost/math/special_functions/asinh.hpp>
#include <boost/math/special_functions/atanh.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/cbrt.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>

namespace stan_math_like::testing {

using fifty_digits = boost::multiprecision::cpp_bin_float_50;

struct wide::digits {
  fifty_digits value;
};

namespace {
wide wrap(const fifty_digits& x) { return wide(wide::digits{x}); }
const fifty_digits& unwrap(const wide& x) { return x.get().value; }
}  // namespace

wide::wide(double value) : wide(digits{value}) {}
wide::wide(const digits& value) : digits_(std::make_shared<digits>(value)) {}
double wide::rounded() const { return static_cast<double>(digits_->value); }

wide operator+(const wide& a, const wide& b) { return wrap(unwrap(a) + unwrap(b)); }
wide operator-(const wide& a, const wide& b) { return wrap(unwrap(a) - unwrap(b)); }
wide operator*(const wide& a, const wide& b) { return wrap(unwrap(a) * unwrap(b)); }
wide operator/(const wide& a, const wide& b) { return wrap(unwrap(a) / unwrap(b)); }
wide operator-(const wide& a) { return wrap(-unwrap(a)); }
bool operator<(const wide& a, const wide& b) { return unwrap(a) < unwrap(b); }

wide wide_pi() { return wrap(boost::math::constants::pi<fifty_digits>()); }

wide integral(const std::function<wide(const wide&)>& f, const wide& from, const wide& to, int panels) {
  using rule = boost::math::quadrature::gauss<fifty_digits, 30>;
  const wide half = (to - from) / (2 * panels);
  wide sum = 0;
  for (int panel = 0; panel < panels; ++panel) {
    const wide centre = from + (2 * panel + 1) * half;
    for (std::size_t i = 0; i < rule::weights().size(); ++i) {
      const wide offset = half * wrap(rule::abscissa()[i]);
      sum = sum + wrap(rule::weights()[i]) * (f(centre - offset) + f(centre + offset));
    }
  }
  return sum * half;
}

wide exp(const wide& x) { return wrap(boost::multiprecision::exp(unwrap(x))); }
wide log(const wide& x) { return wrap(boost::multiprecision::log(unwrap(x))); }
wide log1p(const wide& x) { return wrap(boost::math::log1p(unwrap(x))); }
wide expm1(const wide& x) { return wrap(boost::math::expm1(unwrap(x))); }
wide sqrt(const wide& x) { return wrap(boost::multiprecision::sqrt(unwrap(x))); }
wide fabs(const wide& x) { return wrap(boost::multiprecision::fabs(unwrap(x))); }
wide floor(const wide& x) { return wrap(boost::multiprecision::floor(unwrap(x))); }
wide sin(const wide& x) { return wrap(boost::multiprecision::sin(unwrap(x))); }
wide cos(const wide& x) { return wrap(boost::multiprecision::cos(unwrap(x))); }
wide tan(const wide& x) { return wrap(boost::multiprecision::tan(unwrap(x))); }
wide asin(const wide& x) { return wrap(boost::multiprecision::asin(unwrap(x))); }
wide acos(const wide& x) { return wrap(boost::multiprecision::acos(unwrap(x))); }
wide atan(const wide& x) { return wrap(boost::multiprecision::atan(unwrap(x))); }
wide sinh(const wide& x) { return wrap(boost::multiprecision::sinh(unwrap(x))); }
wide cosh(const wide& x) { return wrap(boost::multiprecision::cosh(unwrap(x))); }
wide tanh(const wide& x) { return wrap(boost::multiprecision::tanh(unwrap(x))); }
wide asinh(const wide& x) { return wrap(boost::math::asinh(unwrap(x))); }
wide acosh(const wide& x) { return wrap(boost::math::acosh(unwrap(x))); }
wide atanh(const wide& x) { return wrap(boost::math::atanh(unwrap(x))); }
wide cbrt(const wide& x) { return wrap(boost::math::cbrt(unwrap(x))); }
wide erf(const wide& x) { return wrap(boost::math::erf(unwrap(x))); }
wide erfc(const wide& x) { return wrap(boost::math::erfc(unwrap(x))); }
wide lgamma(const wide& x) { return wrap(boost::math::lgamma(unwrap(x))); }
wide tgamma(const wide& x) { return wrap(boost::math::tgamma(unwrap(x))); }
wide digamma(const wide& x) { return wrap(boost::math::digamma(unwrap(x))); }
wide trigamma(const wide& x) { return wrap(boost::math::trigamma(unwrap(x))); }
wide pow(const wide& a, const wide& b) { return wrap(boost::multiprecision::pow(unwrap(a), unwrap(b))); }
wide atan2(const wide& a, const wide& b) { return wrap(boost::multiprecision::atan2(unwrap(a), unwrap(b))); }
wide gamma_p(const wide& a, const wide& b) { return wrap(boost::math::gamma_p(unwrap(a), unwrap(b))); }
wide gamma_q(const wide& a, const wide& b) { return wrap(boost::math::gamma_q(unwrap(a), unwrap(b))); }
wide cyl_bessel_j(const wide& a, const wide& b) { return wrap(boost::math::cyl_bessel_j(unwrap(a), unwrap(b))); }
wide cyl_neumann(const wide& a, const wide& b) { return wrap(boost::math::cyl_neumann(unwrap(a), unwrap(b))); }
wide cyl_bessel_i(const wide& a, const wide& b) { return wrap(boost::math::cyl_bessel_i(unwrap(a), unwrap(b))); }
wide cyl_bessel_k(const wide& a, const wide& b) { return wrap(boost::math::cyl_bessel_k(unwrap(a), unwrap(b))); }
wide ibeta(const wide& a, const wide& b, const wide& x) {
  return wrap(boost::math::ibeta(unwrap(a), unwrap(b), unwrap(x)));
}

}  // namespace stan_math_like::testing
