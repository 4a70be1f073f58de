// Bessel functions. The order is an integer, except in the logarithm of the modified function of the first kind.
#pragma once

#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/fun/gamma.hpp"

namespace stan_math_like {
namespace detail {

struct log_modified_bessel_first_kind_row {
  static constexpr std::string_view name = "log_modified_bessel_first_kind";
  static constexpr std::tuple arguments{argument{"v", {"greater than or equal to -1", -1, constants::infinity}},
                                        argument{"z", rules::nonnegative}};
  static sym value(sym order, sym x);
  static std::tuple<sym, sym> partials(sym order, sym x, sym result);
};

/// The slope of each of these is `Lower` times the function of the order below, plus `Higher` times that of the order
/// above, all over two.
template <typename Row, int Lower, int Higher>
struct bessel_slopes {
  static auto partials(sym order, sym x, sym /*result*/) {
    return std::tuple{0.0, 0.5 * Lower * Row::value(order - 1.0, x) + 0.5 * Higher * Row::value(order + 1.0, x)};
  }
};

struct of_nonnegative_argument {
  static constexpr std::tuple arguments{argument{"v", rules::anything}, argument{"z", rules::anything}};
  static std::vector<relation> relations(sym /*order*/, sym x) { return {{1, "nonnegative", !(x < 0.0)}}; }
};

struct bessel_first_kind_row : bessel_slopes<bessel_first_kind_row, 1, -1> {
  static constexpr std::string_view name = "bessel_first_kind";
  static constexpr std::tuple arguments{argument{"v", rules::anything}, argument{"z", rules::not_nan}};
  static sym value(sym order, sym x);
};

struct bessel_second_kind_row : bessel_slopes<bessel_second_kind_row, 1, -1>, of_nonnegative_argument {
  static constexpr std::string_view name = "bessel_second_kind";
  static sym value(sym order, sym x);
};

struct modified_bessel_first_kind_row : bessel_slopes<modified_bessel_first_kind_row, 1, 1> {
  static constexpr std::string_view name = "modified_bessel_first_kind";
  static constexpr auto arguments = bessel_first_kind_row::arguments;
  static sym value(sym order, sym x);
};

struct modified_bessel_second_kind_row : bessel_slopes<modified_bessel_second_kind_row, -1, -1>,
                                         of_nonnegative_argument {
  static constexpr std::string_view name = "modified_bessel_second_kind";
  static sym value(sym order, sym x);
};

STANFUSE_IN_STAN("E E > each", log_modified_bessel_first_kind_row);
STANFUSE_IN_STAN("i* E > each", bessel_first_kind_row, bessel_second_kind_row, modified_bessel_first_kind_row,
                 modified_bessel_second_kind_row);

}  // namespace detail

auto bessel_first_kind(const operand auto& v, const operand auto& z) {
  return elementwise<detail::bessel_first_kind_row>(v, z);
}
auto bessel_second_kind(const operand auto& v, const operand auto& z) {
  return elementwise<detail::bessel_second_kind_row>(v, z);
}
auto modified_bessel_first_kind(const operand auto& v, const operand auto& z) {
  return elementwise<detail::modified_bessel_first_kind_row>(v, z);
}
auto modified_bessel_second_kind(const operand auto& v, const operand auto& z) {
  return elementwise<detail::modified_bessel_second_kind_row>(v, z);
}
auto log_modified_bessel_first_kind(const operand auto& v, const operand auto& z) {
  return elementwise<detail::log_modified_bessel_first_kind_row>(v, z);
}

}  // namespace stan_math_like
