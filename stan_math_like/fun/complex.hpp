// The functions of complex numbers. Each is two rows, for the real and the imaginary part of its result, whose
// arguments are the parts of its own. A plan computes once what the two have in common.
#pragma once

#include <array>
#include <string_view>
#include <tuple>

#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {

struct complex_sym {
  sym re, im;
};

/// One part of an analytic function, which gives its `value` and its complex `slope`.
template <typename Function, bool Imaginary>
struct analytic_row {
  static constexpr std::string_view name = Function::name;
  static sym part_of(complex_sym z) { return Imaginary ? z.im : z.re; }
  /// By the real and the imaginary part of an argument: the Cauchy-Riemann equations.
  static auto partials_from(complex_sym slope) { return std::tuple{part_of(slope), part_of({-slope.im, slope.re})}; }

  static sym value(sym x, sym y) { return part_of(Function::value({x, y})); }
  static auto partials(sym x, sym y, sym /*result*/) { return partials_from(Function::slope({x, y})); }
};

/// The same for two arguments.
template <typename Function, bool Imaginary>
struct analytic_pair_row {
  using unary = analytic_row<Function, Imaginary>;
  static constexpr std::string_view name = Function::name;
  static sym value(sym a, sym b, sym c, sym d) { return unary::part_of(Function::value({a, b}, {c, d})); }
  static auto partials(sym a, sym b, sym c, sym d, sym /*result*/) {
    const auto [first, second] = Function::slopes({a, b}, {c, d});
    return std::tuple_cat(unary::partials_from(first), unary::partials_from(second));
  }
};

/// One part of a function whose `value` is differentiated as it stands.
template <typename Function, bool Imaginary>
struct complex_part_row {
  static constexpr std::string_view name = Function::name;
  static sym value(sym x, sym y) { return analytic_row<Function, Imaginary>::value(x, y); }
};

/// `a + b`, with IEEE's sign of a zero. Plans and recordings drop a constant 0 from a plain sum, which leaves -0 where
/// the tape has +0: the other side of a branch cut.
struct signed_sum_row {
  static constexpr std::string_view name = "complex sum";
  static sym value(sym a, sym b);
  static auto partials(sym /*a*/, sym /*b*/, sym /*result*/) { return std::tuple<sym, sym>{1.0, 1.0}; }
};

/// Declares `complex_NAME`, and the rows `complex_NAME_real_row` and `complex_NAME_imag_row`.
#define STANFUSE_COMPLEX_ROWS(function, row, ...)                       \
  struct complex_##function {                                           \
    static constexpr std::string_view name = "complex " #function;      \
    __VA_ARGS__                                                         \
  };                                                                    \
  using complex_##function##_real_row = row<complex_##function, false>; \
  using complex_##function##_imag_row = row<complex_##function, true>
#define STANFUSE_ANALYTIC(function)                                                      \
  STANFUSE_COMPLEX_ROWS(function, analytic_row, static complex_sym value(complex_sym z); \
                        static complex_sym slope(complex_sym z);)
#define STANFUSE_ANALYTIC_PAIR(function)                                                                     \
  STANFUSE_COMPLEX_ROWS(function, analytic_pair_row, static complex_sym value(complex_sym z, complex_sym w); \
                        static std::array<complex_sym, 2> slopes(complex_sym z, complex_sym w);)

STANFUSE_ANALYTIC(acos);
STANFUSE_ANALYTIC(acosh);
STANFUSE_ANALYTIC(asin);
STANFUSE_ANALYTIC(asinh);
STANFUSE_ANALYTIC(atan);
STANFUSE_ANALYTIC(atanh);
STANFUSE_ANALYTIC(cos);
STANFUSE_ANALYTIC(cosh);
STANFUSE_ANALYTIC(exp);
STANFUSE_ANALYTIC(log);
STANFUSE_ANALYTIC(log10);
STANFUSE_ANALYTIC(sin);
STANFUSE_ANALYTIC(sinh);
STANFUSE_ANALYTIC(sqrt);
STANFUSE_ANALYTIC(tan);
STANFUSE_ANALYTIC(tanh);
STANFUSE_ANALYTIC_PAIR(divide);
STANFUSE_ANALYTIC_PAIR(pow);
STANFUSE_COMPLEX_ROWS(proj, complex_part_row, static complex_sym value(complex_sym z););
/// Its arguments are the size and the angle.
STANFUSE_COMPLEX_ROWS(polar, complex_part_row, static complex_sym value(complex_sym given););

#undef STANFUSE_ANALYTIC_PAIR
#undef STANFUSE_ANALYTIC
#undef STANFUSE_COMPLEX_ROWS

}  // namespace stan_math_like::detail
