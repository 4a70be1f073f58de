// The error function, and the standard normal distribution function with its logarithm and inverses.
#pragma once

#include <numbers>
#include <string_view>
#include <tuple>

#include "stan_math_like/fun/log_scale.hpp"

namespace stan_math_like {
namespace detail {

inline sym log_normal_density(sym z) { return -0.5 * square(z) - constants::half_log_two_pi; }

/// log(Phi(z)), with a derivative. Both stay accurate however far out z is.
sym log_Phi(sym z);
/// log(Phi(z)) + z^2 / 2, for z <= 0.
sym log_scaled_Phi(sym z);

struct erfc_row {
  static constexpr std::string_view name = "erfc";
  static sym value(sym x);
  static std::tuple<sym> partials(sym x, sym result);
};

struct erf_row {
  static constexpr std::string_view name = "erf";
  static sym value(sym x);
  static auto partials(sym x, sym result) { return std::tuple{-std::get<0>(erfc_row::partials(x, result))}; }
};

struct Phi_row {
  static constexpr std::string_view name = "Phi";
  static constexpr std::tuple arguments{argument{"x", rules::not_nan}};
  static sym value(sym z);
  static std::tuple<sym> partials(sym z, sym result);
};

struct Phi_approx_row {
  static constexpr std::string_view name = "Phi_approx";
  static sym value(sym z) { return inv_logit(z * (1.5976 + 0.07056 * square(z))); }
};

struct inv_Phi_row {
  static constexpr std::string_view name = "inv_Phi";
  static constexpr std::tuple arguments{argument{"p", rules::unit_interval}};
  static sym value(sym p);
  static auto partials(sym /*p*/, sym result) { return std::tuple{exp(-log_normal_density(result))}; }
};

struct std_normal_qf_row : inv_Phi_row {
  static constexpr std::string_view name = "std_normal_qf";
};

struct std_normal_log_qf_row {
  static constexpr std::string_view name = "std_normal_log_qf";
  static constexpr std::tuple arguments{argument{"log_p", {"less than or equal to 0", -constants::infinity, 0}}};
  static sym value(sym log_p);
  static std::tuple<sym> partials(sym log_p, sym result);
};

struct inv_erfc_row {
  static constexpr std::string_view name = "inv_erfc";
  static constexpr std::tuple arguments{argument{"x", {"in the interval [0, 2]", 0, 2}}};
  static sym value(sym x) { return elementwise<inv_Phi_row>(0.5 * x) * (-1 / std::numbers::sqrt2); }
};

struct owens_t_row {
  static constexpr std::string_view name = "owens_t";
  static sym value(sym h, sym a);
  static std::tuple<sym, sym> partials(sym h, sym a, sym result);
};

STANFUSE_IN_STAN("E > each", Phi_row, Phi_approx_row, erf_row, erfc_row, inv_Phi_row, inv_erfc_row,
                 std_normal_log_qf_row, std_normal_qf_row);
STANFUSE_IN_STAN("E E > each", owens_t_row);

}  // namespace detail

auto owens_t(const operand auto& h, const operand auto& a) { return elementwise<detail::owens_t_row>(h, a); }
auto erf(const operand auto& x) { return elementwise<detail::erf_row>(x); }
auto erfc(const operand auto& x) { return elementwise<detail::erfc_row>(x); }
auto Phi(const operand auto& x) { return elementwise<detail::Phi_row>(x); }
auto Phi_approx(const operand auto& x) { return elementwise<detail::Phi_approx_row>(x); }
auto inv_Phi(const operand auto& p) { return elementwise<detail::inv_Phi_row>(p); }
auto std_normal_qf(const operand auto& p) { return elementwise<detail::std_normal_qf_row>(p); }
auto std_normal_log_qf(const operand auto& log_p) { return elementwise<detail::std_normal_log_qf_row>(log_p); }
auto inv_erfc(const operand auto& x) { return elementwise<detail::inv_erfc_row>(x); }

}  // namespace stan_math_like
