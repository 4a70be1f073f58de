// A function of the program, as the library's solvers and `map_rect` take one.
#pragma once

#include "stan_math_like/solvers/user_call.hpp"
#include "tools/runner/recorded_calls.hpp"

namespace stan_math_like::detail::runner {

/// As `passed_values`, but its own.
struct kept_values {
  value::tuple all;
};

inline value::tuple with_leaves(value_span list, const arg*& next) {
  value::tuple result;
  result.reserve(list.size());
  for (const value& x : list) {
    if (x.of() == kind::tuple) result.emplace_back(with_leaves(value_span(x.parts()), next));
    if (x.of() == kind::integer) result.emplace_back(lang::with_leaves(x.integer(), next));
    if (x.of() == kind::real) result.emplace_back(lang::with_leaves(x.scalar(), next));
    if (x.of() == kind::tensor) result.emplace_back(lang::with_leaves(x.container(), next));
  }
  return result;
}
inline kept_values with_leaves(const passed_values& list, const arg*& next) { return {with_leaves(list.all, next)}; }
inline kept_values with_leaves(const kept_values& list, const arg*& next) {
  return {with_leaves(value_span(list.all), next)};
}

template <typename Result>
class passed_function {
 public:
  explicit passed_function(const call_site& site)
      : recordings(site.recordings), function_(site.function), context_(&site.c) {}

  /// The last argument may stand for several.
  template <typename... T>
  Result operator()(const T&... x) const {
    const value each[] = {lent(x)...};
    constexpr bool has_rest = (std::same_as<T, kept_values> || ...);
    const value_span leading(each, sizeof...(T) - has_rest);
    value_span rest;
    if constexpr (has_rest) rest = std::get<sizeof...(T) - 1>(std::tie(x...)).all;
    return unwrapped<Result>(recordings ? call_pure(*function_, leading, rest)
                                        : (*function_)(*context_, leading, rest));
  }

  lang::function_recordings* recordings;

 private:
  static value lent(const tensor& x) { return value::view_of(x); }
  static value lent(real x) { return x; }
  static value lent(const kept_values& /*rest*/) { return {}; }

  const user_function* function_;
  context* context_;
};

/// `reduce_sum`.
value sum_over_slices(const call_site& site, value_span x);

}  // namespace stan_math_like::detail::runner
