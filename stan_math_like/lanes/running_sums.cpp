// Sums over ranges that overlap between the iterations of a lifted loop, with each term computed once.
//
// No sum is the difference of two others, which would lose digits and turn an infinite term into NaN. Each range holds
// a *pivot*, and is the sum from its start up to the pivot plus the sum of the rest. All ranges of one pivot share
// those two running sums. Prefixes or suffixes need one pivot, and a moving window one for each of its widths.
#include <algorithm>
#include <cmath>
#include <optional>

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/lanes/lane_state.hpp"
#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang::lanes {
namespace {

constexpr std::int64_t longest_unshared = 16, most_positions = 1 << 24;
/// A running sum is scalar work, so it repays only if each term serves this many ranges. Over very many positions it
/// would also fill the recording, and must repay more.
constexpr std::int64_t least_uses = 8, many_positions = 1 << 16, least_uses_of_many = 128;

struct position_range {
  std::int64_t first, last;
  std::size_t iteration;
};

/// The ranges of the running iterations that are not empty. They count among the `positions` that any of them holds.
struct range_cover {
  std::vector<position_range> ranges;
  /// In the loop's own terms, in order. No two touch.
  std::vector<position_range> runs;
  std::int64_t positions = 0, total = 0, longest = 0;
};

void sort_by(std::vector<position_range>& ranges, std::int64_t position_range::*end) {
  if (!std::ranges::is_sorted(ranges, {}, end)) std::ranges::stable_sort(ranges, {}, end);
}

/// Nothing if the bounds are not plain data.
std::optional<range_cover> cover_of(const lane& first, const lane& last) {
  const array ends[] = {known_values(first, 1), known_values(last, 0)};
  if (!ends[0] || !ends[1]) return std::nullopt;
  const double *const firsts = values(ends[0]), *const lasts = values(ends[1]);
  range_cover cover;
  for (std::size_t i = 0; i < state().count(); ++i) {
    if (!(std::fabs(firsts[i]) < -double{unset_int} && std::fabs(lasts[i]) < -double{unset_int})) return std::nullopt;
    if (firsts[i] > lasts[i]) continue;
    cover.ranges.push_back({static_cast<std::int64_t>(firsts[i]), static_cast<std::int64_t>(lasts[i]), i});
  }
  sort_by(cover.ranges, &position_range::first);
  std::int64_t skipped = 0;
  for (position_range& next : cover.ranges) {
    if (cover.runs.empty() || next.first > cover.runs.back().last + 1) {
      cover.runs.push_back(next);
      skipped = next.first - cover.positions;
    }
    cover.runs.back().last = std::max(cover.runs.back().last, next.last);
    next = {next.first - skipped, next.last - skipped, next.iteration};
    cover.positions = std::max(cover.positions, next.last + 1);
    cover.total += next.last - next.first + 1;
    cover.longest = std::max(cover.longest, next.last - next.first + 1);
  }
  return cover;
}

array terms_at(const range_cover& cover, function_ref<lane()> term) {
  loop_state own{static_cast<std::size_t>(cover.positions), 1, {{static_cast<int>(cover.runs[0].first), 1, 0}}};
  if (cover.runs.size() > 1) {
    std::vector<double> positions;
    for (const position_range& run : cover.runs) {
      for (std::int64_t next = run.first; next <= run.last; ++next) positions.push_back(static_cast<double>(next));
    }
    own.uneven_counters[0] = as_positions(positions, own.rows, 1);
  }
  const scoped_value entered(this_thread.lifted_loop, &own);
  return spread(term());
}

/// `Row` combines two results, as does `combine`. `of_nothing` is the result for an empty range.
template <typename Row>
lane running(const lane& first, const lane& last, const lane& margin, function_ref<lane()> term, double of_nothing,
             const auto& combine) {
  if (!is_constant(margin) || margin.steps.offset < 0) require(margin >= 0);
  std::optional<range_cover> cover = cover_of(first, last);
  if (!cover || cover->positions > most_positions) throw cannot_lift{"the bounds of a sum in it are not plain data"};
  if (cover->ranges.empty()) return of_nothing;
  state().terms_shared += static_cast<std::size_t>(cover->total);
  const tensor stored(line_of(base::real, cover->positions), terms_at(*cover, term));
  const reader terms(stored);

  // Each iteration gets two places among these.
  std::vector<var> sums{of_nothing};
  std::vector<double> up_to_pivot(state().count()), after_pivot(state().count());
  // For each distance from the pivot.
  std::vector<std::size_t> leftwards, rightwards;
  const auto reach = [&](std::vector<std::size_t>& side, std::int64_t start, std::int64_t step, std::int64_t end) {
    for (auto next = std::ssize(side); next <= (end - start) * step; ++next) {
      const var added = terms[start + next * step];
      sums.push_back(side.empty() ? added : var(combine(sums[side.back()], added)));
      side.push_back(sums.size() - 1);
    }
    return static_cast<double>(side[(end - start) * step]);
  };
  sort_by(cover->ranges, &position_range::last);
  bool has_both_sides = false;
  for (std::int64_t pivot = -1; const position_range& next : cover->ranges) {
    if (next.first > pivot) {
      pivot = next.last;
      leftwards.clear();
      rightwards.clear();
    }
    up_to_pivot[next.iteration] = reach(leftwards, pivot, -1, next.first);
    if (next.last == pivot) continue;
    after_pivot[next.iteration] = reach(rightwards, pivot + 1, 1, next.last);
    has_both_sides = true;
  }
  const tensor all = generate(line_of(base::real, sums.size()), [&](std::size_t i) { return sums[i]; });
  const auto at = [&](const std::vector<double>& places) {
    return gather(all.elements(), as_positions(places, state().rows, state().cols));
  };
  return lane(has_both_sides ? map<Row>(at(up_to_pivot), at(after_pivot)) : at(up_to_pivot));
}

}  // namespace

bool shares_terms(const lane& first, const lane& last) {
  if (const lane size = length(first, last); is_constant(size) && size.steps.offset <= longest_unshared) return false;
  const std::optional<range_cover> cover = cover_of(first, last);
  return cover && cover->longest > longest_unshared && cover->positions <= most_positions &&
         cover->total >= cover->positions * (cover->positions > many_positions ? least_uses_of_many : least_uses);
}

lane running_total(const lane& first, const lane& last, const lane& margin, function_ref<lane()> term) {
  return running<add_row>(first, last, margin, term, 0, [](var a, var b) { return a + b; });
}

lane running_product(const lane& first, const lane& last, const lane& margin, function_ref<lane()> term) {
  return running<multiply_row>(first, last, margin, term, 1, [](var a, var b) { return a * b; });
}

lane running_log_sum_exp(const lane& first, const lane& last, const lane& margin, function_ref<lane()> term) {
  return running<log_sum_exp_row>(first, last, margin, term, -HUGE_VAL,
                                  [](var a, var b) { return call<log_sum_exp_row>(a, b); });
}

lane give_up() { throw cannot_lift{"its slices differ in length, and are short or overlap little"}; }

}  // namespace stan_math_like::detail::lang::lanes
