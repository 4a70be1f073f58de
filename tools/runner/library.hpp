// The library's functions by name. generator/main.cpp writes these tables from the registry when stanfuse is built.
#pragma once

#include <algorithm>
#include <functional>

#include "stan_math_like/program/map_reduce.hpp"
#include "stan_math_like/values/calls.hpp"
#include "tools/runner/nodes.hpp"

namespace stan_math_like::detail::lang {
class function_recordings;
}

namespace stan_math_like::detail::runner {

/// An element-wise function, or a part of a univariate family.
struct row_entry {
  std::string_view name;
  const primitive* row = nullptr;
  /// Set for a row that scalar code computes in line.
  var (*unary)(var) = nullptr;
  var (*binary)(var, var) = nullptr;
  /// Of an `_rng`, whose `row` is the fused form if it has one.
  lang::sampler draw = nullptr;
  std::string_view family = {};
};

/// What a call has besides its arguments.
struct call_site {
  context& c;
  kept_terms kept;
  /// Of a higher-order function.
  const user_function* function;
  lang::slicing sliced;
  /// Of a solver's function that does nothing but give its result.
  lang::function_recordings* recordings = nullptr;
};

/// `kinds` has a letter for each argument: `i`nt, `r`eal, `t`ensor, `a`ny or `l`ane; and `.` for any more.
template <typename Function>
struct thunk_entry {
  std::string_view name, kinds;
  Function* run;
};

using container_thunk = value(const call_site&, value_span);
using integer_thunk = int(int, int);
/// The arguments that are no lanes are in the second list.
using lane_thunk = lane(context&, kept_terms, std::span<const lane>, value_span);

// Each in order of name.
extern const std::span<const row_entry> row_table;
extern const std::span<const thunk_entry<container_thunk>> container_table, ragged_table;
extern const std::span<const thunk_entry<integer_thunk>> integer_table;
extern const std::span<const thunk_entry<lane_thunk>> lane_table;

const row_entry& row_of(const expr& call);

/// The first overload that takes these arguments, or null.
template <typename Function>
const thunk_entry<Function>* find_thunk(std::span<const thunk_entry<Function>> table, std::string_view name,
                                        std::span<const expr> arguments) {
  const auto fits = [](char letter, const expr& e) {
    return letter == 'a' || letter == 'l' || (!e.lanes && letter == "irtt"[static_cast<int>(kind_of(e.of))]);
  };
  auto entry = std::ranges::lower_bound(table, name, {}, &thunk_entry<Function>::name);
  for (; entry != table.end() && entry->name == name; ++entry) {
    if (entry->kinds == "." || std::ranges::equal(entry->kinds, arguments, fits)) return &*entry;
  }
  return nullptr;
}

/// A function of containers, bound to one call in the source. It may be kept for as long as its model lives.
using callee = std::function<value(context&, kept_terms, value_span)>;

/// The result has the call's Stan type; but if `lazy` it is as the library gives it, which may be a `sum`.
callee callee_of(const expr& call, const user_function* passed, bool lazy);

}  // namespace stan_math_like::detail::runner
