#include "stan_math_like/lanes/lane_draws.hpp"

#include <algorithm>

#include "stan_math_like/lanes/lane_state.hpp"
#include "stan_math_like/prob/unbounded.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang::lanes {
namespace {

/// A draw is NaN where its parameters break a rule.
struct drawn_row {
  static constexpr std::string_view name = "draw";
  static constexpr std::tuple arguments{argument{"result", rules::not_nan}};
  static constexpr bool whole_valued = true;
  static sym value(sym x) { return x; }
};

struct standard_uniform_row {
  static constexpr std::string_view name = "uniform_rng";
  static sym value(sym key, sym call, sym position) { return sample::counter_stream(key, call, position).uniform(); }
};

/// With 85 bits, no two calls of a run share a stream.
std::vector<array> new_counters(rng& source, array positions) {
  const auto key = static_cast<double>(source() >> 11);
  return {array::number(key), array::number(static_cast<double>(source() >> 32)), std::move(positions)};
}

lane draw_scalars(context& c, const primitive& row, std::span<const lane> parameters, std::size_t part) {
  if (!c.wants_generated_quantities) throw cannot_lift{"it draws outside generated quantities"};
  count_node();
  loop_state& loop = state();
  std::vector<array> operands = new_counters(*c.random, reshape(iota(loop.count()), loop.rows, loop.cols));
  for (const lane& x : parameters) operands.push_back(lowered(is_container(x) ? x.parts[part] : x));
  loop.has_drawn = true;
  lane result(map(row, operands));
  apply(primitive_of<drawn_row>, {result});
  return result;
}

/// One more than the number of `marks` below `x`.
lane place_among(const lane& marks, const lane& x) { return sum(marks < x) + 1; }

/// The first category whose running sum reaches a point above zero has some weight.
lane draw_by_weight(context& c, const lane& weights) {
  const lane sums = cumulative_sum(weights);
  return place_among(sums, draw(c, primitive_of<standard_uniform_row>, {}) * sums.parts.back());
}

template <typename Noise>
lane draw_between_cuts(context& c, const lane& eta, const lane& cuts) {
  require_finite(eta + sum(cuts));
  for (int k = 1; k < cuts.size(); ++k) require(cuts.parts[k - 1] < cuts.parts[k]);
  return place_among(cuts, draw(c, primitive_of<draw_row<Noise>>, {eta, 1}));
}

}  // namespace

lane draw(context& c, const primitive& row, std::span<const lane> parameters) {
  const auto widest = std::ranges::find_if(parameters, is_container);
  if (widest == parameters.end()) return draw_scalars(c, row, parameters, 0);
  if (std::ranges::any_of(parameters, [&](const lane& x) { return is_container(x) && x.size() != widest->size(); })) {
    throw cannot_lift(sizes_differ);
  }
  std::vector<lane> parts(widest->parts.size());
  for (std::size_t k = 0; k < parts.size(); ++k) parts[k] = draw_scalars(c, row, parameters, k);
  return lane(std::move(parts));
}

lane categorical_rng(context& c, const lane& theta) {
  if (theta.parts.empty()) throw cannot_lift(empty_container);
  require_simplex(theta);
  return draw_by_weight(c, theta);
}

lane categorical_logit_rng(context& c, const lane& beta) {
  require_finite(beta);
  return draw_by_weight(c, softmax(beta));
}

lane ordered_logistic_rng(context& c, const lane& eta, const lane& cuts) {
  return draw_between_cuts<logistic_family>(c, eta, cuts);
}

lane ordered_probit_rng(context& c, const lane& eta, const lane& cuts) {
  return draw_between_cuts<normal_family>(c, eta, cuts);
}

std::optional<tensor> draw_together(context& c, const primitive& row, std::span<const arg> parameters) {
  const std::size_t count = std::ranges::find_if_not(parameters, &arg::is_scalar)->size();
  const bool agree = std::ranges::all_of(parameters, [&](const arg& x) { return x.is_scalar() || x.size() == count; });
  if (!agree || count < least_fused_draws || !c.wants_generated_quantities || !should_lift(static_cast<int>(count))) {
    return std::nullopt;
  }
  std::vector<array> operands = new_counters(*c.random, iota(count));
  for (const arg& x : parameters) operands.push_back(x.is_scalar() ? x.lowered() : reshape(x.lowered(), count, 1));
  array drawn = map(row, operands);
  {
    const speculation_scope speculation;
    defer_check(primitive_of<drawn_row>, {&drawn, 1});
  }
  read_back({&drawn, 1});
  return tensor(line_of(base::real, count), std::move(drawn));
}

}  // namespace stan_math_like::detail::lang::lanes
