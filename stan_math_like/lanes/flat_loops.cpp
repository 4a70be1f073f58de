// An inner loop whose length differs between the iterations around it, as one pass over all of its own.
#include <algorithm>
#include <cmath>
#include <iterator>

#include "stan_math_like/lanes/lane_state.hpp"

namespace stan_math_like::detail::lang::lanes {
namespace {

/// Up to this many values of its variable, a loop is unrolled, and reads views where a flat one would gather.
constexpr double widest_unrolled = 16;
constexpr double most_flat_iterations = 1 << 26;

template <typename T>
void hand_over(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

}  // namespace

bool flatten(const lane& first, const lane& last, statements body) {
  loop_state& outer = state();
  const array ends[] = {known_values(first, 1), known_values(last, 0)};
  if (!ends[0] || !ends[1]) return false;
  const double *const firsts = values(ends[0]), *const lasts = values(ends[1]);
  double least = HUGE_VAL, greatest = -HUGE_VAL, total = 0;
  for (std::size_t i = 0; i < outer.count(); ++i) {
    if (firsts[i] > lasts[i]) continue;
    least = std::min(least, firsts[i]);
    greatest = std::max(greatest, lasts[i]);
    total += lasts[i] - firsts[i] + 1;
  }
  if (greatest - least < widest_unrolled || !(total <= most_flat_iterations)) return false;

  std::vector<double> counters, owners;
  for (std::size_t i = 0; i < outer.count(); ++i) {
    for (auto next = static_cast<std::int64_t>(firsts[i]); next <= static_cast<std::int64_t>(lasts[i]); ++next) {
      counters.push_back(static_cast<double>(next));
      owners.push_back(static_cast<double>(i));
    }
  }
  loop_state flat{counters.size(), 1, {}, {as_positions(counters, counters.size(), 1)}};
  flat.has_drawn = outer.has_drawn;
  flat.outer = &outer;
  flat.owners = as_positions(owners, owners.size(), 1);
  {
    const scoped_value entered(this_thread.lifted_loop, &flat);
    body();
  }
  outer.flat_iterations += flat.count();
  outer.terms_shared += flat.terms_shared;
  hand_over(flat.terms, outer.terms);
  hand_over(flat.real_sums, outer.real_sums);
  hand_over(flat.int_sums, outer.int_sums);
  hand_over(flat.scatters, outer.scatters);
  return true;
}

lane widen(const lane& outer) {
  const loop_state& flat = state();
  const scoped_value outside(this_thread.lifted_loop, flat.outer);
  return each_part(outer, [&](const lane& x) {
    if (is_constant(x) || x.how == lane::form::unknown) return x;
    const array each = lowered(x);
    return each.is_scalar() ? x : lane(gather(each, flat.owners));
  });
}

}  // namespace stan_math_like::detail::lang::lanes
