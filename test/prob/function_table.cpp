// Every element-wise function: its definition, points in its body and tails, and its edges.
#include <cmath>

#include "stan_math_like/fun/functions.hpp"
#include "test/prob/tables.hpp"

namespace stan_math_like::testing {
namespace {

using namespace detail;

template <typename Row, std::size_t... I>
constexpr function_row both_calls(std::index_sequence<I...> /*arguments*/) {
  return {&primitive_of<Row>, [](const var* x) { return apply_to_scalars<Row>(x[I]...); }};
}

template <typename Row>
constexpr function_row row_of = both_calls<Row>(std::make_index_sequence<primitive_of<Row>.arity>{});

std::vector<point> singles(std::initializer_list<double> values) {
  std::vector<point> points;
  for (const double x : values) points.push_back({x});
  return points;
}

/// Only a start for `root_near`, which owes it no digit.
template <typename Row>
double guess_of(const auto&... x) {
  return evaluate_row(primitive_of<Row>, {x.rounded()...}).value;
}

wide truncated(W x) { return x < 0 ? -floor(-x) : floor(x); }
wide sigmoid(W x) { return 1 / (1 + exp(-x)); }
wide log_beta_of(W a, W b) { return lgamma(a) + lgamma(b) - lgamma(a + b); }
wide log_choose_of(W n, W k) { return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1); }
wide product_of_steps(W x, W n, int step) { return n < 1 ? wide(1) : x * product_of_steps(x + step, n - 1, step); }

wide normal_quantile_of(W p) {
  return root_near([&](W z) { return log(normal_cdf_of(z) / p); }, guess_of<inv_Phi_row>(p));
}

template <typename Row>
wide lambert_of(W x) {
  return root_near([&](W w) { return w * exp(w) / x - 1; }, guess_of<Row>(x));
}

wide gauss_series_of(W a1, W a2, W b, W z) {
  if (z < -0.5) return pow(1 - z, -a2) * gauss_series_of(b - a1, a2, b, z / (z - 1));
  wide sum = 1;
  wide term = 1;
  for (int k = 0; 1e-45 < fabs(term); ++k) {
    term = term * (a1 + k) * (a2 + k) * z / ((b + k) * (k + 1));
    sum = sum + term;
  }
  return sum;
}

function_entry absorbing_nan(function_entry entry) {
  entry.absorbs_nan = true;
  return entry;
}

std::vector<function_entry> elementary_entries() {
  const std::vector<point> positives = singles({1.7, 1e-30, 0.3, 1.0000001, 8, 1e30});
  const std::vector<point> near_halves = singles({0.3, -0.3, 2.7, -2.7, 0.49999999999999994, 123456.501});
  const std::vector<point> pairs{{1.5, 0.4}, {-2, 3.25}, {7.1, -2}, {-1e-9, -3e-9}};
  return {
      {row_of<exp_row>,
       "r",
       +[](W x) { return exp(x); },
       singles({0.5, -700, -1e-9, 0, 30, 709}),
       {{{-inf}, 0, {0}}, {{710}, inf}}},
      {row_of<log_row>, "r", +[](W x) { return log(x); }, positives, {{{0}, -inf}, {{-1}, not_a_number}}},
      {row_of<log2_row>, "r", +[](W x) { return log(x) / log(wide(2)); }, positives},
      {row_of<log10_row>, "r", +[](W x) { return log(x) / log(wide(10)); }, positives},
      {row_of<sqrt_row>, "r", +[](W x) { return sqrt(x); }, positives, {{{0}, 0}, {{-1}, not_a_number}}},
      {row_of<cbrt_row>, "r", +[](W x) { return cbrt(x); }, singles({2, -27, 1e-30})},
      {row_of<square_row>, "r", +[](W x) { return x * x; }, near_halves},
      {row_of<inv_row>, "r", +[](W x) { return 1 / x; }, positives, {{{0}, inf}}},
      {row_of<inv_square_row>, "r", +[](W x) { return 1 / (x * x); }, positives},
      {row_of<inv_sqrt_row>, "r", +[](W x) { return 1 / sqrt(x); }, positives},
      {row_of<fabs_row>, "r", +[](W x) { return fabs(x); }, near_halves, {{{0}, 0, {0}}}},
      {row_of<abs_row>, "r", +[](W x) { return fabs(x); }, near_halves},
      {row_of<floor_row>, "r", +[](W x) { return floor(x); }, near_halves, {{{-2}, -2, {0}}}},
      {row_of<ceil_row>, "r", +[](W x) { return -floor(-x); }, near_halves, {{{2}, 2, {0}}}},
      {row_of<trunc_row>, "r", truncated, near_halves},
      {row_of<to_int_row>, "r", truncated, near_halves},
      {row_of<round_row>,
       "r",
       +[](W x) { return truncated(x + (x < 0 ? -0.5 : 0.5)); },
       near_halves,
       {{{2.5}, 3}, {{-0.5}, -1}, {{inf}, inf}}},
      absorbing_nan({row_of<step_row>, "r", {}, {}, {{{2}, 1, {0}}, {{0}, 1}, {{-1e-9}, 0}}}),
      absorbing_nan({row_of<int_step_row>, "r", {}, {}, {{{2}, 1, {0}}, {{0}, 0}, {{not_a_number}, 0}}}),
      absorbing_nan({row_of<is_nan_row>, "r", {}, {}, {{{2}, 0, {0}}, {{inf}, 0}, {{not_a_number}, 1}}}),
      absorbing_nan({row_of<is_inf_row>, "r", {}, {}, {{{2}, 0, {0}}, {{-inf}, 1}, {{not_a_number}, 0}}}),
      absorbing_nan({row_of<fmin_row>,
                     "rr",
                     +[](W a, W b) { return a < b ? a : b; },
                     pairs,
                     {{{not_a_number, 2}, 2, {0, 1}}, {{2, not_a_number}, 2, {1, 0}}}}),
      absorbing_nan({row_of<fmax_row>,
                     "rr",
                     +[](W a, W b) { return a < b ? b : a; },
                     pairs,
                     {{{not_a_number, 2}, 2, {0, 1}}, {{2, not_a_number}, 2, {1, 0}}}}),
      {row_of<fdim_row>, "rr", +[](W a, W b) { return b < a ? a - b : 0; }, pairs},
      {row_of<fmod_row>, "rr", +[](W a, W b) { return a - b * truncated(a / b); }, pairs},
      {row_of<hypot_row>,
       "rr",
       +[](W a, W b) { return sqrt(a * a + b * b); },
       pairs,
       {{{3e200, 4e200}, 5e200, {0.6, 0.8}}}},
      {row_of<fma_row>, "rrr", +[](W a, W b, W c) { return a * b + c; }, {{2, 0.3, -4}, {-1e3, 0.1, 7}}},
      {row_of<pow_row>,
       "rr",
       +[](W a, W b) { return pow(a, b); },
       {{1.7, 0.3}, {0.02, -2.6}, {3, 2}, {9, 0.5}, {1.1, -16}, {5, 3.5}, {1e-20, 7.3}, {1.001, 4000}},
       {{{0, 2.3}, 0, {0, 0}},
        {{0, 0.4}, 0, {0, 0}},
        {{0, 1}, 0, {1, 0}},
        {{0, 0}, 1, {0, 0}},
        {{0, -1.3}, inf},
        {{-2, 3}, -8},
        {{-2, -18}, 0x1p-18},
        {{-2, 0.5}, not_a_number},
        {{1, inf}, 1}}},
      {row_of<exp2_row>, "r", +[](W x) { return pow(wide(2), x); }, singles({0.3, -1000.5, 10})},
      {row_of<ldexp_row>,
       "ri",
       +[](W x, W n) { return x * pow(wide(2), n); },
       {{0.3, 4}, {-7, -3}},
       {{{0x1p-1000, 1500}, 0x1p500}, {{0, 5000}, 0}}},
      {row_of<expm1_row>, "r", +[](W x) { return expm1(x); },
       singles({0.5, 1e-200, -1e-9, 0.349, -0.349, -0.351, -30, 700})},
      {row_of<log1p_row>, "r", +[](W x) { return log1p(x); }, singles({0.5, 1e-200, -0.999999, 1e200}), {{{-1}, -inf}}},
      {row_of<log1m_row>, "r", +[](W x) { return log1p(-x); }, singles({0.5, 1e-200, 0.999999, -1e200}), {{{1}, -inf}}},
      {row_of<multiply_log_row>,
       "rr",
       +[](W a, W b) { return a * log(b); },
       {{2, 0.3}, {0, 4}},
       {{{0, 0}, 0, {0, 0}}, {{1, 0}, -inf}}},
      {row_of<lmultiply_row>, "rr", +[](W a, W b) { return a * log(b); }, {{-2, 0.3}}, {{{0, 0}, 0, {0, 0}}}},
  };
}

std::vector<function_entry> trigonometric_entries() {
  const std::vector<point> angles = singles({0.7, -1e-4, -2, 100.5});
  const std::vector<point> sines = singles({0.7, -1e-4, -0.999999999});
  const std::vector<point> wide_range = singles({0.7, -1e-4, -3, 19, -21, 710});
  return {
      {row_of<sin_row>, "r", +[](W x) { return sin(x); }, angles},
      {row_of<cos_row>, "r", +[](W x) { return cos(x); }, angles},
      {row_of<tan_row>, "r", +[](W x) { return tan(x); }, angles},
      {row_of<asin_row>, "r", +[](W x) { return asin(x); }, sines, {{{1.1}, not_a_number}}},
      {row_of<acos_row>, "r", +[](W x) { return acos(x); }, sines},
      {row_of<atan_row>, "r", +[](W x) { return atan(x); }, wide_range},
      {row_of<atan2_row>, "rr", +[](W y, W x) { return atan2(y, x); }, {{1, 2}, {-1, -2}, {3, -1e-3}}},
      {row_of<sinh_row>, "r", +[](W x) { return sinh(x); }, wide_range},
      {row_of<cosh_row>, "r", +[](W x) { return cosh(x); }, wide_range},
      {row_of<tanh_row>,
       "r",
       +[](W x) { return tanh(x); },
       singles({0.7, -1e-9, 0, -3, 19}),
       {{{300}, 1, {4 * std::exp(-600)}}}},
      {row_of<asinh_row>, "r", +[](W x) { return asinh(x); }, singles({0.7, -1e-9, -1e200})},
      {row_of<acosh_row>, "r", +[](W x) { return acosh(x); }, singles({1.7, 1.00000001, 1e200}), {{{1}, 0}}},
      {row_of<atanh_row>, "r", +[](W x) { return atanh(x); }, sines, {{{-1}, -inf}}},
  };
}

std::vector<function_entry> log_scale_entries() {
  const std::vector<point> logits = singles({0.8, 0, -1e-9, -5, 37, -37});
  const double tiny = std::exp(-700);
  return {
      {row_of<inv_logit_row>, "r", sigmoid, logits, {{{-700}, tiny, {tiny}}, {{700}, 1, {tiny}}, {{-inf}, 0, {0}}}},
      {row_of<logit_row>,
       "r",
       +[](W p) { return log(p / (1 - p)); },
       singles({0.2, 0.5, 0.5000001, 1e-305, 0.999999999}),
       {{{0}, -inf}, {{1}, inf}, {{1.5}, not_a_number}, {{-0.5}, not_a_number}}},
      {row_of<log1p_exp_row>,
       "r",
       +[](W x) { return log1p(exp(x)); },
       logits,
       {{{800}, 800, {1}}, {{-700}, tiny, {tiny}}}},
      {row_of<log_inv_logit_row>,
       "r",
       +[](W x) { return log(sigmoid(x)); },
       singles({0.8, 0, -5, 20}),
       {{{-800}, -800, {1}}, {{700}, -tiny, {tiny}}}},
      {row_of<log1m_inv_logit_row>, "r", +[](W x) { return -log1p(exp(x)); }, logits},
      {row_of<log1m_exp_row>,
       "r",
       +[](W x) { return log1p(-exp(x)); },
       singles({-0.5, -1e-15, -0.7, -40, -700}),
       {{{0}, -inf}, {{1}, not_a_number}, {{-inf}, 0, {0}}}},
      {row_of<log_sum_exp_row>,
       "rr",
       +[](W a, W b) { return log(exp(a) + exp(b)); },
       {{0.3, 2}, {1, 1}, {-900, -920}, {900, 899}},
       {{{-inf, 2}, 2, {0, 1}}, {{-inf, -inf}, -inf}, {{inf, inf}, inf}}},
      {row_of<log_diff_exp_row>,
       "rr",
       +[](W a, W b) { return log(exp(a) - exp(b)); },
       {{2, 0.3}, {1e-9, 0}, {-900, -920}},
       {{{2, -inf}, 2, {1, 0}}, {{-inf, -inf}, -inf}, {{1, 1}, -inf}, {{1, 2}, not_a_number}}},
      {row_of<log_inv_logit_diff_row>,
       "rr",
       +[](W a, W b) { return log(sigmoid(a) - sigmoid(b)); },
       {{2, 0.3}, {31, 30}, {-700, -701}},
       {{{inf, 0}, -std::log(2), {0, -0.5}}}},
      {row_of<log_mix_row>,
       "rrr",
       +[](W p, W a, W b) { return log(p * exp(a) + (1 - p) * exp(b)); },
       {{0.3, -1, -2}, {1e-9, -900, -920}, {0.9, 3, 3.5}},
       {{{0, 0, -900}, -900}, {{0.5, -inf, 0}, -std::log(2), {-2, 0, 1}}}},
      {row_of<inv_cloglog_row>, "r", +[](W x) { return -expm1(-exp(x)); }, singles({0.3, -50, 3}), {{{800}, 1, {0}}}},
      {row_of<binary_log_loss_row>,
       "ir",
       +[](W y, W p) { return -log(y < 1 ? 1 - p : p); },
       {{1, 0.3}, {0, 0.3}, {0, 1e-12}}},
  };
}

std::vector<function_entry> gamma_entries() {
  const std::vector<point> shapes =
      singles({3.3, 1e-12, 0.4999, 0.5, 0.999999, 1.3, 1.5, 2.000001, 5.5, 7.49, 7.5, 40, 1e12, -0.3, -4.6});
  const std::vector<point> sizes{{2.5, 0.7}, {1e-5, 3}, {9, 9}, {1e9, 0.5}, {300, 4000}};
  const std::vector<point> factors{{2.5, 3}, {-3.5, 6}, {0.1, 100}, {4, 0}, {-2, 5}, {3, 6}};
  const std::vector<point> gamma_points{{2.5, 1.5}, {0.1, 1e-5}, {1, 3}, {3, 25}, {30, 12}, {800, 830}};
  const tolerance several_steps{1e-12};
  return {
      {row_of<lgamma_row>,
       "r",
       +[](W x) { return lgamma(x); },
       shapes,
       {{{1}, 0}, {{2}, 0}, {{0}, inf}, {{-3}, inf}, {{inf}, inf}}},
      {row_of<digamma_row>, "r", +[](W x) { return digamma(x); }, shapes, {{{0}, not_a_number}, {{-2}, not_a_number}}},
      {row_of<trigamma_row>, "r", +[](W x) { return trigamma(x); }, shapes, {{{0}, inf}, {{-2}, inf}}},
      {row_of<tgamma_row>, "r", +[](W x) { return tgamma(x); }, singles({3.3, 1e-9, 150, -2.5}), {{{200}, inf}}},
      {row_of<lmgamma_row>,
       "ir",
       +[](W k, W x) {
         wide sum = k * (k - 1) / 4 * log(wide_pi());
         for (int j = 0; j < k; ++j) sum = sum + lgamma(x - 0.5 * j);
         return sum;
       },
       {{3, 2.7}, {1, 0.2}, {12, 40}}},
      {row_of<lbeta_row>, "rr", log_beta_of, sizes, {{{0, 2}, inf}, {{inf, 2}, -inf}}, {1e-13}, {1e-10}},
      {row_of<beta_row>, "rr", +[](W a, W b) { return exp(log_beta_of(a, b)); }, {{2.5, 0.7}, {40, 9}}},
      {row_of<lchoose_row>,
       "rr",
       log_choose_of,
       {{7.5, 2}, {10, 9}, {1e12, 3}, {4000, 1700}, {0.5, -0.3}},
       {{{5, 0}, 0}, {{5, 5}, 0}, {{5, 6}, -inf}, {{5, -1}, -inf}}},
      {row_of<binomial_coefficient_log_row>, "rr", log_choose_of, {{7.5, 2}}},
      {row_of<choose_row>,
       "ii",
       {},
       {},
       {{{5, 2}, 10, {0, 0}}, {{33, 16}, 1166803110}, {{0, 0}, 1}, {{3, 4}, 0}, {{2147483647, 1}, 2147483647}},
       {0}},
      {row_of<rising_factorial_row>,
       "ri",
       +[](W x, W n) { return product_of_steps(x, n, 1); },
       factors,
       {{{2, 1e6}, inf}, {{-1000, 2000}, 0}}},
      {row_of<falling_factorial_row>, "ri", +[](W x, W n) { return product_of_steps(x, n, -1); }, factors},
      {row_of<log_rising_factorial_row>,
       "rr",
       +[](W x, W n) { return lgamma(x + n) - lgamma(x); },
       sizes,
       {},
       {1e-13},
       {1e-10}},
      {row_of<log_falling_factorial_row>,
       "rr",
       +[](W x, W n) { return lgamma(x + 1) - lgamma(x - n + 1); },
       {{7.5, 2}, {1e9, 3}, {20, 20}}},
      {row_of<gamma_p_row>,
       "rr",
       +[](W a, W x) { return gamma_p(a, x); },
       gamma_points,
       {{{2, 0}, 0, {0, 0}}, {{2, inf}, 1, {0, 0}}},
       several_steps},
      {row_of<gamma_q_row>,
       "rr",
       +[](W a, W x) { return gamma_q(a, x); },
       gamma_points,
       {{{1, 0}, 1, {0, -1}}, {{2, inf}, 0, {0, 0}}},
       several_steps},
      {row_of<inc_beta_row>,
       "rrr",
       ibeta,
       {{2.5, 1.5, 0.3}, {0.1, 0.2, 0.9}, {3, 4, 0.8}, {40, 2.5, 0.01}, {300.5, 500.5, 0.4}},
       {{{1, 3, 0}, 0, {0, 0, 3}}, {{2, 3, 1}, 1, {0, 0, 0}}},
       several_steps},
      {row_of<inv_inc_beta_row>,
       "rrr",
       +[](W a, W b, W p) {
         return root_near([&](W x) { return ibeta(a, b, x) - p; }, guess_of<inv_inc_beta_row>(a, b, p));
       },
       {{2.5, 1.5, 0.3}, {0.2, 3, 1e-9}, {30, 4, 0.999}},
       {{{2, 3, 0}, 0}, {{2, 3, 1}, 1}},
       several_steps},
  };
}

std::vector<function_entry> normal_entries() {
  const std::vector<point> chances = singles({0.3, 0.505, 0.489, 0.999999, 1e-9, 1e-300});
  return {
      {row_of<erf_row>, "r", +[](W x) { return erf(x); }, singles({0.8, 1e-200, -0.499, 0.501, -5}), {{{inf}, 1, {0}}}},
      {row_of<erfc_row>,
       "r",
       +[](W x) { return erfc(x); },
       singles({0.8, 0, -2, 3.9, 11, 26.1}),
       {{{inf}, 0, {0}}, {{-inf}, 2, {0}}},
       {3e-15}},
      {row_of<Phi_row>, "r", normal_cdf_of, singles({0.8, 0, -1e-9, 6, -9, -37.3}), {{{-inf}, 0, {0}}}, {3e-15}},
      {row_of<Phi_approx_row>, "r", +[](W x) { return sigmoid(0.07056 * x * x * x + 1.5976 * x); }, singles({0.8, -9})},
      {row_of<inv_Phi_row>, "r", normal_quantile_of, chances, {{{0.5}, 0}, {{0}, -inf}, {{1}, inf}}},
      {row_of<std_normal_qf_row>, "r", normal_quantile_of, singles({0.3})},
      {row_of<std_normal_log_qf_row>,
       "r",
       +[](W log_p) {
         return root_near([&](W z) { return log(normal_cdf_of(z)) - log_p; }, guess_of<std_normal_log_qf_row>(log_p));
       },
       singles({-1.2, -1e-12, -5000}),
       {{{0}, inf}, {{-inf}, -inf}, {{-2e60}, -2e30}}},
      {row_of<inv_erfc_row>, "r", +[](W x) { return -normal_quantile_of(x / 2) / sqrt(wide(2)); },
       singles({0.3, 1.9, 1e-100})},
      {row_of<owens_t_row>,
       "rr",
       +[](W h, W a) {
         return integral([&](W x) { return exp(-h * h * (1 + x * x) / 2) / (1 + x * x); }, 0, a, 2) / (2 * wide_pi());
       },
       {{0.8, 0.6}, {-0.1, -4}, {12, 0.4}},
       {{{0, inf}, 0.25},
        {{1, 1e9}, std::erfc(1 / std::sqrt(2)) / 4},
        {{1e-6, inf}, std::erfc(1e-6 / std::sqrt(2)) / 4}}},
  };
}

std::vector<function_entry> other_special_entries() {
  const std::vector<point> orders{{2, 1.3}, {0, 1e-3}, {1, 12}, {0, 25.4}, {1, 26}, {-3, 40}, {35, 28}, {20, 0.5}};
  std::vector<point> signed_orders = orders;
  signed_orders.push_back({3, -2.2});
  const tolerance oscillating{1e-12};
  return {
      {row_of<bessel_first_kind_row>,
       "ir",
       +[](W n, W x) { return cyl_bessel_j(n, x); },
       signed_orders,
       {{{0, 0}, 1, {0, 0}}, {{1, 0}, 0, {0, 0.5}}},
       oscillating},
      {row_of<bessel_second_kind_row>,
       "ir",
       +[](W n, W x) { return cyl_neumann(n, x); },
       orders,
       {{{0, 0}, -inf}},
       oscillating},
      {row_of<modified_bessel_first_kind_row>,
       "ir",
       +[](W n, W x) { return cyl_bessel_i(fabs(n), x); },
       signed_orders,
       {{{0, 0}, 1, {0, 0}}}},
      {row_of<modified_bessel_second_kind_row>,
       "ir",
       +[](W n, W x) { return cyl_bessel_k(n, x); },
       orders,
       {{{0, 0}, inf}}},
      {row_of<log_modified_bessel_first_kind_row>,
       "rr",
       +[](W n, W x) { return log(cyl_bessel_i(n, x)); },
       {{2.5, 1.3}, {-0.4, 0.01}, {0.7, 26}, {60.5, 300}, {3.2, 2000}},
       {{{0, 0}, 0, {0, 0}}, {{2, 0}, -inf}}},
      {row_of<lambert_w0_row>,
       "r",
       lambert_of<lambert_w0_row>,
       singles({0.8, 1e-100, -0.2, -0.3, -0.3677, -0.36787944, 30, 1e300}),
       {{{0}, 0, {1}}, {{std::exp(1)}, 1}, {{lambert_branch_point}, -1}}},
      {row_of<lambert_wm1_row>,
       "r",
       lambert_of<lambert_wm1_row>,
       singles({-0.1, -0.24, -0.3, -0.36787944, -1e-300}),
       {{{-2 * std::exp(-2)}, -2}, {{0}, -inf}}},
      {row_of<hypergeometric_1F0_row>, "rr", +[](W a, W z) { return pow(1 - z, -a); }, {{1.5, 0.3}, {-2, -0.9}}},
      {row_of<hypergeometric_2F1_row>,
       "rrrr",
       gauss_series_of,
       {{1.5, 0.3, 2.2, 0.4}, {-2, 1.5, 3, 0.6}, {0.7, 2.1, -1.5, -3}},
       {{{1, 1, 3, 1}, 2}, {{-2, 1, 1, 5}, 16}, {{1, 1, 2, 0.97}, -std::log(1 - 0.97) / 0.97}},
       {1e-12}},
  };
}

}  // namespace

const std::vector<function_entry>& function_table() {
  static const std::vector<function_entry> table = [] {
    std::vector<function_entry> all;
    for (const auto& part : {elementary_entries(), trigonometric_entries(), log_scale_entries(), gamma_entries(),
                             normal_entries(), other_special_entries()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return table;
}

}  // namespace stan_math_like::testing
