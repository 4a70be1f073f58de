// A function of the program, as the library's solvers and `map_rect` take one.
#pragma once

#include "tools/runner/library.hpp"

namespace stan_math_like::detail::runner {

template <typename Result>
class passed_function {
 public:
  explicit passed_function(const call_site& site) : function_(site.function), context_(&site.c) {}

  /// The last argument may stand for several.
  template <typename... T>
  Result operator()(const T&... x) const {
    const value leading[] = {lent(x)...};
    constexpr bool has_rest = (std::same_as<T, passed_values> || ...);
    value_span rest;
    if constexpr (has_rest) rest = std::get<sizeof...(T) - 1>(std::tie(x...)).all;
    return unwrapped<Result>((*function_)(*context_, value_span(leading, sizeof...(T) - has_rest), rest));
  }

 private:
  static value lent(const tensor& x) { return value::view_of(x); }
  static value lent(real x) { return x; }
  static value lent(passed_values /*rest*/) { return {}; }

  const user_function* function_;
  context* context_;
};

/// `reduce_sum`.
value sum_over_slices(const call_site& site, value_span x);

}  // namespace stan_math_like::detail::runner
