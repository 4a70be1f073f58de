// Hypergeometric functions, from their power series. Where a sum would keep too few digits, it is a domain error.
#pragma once

#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/fun/elementary.hpp"

namespace stan_math_like {
namespace detail {

struct hypergeometric_1F0_row {
  static constexpr std::string_view name = "hypergeometric_1F0";
  static constexpr std::tuple arguments{argument{"a", rules::anything},
                                        argument{"z", {"in the interval (-1, 1)", -1 + 0x1p-53, 1 - 0x1p-53}}};
  static sym value(sym a, sym z) { return exp(-a * log1m(z)); }
};

struct hypergeometric_2F1_row {
  static constexpr std::string_view name = "hypergeometric_2F1";
  static constexpr std::tuple arguments{argument{"a1", rules::finite}, argument{"a2", rules::finite},
                                        argument{"b", rules::finite}, argument{"z", rules::finite}};
  static std::vector<relation> relations(sym a1, sym a2, sym b, sym z);
  static sym value(sym a1, sym a2, sym b, sym z);
};

/// On the host. Throws std::domain_error where the series diverges, or cancels so badly that few digits would be left.
var hypergeometric_series(std::string_view function, std::span<const var> a, std::span<const var> b, var z);
/// Throws std::invalid_argument unless `a` has three elements and `b` two.
var hypergeometric_3F2_series(std::span<const var> a, std::span<const var> b, var z);

std::vector<var> elements_of(const array& x);

}  // namespace detail

auto hypergeometric_1F0(const operand auto& a, const operand auto& z) {
  return elementwise<detail::hypergeometric_1F0_row>(a, z);
}
auto hypergeometric_2F1(const operand auto& a1, const operand auto& a2, const operand auto& b, const operand auto& z) {
  return elementwise<detail::hypergeometric_2F1_row>(a1, a2, b, z);
}

/// `a` and `b` are vectors, and `z` is a scalar.
template <operand A, operand B, operand Z>
auto hypergeometric_pFq(const A& a, const B& b, const Z& z) {
  using namespace detail;
  return from_var<real_element<A, B, Z>>(
      hypergeometric_series("hypergeometric_pFq", elements_of(lower(a)), elements_of(lower(b)), to_var(z)));
}

template <operand A, operand B, operand Z>
auto hypergeometric_3F2(const A& a, const B& b, const Z& z) {
  using namespace detail;
  return from_var<real_element<A, B, Z>>(
      hypergeometric_3F2_series(elements_of(lower(a)), elements_of(lower(b)), to_var(z)));
}

}  // namespace stan_math_like
