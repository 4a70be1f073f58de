// Stan's `reduce_sum` and `map_rect`.
#pragma once

#include <cstdint>
#include <functional>
#include <tuple>

#include "stan_math_like/builtins/ragged.hpp"
#include "stan_math_like/support/function_ref.hpp"
#include "stan_math_like/values/tuples.hpp"

namespace stan_math_like::detail::lang {

/// What the compiler found in the function of a `reduce_sum`.
enum class slicing : std::uint8_t {
  whole,    // Array work only: one call fuses it, and the executor divides the rows.
  lifted,   // Loops that are lifted, and so fused too, unless their sizes rule that out when they run.
  loops,    // A loop that stays scalar.
  solvers,  // A call of a solver, so that one item is worth a slice.
  halves    // A way back to this sum, so that it may end only because its range is split.
};

void add_leaves(pooled_vector<arg>& leaves, const auto& value) {
  if constexpr (tuple_value<std::remove_cvref_t<decltype(value)>>) {
    std::apply([&](const auto&... part) { (add_leaves(leaves, part), ...); }, value);
  } else {
    leaves.emplace_back(value);
  }
}

/// A copy of the entries of an array from `first` to `last`, which count from 1.
tensor entries_of(const tensor& x, int first, int last);

/// Call it before the scalar loop behind a lifted one. It ends a call over the whole range that counted on the lifting.
void leave_for_slices_if_wanted();

/// `sum(first, last)` for each slice, added up. `sliced` are the leaves of the array and `shared` those of the other
/// arguments.
real sum_in_slices(slicing how, int grain_size, std::span<const arg> sliced, std::span<const arg> shared,
                   function_ref<real(int first, int last)> sum);

void check_grain_size(int grain_size);

template <slicing How = slicing::whole, typename Sliced>
real reduce_sum(const auto& f, const Sliced& x, int grain_size, const auto&... rest) {
  check_grain_size(grain_size);
  const int count = first_leaf(x).dim(0);
  if (count == 0) return 0;
  if constexpr (How == slicing::whole) {
    return f(x, 1, count, rest...);
  } else {
    pooled_vector<arg> sliced, shared;
    add_leaves(sliced, x);
    (add_leaves(shared, rest), ...);
    return sum_in_slices(How, grain_size, sliced, shared, [&](int first, int last) -> real {
      if (last - first + 1 == count) return f(x, first, last, rest...);
      return f(each_leaf([&](const tensor& leaf) { return entries_of(leaf, first, last); }, x), first, last, rest...);
    });
  }
}

/// The slices of `reduce_sum` are the same in every run already.
template <slicing How = slicing::whole>
real reduce_sum_static(const auto&... x) {
  return reduce_sum<How>(x...);
}

/// `f` may be kept until the tape is freed.
tensor map_rect(std::function<tensor(const tensor&, const tensor&, const tensor&, const tensor&)> f,
                const tensor& shared, const tensor& own, const tensor& x_r, const tensor& x_i);

}  // namespace stan_math_like::detail::lang
