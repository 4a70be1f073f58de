// Numbers of 50 digits, with Boost.Math's functions of them: the tests' source of expected values.
//
// The type is opaque, so that only wide.cpp pays for compiling Boost.
#pragma once

#include <functional>
#include <memory>

namespace stan_math_like::testing {

class wide {
 public:
  struct digits;

  wide(double value);
  explicit wide(const digits& value);

  const digits& get() const { return *digits_; }
  double rounded() const;

 private:
  std::shared_ptr<const digits> digits_;
};

wide operator+(const wide& a, const wide& b);
wide operator-(const wide& a, const wide& b);
wide operator*(const wide& a, const wide& b);
wide operator/(const wide& a, const wide& b);
wide operator-(const wide& a);
bool operator<(const wide& a, const wide& b);

wide wide_pi();
/// Over a finite interval, by Gauss's rule of 30 nodes on each of `panels` equal parts.
wide integral(const std::function<wide(const wide&)>& f, const wide& from, const wide& to, int panels = 1);

// Boost.Math's functions of the same names.
wide exp(const wide& x);
wide log(const wide& x);
wide log1p(const wide& x);
wide expm1(const wide& x);
wide sqrt(const wide& x);
wide fabs(const wide& x);
wide floor(const wide& x);
wide sin(const wide& x);
wide cos(const wide& x);
wide tan(const wide& x);
wide asin(const wide& x);
wide acos(const wide& x);
wide atan(const wide& x);
wide sinh(const wide& x);
wide cosh(const wide& x);
wide tanh(const wide& x);
wide asinh(const wide& x);
wide acosh(const wide& x);
wide atanh(const wide& x);
wide cbrt(const wide& x);
wide erf(const wide& x);
wide erfc(const wide& x);
wide lgamma(const wide& x);
wide tgamma(const wide& x);
wide digamma(const wide& x);
wide trigamma(const wide& x);
wide pow(const wide& a, const wide& b);
wide atan2(const wide& a, const wide& b);
wide gamma_p(const wide& a, const wide& b);
wide gamma_q(const wide& a, const wide& b);
wide cyl_bessel_j(const wide& a, const wide& b);
wide cyl_neumann(const wide& a, const wide& b);
wide cyl_bessel_i(const wide& a, const wide& b);
wide cyl_bessel_k(const wide& a, const wide& b);
wide ibeta(const wide& a, const wide& b, const wide& x);

}  // namespace stan_math_like::testing
