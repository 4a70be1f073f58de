// Every univariate distribution: its density and tails as Stan's function reference defines them, and its edges.
#include <cmath>

#include "stan_math_like/prob/distributions.hpp"
#include "test/prob/tables.hpp"

namespace stan_math_like::testing {
namespace {

using namespace detail;

template <typename Family>
family_rows rows_of() {
  family_rows rows{Family::name, &primitive_of<density_row<Family>>};
  if constexpr (requires { &Family::log_cdf; }) {
    rows.cdf = &primitive_of<cdf_row<Family>>;
    rows.lcdf = &primitive_of<lcdf_row<Family>>;
    rows.lccdf = &primitive_of<lccdf_row<Family>>;
  }
  if constexpr (draws_from<Family, rng, double>) rows.draw = draw<Family>;
  if constexpr (draws_by_counter<Family>) rows.fused_draw = &primitive_of<draw_row<Family>>;
  return rows;
}

wide squared(W x) { return x * x; }
wide chance_of(W x) { return 1 / (1 + exp(-x)); }
wide complete_beta(W a, W b) { return exp(lgamma(a) + lgamma(b) - lgamma(a + b)); }
wide ways(W n, W k) { return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)); }

wide normal_density(W y, W mu, W sigma) { return exp(-squared((y - mu) / sigma) / 2) / (sigma * sqrt(2 * wide_pi())); }
wide gamma_density(W y, W a, W b) { return exp(a * log(b * y) - b * y - lgamma(a)) / y; }
wide inv_gamma_density(W y, W a, W b) { return gamma_density(1 / y, a, b) / (y * y); }
wide beta_density(W y, W a, W b) { return pow(y, a - 1) * pow(1 - y, b - 1) / complete_beta(a, b); }
wide skew_normal_density(W y, W xi, W omega, W alpha) {
  return 2 * normal_density(y, xi, omega) * normal_cdf_of(alpha * (y - xi) / omega);
}
wide von_mises_density(W y, W mu, W kappa) {
  return exp(kappa * cos(y - mu)) / (2 * wide_pi() * cyl_bessel_i(0, kappa));
}
wide von_mises_mass(W from, W to, W mu, W kappa) {
  return von_mises_density(mu, mu, kappa) * integral([&](W x) { return exp(kappa * (cos(x - mu) - 1)); }, from, to, 3);
}

wide student_cdf(W y, W nu, W mu, W sigma) {
  const wide tail = ibeta(nu / 2, 0.5, nu / (nu + squared((y - mu) / sigma))) / 2;
  return y < mu ? tail : 1 - tail;
}
/// Phi(z) - 2 T(z, alpha). With 50 digits, the difference may cancel.
wide skew_normal_cdf_of(W y, W xi, W omega, W alpha) {
  const wide z = (y - xi) / omega;
  return normal_cdf_of(z) - integral([&](W t) { return exp(-squared(z / cos(t)) / 2); }, 0, atan(alpha), 4) / wide_pi();
}
wide exp_mod_normal_density(W y, W mu, W sigma, W lambda) {
  return lambda * exp(lambda * (mu - y + lambda * sigma * sigma / 2)) *
         normal_cdf_of((y - mu) / sigma - lambda * sigma);
}

wide poisson_mass(W n, W rate) { return exp(n * log(rate) - rate - lgamma(n + 1)); }
wide binomial_mass(W n, W trials, W p) { return ways(trials, n) * pow(p, n) * pow(1 - p, trials - n); }
wide neg_binomial_mass(W n, W a, W b) { return ways(n + a - 1, n) * pow(b / (b + 1), a) * pow(b + 1, -n); }
wide beta_binomial_mass(W n, W trials, W a, W b) {
  return ways(trials, n) * complete_beta(n + a, trials - n + b) / complete_beta(a, b);
}
wide beta_neg_binomial_mass(W n, W r, W a, W b) {
  return ways(n + b - 1, n) * complete_beta(n + r, a + b) / complete_beta(r, a);
}
wide yule_simon_mass(W n, W a) { return a * complete_beta(n, a + 1); }

template <auto Mass, int First = 0, typename... Wide>
wide summed_mass(W n, const Wide&... parameters) {
  wide sum = 0;
  for (int k = First; !(n < k); ++k) sum = sum + Mass(k, parameters...);
  return sum;
}

std::vector<family_entry> unbounded_entries() {
  return {
      {rows_of<normal_family>(),
       "rrr",
       normal_density,
       +[](W y, W mu, W s) { return normal_cdf_of((y - mu) / s); },
       +[](W y, W mu, W s) { return normal_cdf_of((mu - y) / s); },
       {{0.7, -0.4, 1.6}, {2, 2, 3}, {-9, 1, 0.5}, {300, 2, 1.1}, {-1e4, 0, 1}},
       {{{inf, 0, 1}, -inf}}},
      {rows_of<std_normal_family>(),
       "r",
       +[](W y) { return normal_density(y, 0, 1); },
       normal_cdf_of,
       +[](W y) { return normal_cdf_of(-y); },
       {{0.7}, {0}, {-40}, {9}}},
      {rows_of<student_t_family>(),
       "rrrr",
       +[](W y, W nu, W mu, W s) {
         return pow(1 + squared((y - mu) / s) / nu, -(nu + 1) / 2) / (complete_beta(nu / 2, 0.5) * sqrt(nu) * s);
       },
       student_cdf,
       +[](W y, W nu, W mu, W s) { return student_cdf(-y, nu, -mu, s); },
       {{0.7, 3.5, -0.4, 1.6}, {-0.01, 0.4, 0, 1}, {1e6, 7, 1, 2}, {-25, 60, 0, 1}, {2.5, 3000, 0, 1}}},
      {rows_of<cauchy_family>(),
       "rrr",
       +[](W y, W mu, W s) { return 1 / (wide_pi() * s * (1 + squared((y - mu) / s))); },
       +[](W y, W mu, W s) { return atan((y - mu) / s) / wide_pi() + 0.5; },
       {},
       {{0.7, -0.4, 1.6}, {0, 0, 2.5}, {-1e12, 1, 2}, {1e12, 1, 2}}},
      {rows_of<logistic_family>(),
       "rrr",
       +[](W y, W mu, W s) { return chance_of((y - mu) / s) * chance_of((mu - y) / s) / s; },
       +[](W y, W mu, W s) { return chance_of((y - mu) / s); },
       +[](W y, W mu, W s) { return chance_of((mu - y) / s); },
       {{0.7, -0.4, 1.6}, {1, 1, 2}, {-900, 0, 1}, {600, 0, 1}}},
      {rows_of<double_exponential_family>(),
       "rrr",
       +[](W y, W mu, W s) { return exp(-fabs(y - mu) / s) / (2 * s); },
       +[](W y, W mu, W s) { return y < mu ? exp((y - mu) / s) / 2 : 1 - exp((mu - y) / s) / 2; },
       {},
       {{0.7, -0.4, 1.6}, {1, 1, 2}, {-900, 0, 1}, {32, 2, 1}}},
      {rows_of<skew_double_exponential_family>(),
       "rrrr",
       +[](W y, W mu, W s, W tau) {
         return 2 * tau * (1 - tau) / s * exp(-2 * (y < mu ? 1 - tau : tau) * fabs(y - mu) / s);
       },
       +[](W y, W mu, W s, W tau) {
         return y < mu ? tau * exp(2 * (1 - tau) * (y - mu) / s) : 1 - (1 - tau) * exp(2 * tau * (mu - y) / s);
       },
       {},
       {{0.7, -0.4, 1.6, 0.3}, {-900, 0, 1, 0.2}, {20, 1, 1, 0.8}}},
      {rows_of<gumbel_family>(),
       "rrr",
       +[](W y, W mu, W b) { return exp((mu - y) / b - exp((mu - y) / b)) / b; },
       +[](W y, W mu, W b) { return exp(-exp((mu - y) / b)); },
       +[](W y, W mu, W b) { return -expm1(-exp((mu - y) / b)); },
       {{0.7, -0.4, 1.6}, {-3, 1, 0.5}, {32, 2, 1.1}, {900, 0, 1}},
       {{{-inf, 0, 1}, -inf}}},
      {rows_of<exp_mod_normal_family>(),
       "rrrr",
       exp_mod_normal_density,
       +[](W y, W mu, W s, W rate) {
         return normal_cdf_of((y - mu) / s) - exp_mod_normal_density(y, mu, s, rate) / rate;
       },
       +[](W y, W mu, W s, W rate) {
         return normal_cdf_of((mu - y) / s) + exp_mod_normal_density(y, mu, s, rate) / rate;
       },
       {{0.7, -0.4, 1.6, 0.8}, {-12, 0, 1, 2}, {900, 1, 2, 3}, {0.5, 0, 1, 200}, {-400, 0, 0.1, 1e-6}}},
      {rows_of<skew_normal_family>(),
       "rrrr",
       skew_normal_density,
       skew_normal_cdf_of,
       +[](W y, W xi, W omega, W alpha) { return skew_normal_cdf_of(-y, -xi, omega, -alpha); },
       {{0.7, -0.4, 1.6, 2}, {-2, 0, 1, 3}, {-20, 0, 1, -0.5}, {0.01, 0, 1, 5}, {1, 1, 2, -1.5}, {3, 0, 1, 0}}},
  };
}

std::vector<family_entry> positive_entries() {
  const std::vector<point> shaped{{0.7, 2.5, 1.6}, {1e-7, 0.3, 2}, {300, 4, 1.5}, {1.1, 90, 80}};
  const std::vector<point> freedoms{{0.7, 2.5}, {0.002, 5}, {900, 3}};
  const std::vector<point> powers{{0.7, 2.5, 1.6}, {1e-3, 0.8, 2}, {30, 1.5, 0.4}};
  const std::pair<double, double> half_line{0, inf};
  return {
      {rows_of<lognormal_family>(),
       "rrr",
       +[](W y, W mu, W s) { return normal_density(log(y), mu, s) / y; },
       +[](W y, W mu, W s) { return normal_cdf_of((log(y) - mu) / s); },
       +[](W y, W mu, W s) { return normal_cdf_of((mu - log(y)) / s); },
       {{0.7, -0.6, 1.6}, {1e-30, 1, 2}, {1e9, 0, 0.3}},
       {{{0, 0, 1}, -inf}},
       half_line},
      {rows_of<exponential_family>(),
       "rr",
       +[](W y, W b) { return b * exp(-b * y); },
       +[](W y, W b) { return -expm1(-b * y); },
       +[](W y, W b) { return exp(-b * y); },
       {{0.7, 2.5}, {1e-20, 3}, {200, 3}},
       {{{0, 1}, 0, {-1, 1}}},
       half_line},
      {rows_of<gamma_family>(),
       "rrr",
       gamma_density,
       +[](W y, W a, W b) { return gamma_p(a, b * y); },
       +[](W y, W a, W b) { return gamma_q(a, b * y); },
       shaped,
       {},
       half_line},
      {rows_of<inv_gamma_family>(),
       "rrr",
       inv_gamma_density,
       +[](W y, W a, W b) { return gamma_q(a, b / y); },
       +[](W y, W a, W b) { return gamma_p(a, b / y); },
       shaped,
       {{{0, 2, 1}, -inf}, {{-1, 2, 1}, -inf}},
       half_line},
      {rows_of<chi_square_family>(),
       "rr",
       +[](W y, W nu) { return gamma_density(y, nu / 2, 0.5); },
       +[](W y, W nu) { return gamma_p(nu / 2, y / 2); },
       +[](W y, W nu) { return gamma_q(nu / 2, y / 2); },
       freedoms,
       {{{0, 2}, -std::log(2)}, {{0, 3}, -inf}, {{inf, 3}, -inf}},
       half_line},
      {rows_of<inv_chi_square_family>(),
       "rr",
       +[](W y, W nu) { return inv_gamma_density(y, nu / 2, 0.5); },
       +[](W y, W nu) { return gamma_q(nu / 2, 0.5 / y); },
       {},
       freedoms,
       {{{-1, 2}, -inf}},
       half_line},
      {rows_of<scaled_inv_chi_square_family>(),
       "rrr",
       +[](W y, W nu, W s) { return inv_gamma_density(y, nu / 2, nu * s * s / 2); },
       +[](W y, W nu, W s) { return gamma_q(nu / 2, nu * s * s / (2 * y)); },
       {},
       powers,
       {{{0, 2, 1}, -inf}},
       half_line},
      {rows_of<weibull_family>(),
       "rrr",
       +[](W y, W a, W s) { return a / y * pow(y / s, a) * exp(-pow(y / s, a)); },
       +[](W y, W a, W s) { return -expm1(-pow(y / s, a)); },
       +[](W y, W a, W s) { return exp(-pow(y / s, a)); },
       {{0.7, 2.5, 1.6}, {1e-200, 3, 2}, {30, 1.5, 0.5}},
       {{{-1, 2, 1}, -inf}, {{0, 2, 1}, -inf}, {{0, 1, 2}, -std::log(2)}},
       half_line},
      {rows_of<frechet_family>(),
       "rrr",
       +[](W y, W a, W s) { return a / y * pow(s / y, a) * exp(-pow(s / y, a)); },
       +[](W y, W a, W s) { return exp(-pow(s / y, a)); },
       {},
       powers,
       {},
       {not_a_number, inf}},
      {rows_of<rayleigh_family>(),
       "rr",
       +[](W y, W s) { return y / (s * s) * exp(-squared(y / s) / 2); },
       +[](W y, W s) { return -expm1(-squared(y / s) / 2); },
       +[](W y, W s) { return exp(-squared(y / s) / 2); },
       freedoms,
       {{{inf, 1}, -inf}},
       half_line},
      {rows_of<loglogistic_family>(),
       "rrr",
       +[](W y, W a, W b) { return b / y * pow(y / a, b) / squared(1 + pow(y / a, b)); },
       +[](W y, W a, W b) { return 1 / (1 + pow(a / y, b)); },
       {},
       powers,
       {},
       half_line},
      {rows_of<pareto_family>(),
       "rrr",
       +[](W y, W least, W a) { return a / y * pow(least / y, a); },
       +[](W y, W least, W a) { return 1 - pow(least / y, a); },
       {},
       {{2.7, 1.5, 1.6}, {2.00000001, 2, 3}, {1e9, 0.1, 1.2}},
       {{{1, 2, 3}, -inf}, {{-1, 2, 3}, -inf}, {{1, 1, 1}, 0, {-2, 1, 1}}},
       {1, inf}},
      {rows_of<pareto_type_2_family>(),
       "rrrr",
       +[](W y, W mu, W s, W a) { return a / s * pow(1 + (y - mu) / s, -a - 1); },
       +[](W y, W mu, W s, W a) { return 1 - pow(1 + (y - mu) / s, -a); },
       {},
       {{2.7, 0.5, 1.6, 2.2}, {1e-12, 0, 1, 3}, {1e6, -3, 2, 1.5}},
       {},
       {0.5, inf}},
  };
}

std::vector<family_entry> bounded_entries() {
  return {
      {rows_of<uniform_family>(),
       "rrr",
       +[](W /*y*/, W a, W b) { return 1 / (b - a); },
       +[](W y, W a, W b) { return (y - a) / (b - a); },
       {},
       {{0.7, -0.4, 1.6}, {1e-12, 0, 2}, {0.999999999, 0, 1}},
       {{{3, 0, 2}, -inf}, {{2, 1, 2}, 0, {0, 1, -1}}},
       {-1, 2}},
      {rows_of<beta_family>(),
       "rrr",
       beta_density,
       +[](W y, W a, W b) { return ibeta(a, b, y); },
       +[](W y, W a, W b) { return ibeta(b, a, 1 - y); },
       {{0.7, 2.5, 1.6}, {1e-9, 0.3, 4}, {0.9999, 3, 60}, {0.45, 200, 260}},
       {{{0, 1, 3}, std::log(3)}, {{1, 3, 1}, std::log(3)}, {{0, 2, 3}, -inf}},
       {0, 1}},
      {rows_of<beta_proportion_family>(),
       "rrr",
       +[](W y, W mu, W k) { return beta_density(y, mu * k, (1 - mu) * k); },
       +[](W y, W mu, W k) { return ibeta(mu * k, (1 - mu) * k, y); },
       {},
       {{0.7, 0.4, 6}, {1e-4, 0.9, 40}},
       {},
       {0, 1}},
      {rows_of<von_mises_family>(),
       "rrr",
       von_mises_density,
       +[](W y, W mu, W k) { return von_mises_mass(-wide_pi(), y, mu, k); },
       +[](W y, W mu, W k) { return von_mises_mass(y, wide_pi(), mu, k); },
       {{0.7, 0, 1.6}, {-1, 2.5, 0.7}, {2, -7, 30}, {-3, 0.2, 4}},
       {{{1, 1, 0}, -std::log(2 * constants::pi), {0, 0, 1}}},
       {-constants::pi, constants::pi}},
  };
}

std::vector<family_entry> discrete_entries() {
  const std::pair<double, double> counts{-1, inf};
  const double tiny = std::exp(-700);
  return {
      {rows_of<bernoulli_family>(),
       "ir",
       +[](W n, W p) { return n < 1 ? 1 - p : p; },
       +[](W /*n*/, W p) { return 1 - p; },
       {},
       {{0, 0.3}, {0, 1e-12}},
       {{{1, 0.25}, std::log(0.25), {0, 4}}, {{0, 0}, 0, {0, -1}}, {{1, 1}, 0, {0, 1}}, {{1, 0}, -inf}},
       {-1, 1}},
      {rows_of<bernoulli_logit_family>(),
       "ir",
       +[](W n, W x) { return chance_of(n < 1 ? -x : x); },
       {},
       {},
       {{1, 0.7}, {0, 0.7}, {0, 0}, {1, -900}},
       {{{1, 700}, -tiny, {0, tiny}}, {{0, -inf}, 0, {0, 0}}}},
      {rows_of<binomial_family>(),
       "iir",
       binomial_mass,
       summed_mass<binomial_mass, 0, wide, wide>,
       +[](W n, W trials, W p) { return ibeta(n + 1, trials - n, p); },
       {{3, 10, 0.4}, {0, 500, 0.7}, {12, 13, 0.01}, {4, 1e9, 1e-9}},
       {{{0, 5, 0}, 0, {0, 0, -5}}, {{5, 5, 1}, 0, {0, 0, 5}}, {{0, 0, 0.3}, 0, {0, 0, 0}}, {{1, 5, 0}, -inf}},
       {-1, 11}},
      {rows_of<binomial_logit_family>(),
       "iir",
       +[](W n, W trials, W x) { return binomial_mass(n, trials, chance_of(x)); },
       {},
       {},
       {{3, 10, 0.4}, {0, 500, -7}, {12, 13, -900}, {2, 9, 30}}},
      {rows_of<beta_binomial_family>(),
       "iirr",
       beta_binomial_mass,
       summed_mass<beta_binomial_mass, 0, wide, wide, wide>,
       {},
       {{3, 10, 2.5, 1.6}, {0, 500, 30, 0.4}, {8, 9, 0.2, 12}, {4, 12, 3e4, 5e4}},
       {{{11, 10, 2, 2}, -inf}, {{-1, 10, 2, 2}, -inf}},
       {-1, 10}},
      {rows_of<hypergeometric_family>(),
       "iiii",
       +[](W n, W draws, W a, W b) { return ways(a, n) * ways(b, draws - n) / ways(a + b, draws); },
       {},
       {},
       {{3, 8, 6, 9}, {0, 40, 500, 700}, {6, 15, 6, 9}}},
      {rows_of<discrete_range_family>(),
       "iii",
       +[](W /*y*/, W l, W u) { return 1 / (u - l + 1); },
       +[](W y, W l, W u) { return (y - l + 1) / (u - l + 1); },
       {},
       {{1, -2, 5}, {-2e9, -2e9, 2e9}},
       {{{6, -2, 5}, -inf}, {{3, 3, 3}, 0}},
       {-3, 5}},
      {rows_of<poisson_family>(),
       "ir",
       poisson_mass,
       summed_mass<poisson_mass, 0, wide>,
       +[](W n, W rate) { return gamma_p(n + 1, rate); },
       {{3, 2.5}, {0, 1e-9}, {2, 900}, {60, 0.5}},
       {{{0, 0}, 0, {0, -1}}, {{1, 0}, -inf}, {{1, inf}, -inf}},
       counts},
      {rows_of<poisson_log_family>(),
       "ir",
       +[](W n, W x) { return poisson_mass(n, exp(x)); },
       {},
       {},
       {{3, 0.9}, {0, -3}, {2, -900}, {400, 6.2}},
       {{{0, -inf}, 0, {0, 0}}, {{1, -inf}, -inf}, {{1, inf}, -inf}}},
      {rows_of<neg_binomial_family>(),
       "irr",
       neg_binomial_mass,
       summed_mass<neg_binomial_mass, 0, wide, wide>,
       +[](W n, W a, W b) { return ibeta(n + 1, a, 1 / (1 + b)); },
       {{3, 2.5, 0.6}, {0, 0.01, 3}, {200, 4, 2}, {5, 700, 0.5}},
       {},
       counts},
      {rows_of<neg_binomial_2_family>(),
       "irr",
       +[](W n, W mu, W phi) { return neg_binomial_mass(n, phi, phi / mu); },
       +[](W n, W mu, W phi) { return summed_mass<neg_binomial_mass>(n, phi, phi / mu); },
       {},
       {{3, 2.5, 1.6}, {0, 40, 0.01}, {9, 3, 7.4}, {5, 12, 2e4}},
       {},
       counts},
      {rows_of<neg_binomial_2_log_family>(),
       "irr",
       +[](W n, W eta, W phi) { return neg_binomial_mass(n, phi, phi / exp(eta)); },
       {},
       {},
       {{3, 0.9, 1.6}, {0, 4, 0.01}, {900, 3, 7.6}, {5, 2.5, 1e9}, {2, 800, 3}, {1, -30, 3}}},
      {rows_of<beta_neg_binomial_family>(),
       "irrr",
       beta_neg_binomial_mass,
       summed_mass<beta_neg_binomial_mass, 0, wide, wide, wide>,
       {},
       {{3, 2.5, 4, 1.6}, {0, 30, 2, 9}, {14, 1.5, 40, 0.7}},
       {},
       counts},
      {rows_of<yule_simon_family>(),
       "ir",
       yule_simon_mass,
       summed_mass<yule_simon_mass, 1, wide>,
       {},
       {{3, 2.5}, {1, 0.1}, {14, 30}},
       {},
       {0, inf}},
  };
}

}  // namespace

const std::vector<family_entry>& family_table() {
  static const std::vector<family_entry> table = [] {
    std::vector<family_entry> all = unbounded_entries();
    for (const auto& part : {positive_entries(), bounded_entries(), discrete_entries()})
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }();
  return table;
}

}  // namespace stan_math_like::testing
