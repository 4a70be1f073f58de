// Runs a lifted loop, and keeps the mask of the iterations that control flow has reached.
#include <algorithm>
#include <cmath>
#include <map>

#include "stan_math_like/lanes/lane_state.hpp"
#include "stan_math_like/program/map_reduce.hpp"
#include "stan_math_like/program/program.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail::lang {

/// For each loop, the number of iterations at which the thread's last attempt was given up, and why.
struct loop_refusals : std::map<const lanes::site*, std::pair<std::int64_t, const char*>> {
  /// The attempts that were not.
  std::size_t successes = 0;
};

namespace lanes {
namespace {

constexpr int most_nodes = 4000;
constexpr std::int64_t always_short = 16;
constexpr std::int64_t longest_unrolled = 128;
/// Inside a scalar loop, each pass has its own offsets, and so its own plan.
constexpr std::int64_t least_repeated_count = 128;
constexpr std::int64_t most_iterations = std::int64_t{1} << 30;

std::int64_t iterations(bounds range) { return std::max<std::int64_t>(0, std::int64_t{range.last} - range.first + 1); }

/// Turns any error into the request to run again unlifted.
void speculate(statements body) {
  try {
    body();
  } catch (const std::exception&) {
    throw speculation_failed{};
  }
}

template <typename Total>
void add_sums(std::vector<std::pair<Total*, array>>& sums, const auto& add) {
  std::vector<array> terms;
  for (auto& [total, first_term] : sums) {
    if (!first_term) continue;
    terms.clear();
    for (auto& [other, term] : sums) {
      if (other == total) terms.push_back(sum_all(std::exchange(term, {})));
    }
    add(*total, evaluate(terms));
  }
}

/// Always false.
bool stays_scalar(const char* reason, std::int64_t count = 0) {
  tell_watch(run_event::not_lifted, reason, count);
  return false;
}

/// The same, where `should_lift` says no.
bool is_not_lifted(std::int64_t count) {
  if (current_watch() == nullptr) return false;
  const recording* const into = this_thread.recorder;
  if (into != nullptr && into->is_lane()) return false;
  if (!current_settings().lift) return stays_scalar("fusing is turned off");
  if (count == 0 || !prefers_graph(count)) return stays_scalar("too few iterations: {}, and it takes over 16", count);
  return stays_scalar(this_thread.lifting_failed ? "a check failed in a fused loop, so all loops run as scalar ones"
                                                 : "the program is estimated to run faster with scalar loops");
}

bool attempt(const site& place, loop_state loop, statements body) {
  loop.is_repeated = place.repeated || this_thread.is_in_scalar_loop;
  const scoped_value entered(this_thread.lifted_loop, &loop);
  try {
    const speculation_scope speculation;
    speculate(body);
  } catch (const cannot_lift& refusal) {
    this_thread.refusals.get()[&place] = {loop.count(), refusal.reason};
    return stays_scalar(refusal.reason);
  } catch (const cannot_record& refusal) {
    if (refusal.is_about_the_point) throw;
    return stays_scalar(refusal.reason);
  }
  tell_watch(run_event::lifted, loop.terms_shared > 0 ? ", with running sums" : "", loop.count());
  if (this_thread.recorder != nullptr)
    this_thread.recorder->lifted_iterations += loop.count() + loop.terms_shared + loop.flat_iterations;
  ++this_thread.refusals.get().successes;
  commit_writes(loop);
  for (const auto& [target, term] : loop.terms) target->add(term);
  add_sums(loop.real_sums, [](real& total, var sum) { total = total + sum; });
  add_sums(loop.int_sums,
           [](int& total, var sum) { total += static_cast<int>(static_cast<std::int64_t>(fixed_value(sum))); });
  return true;
}

bool worth_trying(const site& place, std::int64_t count) {
  if (count > most_iterations) return stays_scalar("it has over 2^30 iterations");
  if (place.repeated && count < least_repeated_count)
    return stays_scalar("too few iterations: {}, and inside a scalar loop it takes 128", count);
  if (!should_lift(static_cast<int>(count))) return is_not_lifted(count);
  if (place.draws)
    return count >= least_fused_draws || stays_scalar("too few iterations: {}, and with draws it takes 64", count);
  // Whether a `reduce_sum` is sliced must not depend on earlier runs.
  if (this_thread.counts_on_lifting) return true;
  const loop_refusals& refusals = this_thread.refusals.get();
  const auto refused = refusals.find(&place);
  return refused == refusals.end() || refused->second.first != count || stays_scalar(refused->second.second);
}

/// 1 where `x` is not zero, else 0.
array truth_of(const lane& x) {
  const array values = spread(x);
  const primitive* row = values->kind == node_kind::apply ? values->row : nullptr;
  const bool is_test = row == &primitive_of<less_row> || row == &primitive_of<less_equal_row> ||
                       row == &primitive_of<equal_row> || row == &primitive_of<not_equal_row>;
  return is_test ? values : map<not_equal_row>(values, array::literal(0));
}

array within(const array& mask, array condition) {
  return mask ? map<logical_and_row>(mask, condition) : std::move(condition);
}

void split_on(const lane& condition, statements then, const statements* otherwise) {
  loop_state& loop = state();
  const array outer = loop.mask, holds = truth_of(condition);
  const int exits = loop.exits;
  loop.mask = within(outer, holds);
  then();
  const array after_then = std::exchange(loop.none_left, false) ? array() : loop.mask;
  if (otherwise != nullptr || loop.exits != exits) loop.mask = within(outer, map<equal_row>(holds, array::literal(0)));
  if (otherwise != nullptr) (*otherwise)();

  if (loop.exits == exits) {
    loop.mask = outer;
  } else if (after_then) {
    loop.mask = std::exchange(loop.none_left, false) ? after_then : map<logical_or_row>(after_then, loop.mask);
  }
}

/// The values of an integer that decides the shape of the graph. If giving up hung on what was drawn, the scalar loop
/// would draw again, and large values would be too rare.
array steering_values(const lane& x, double elsewhere) {
  if (state().has_drawn) throw cannot_lift{"the length of an inner loop or a slice follows a random draw"};
  return spread(where_running(x, elsewhere));
}

/// The least value over the running iterations, or with `sign` -1 the greatest.
double outermost(const lane& x, double sign) {
  if (is_constant(x)) return x.steps.offset;
  const array all = steering_values(x, sign * std::numeric_limits<double>::infinity());
  const double* first = values(all);
  return *std::min_element(first, first + all.size(), [&](double a, double b) { return sign * a < sign * b; });
}

}  // namespace

loop_state& state() { return *this_thread.lifted_loop; }

void count_node() {
  if (++state().nodes > most_nodes) throw cannot_lift{"its body, with inner loops unrolled, has over 4,000 operations"};
}

array known_values(const lane& x, double elsewhere) {
  const bool may_be_drawn = state().has_drawn && (state().mask || x.how != lane::form::linear);
  array all = spread(where_running(x, elsewhere));
  if (may_be_drawn || is_traced(all)) return {};
  store(all);
  return all;
}

array as_positions(std::span<const double> positions, std::size_t rows, std::size_t cols) {
  array table = array::copy_of(positions.data(), rows, cols);
  return this_thread.recorder != nullptr ? detail::freeze(std::move(table)) : table;
}

void require_short(std::int64_t size) {
  const auto count = static_cast<std::int64_t>(state().count());
  if (size > std::clamp(count, always_short, longest_unrolled))
    throw cannot_lift{
        "an inner loop or a container has over 128 elements, or over 16 and more than the loop has iterations"};
}

bool run(const site& loop, bounds range, statements body) {
  const std::int64_t count = iterations(range);
  return worth_trying(loop, count) && attempt(loop, {static_cast<std::size_t>(count), 1, {{range.first, 1, 0}}}, body);
}

bool run(const site& loop, bounds outer, function_ref<bounds()> inner, statements body) {
  if (iterations(outer) == 0) return is_not_lifted(0);
  if (!should_lift(std::numeric_limits<int>::max())) return is_not_lifted(most_iterations);
  bounds range{};
  speculate([&] { range = inner(); });
  if (std::max(iterations(outer), iterations(range)) > most_iterations)
    return stays_scalar("it has over 2^30 iterations");
  const auto rows = static_cast<std::size_t>(iterations(range)), cols = static_cast<std::size_t>(iterations(outer));
  return worth_trying(loop, iterations(outer) * iterations(range)) &&
         attempt(loop, {rows, cols, {{outer.first, 0, 1}, {range.first, 1, 0}}}, body);
}

bool run_split(bounds range, statements halves) {
  const std::int64_t count = iterations(range);
  if (count > most_iterations) return stays_scalar("it has over 2^30 iterations");
  if (!should_lift(static_cast<int>(count))) return is_not_lifted(count);
  tell_watch(run_event::split);
  speculate(halves);
  return true;
}

std::size_t loops_lifted() { return this_thread.refusals.get().successes; }

void run_unlifted(statements loop) {
  leave_for_slices_if_wanted();
  loop();
}

lane counter(int level) {
  const array& uneven = state().uneven_counters[level];
  return uneven ? lane(uneven) : linear(state().counters[level]);
}

void branch(const lane& condition, statements then) { split_on(condition, then, nullptr); }

void branch(const lane& condition, statements then, statements otherwise) { split_on(condition, then, &otherwise); }

lane choose(const lane& condition, function_ref<lane()> then, function_ref<lane()> otherwise) {
  lane a, b;
  branch(
      condition, [&] { a = then(); }, [&] { b = otherwise(); });
  return where(condition, a, b);
}

lane both(const lane& first, function_ref<lane()> second) {
  lane rest;
  branch(first, [&] { rest = second(); });
  return lane(map<logical_and_row>(truth_of(first), truth_of(rest)));
}

lane either(const lane& first, function_ref<lane()> second) {
  lane rest;
  branch(first == 0, [&] { rest = second(); });
  return lane(map<logical_or_row>(truth_of(first), truth_of(rest)));
}

void unroll(const lane& first, const lane& last, function_ref<void(int)> body) {
  const double least = outermost(first, 1), greatest = outermost(last, -1);
  if (least > greatest) return;
  if (!(least > unset_int && greatest < std::numeric_limits<int>::max()))
    throw cannot_lift{"the bounds of an inner loop are not set, or too large"};
  require_short(iterations({static_cast<int>(least), static_cast<int>(greatest)}));
  for (int k = static_cast<int>(least); k <= greatest && any_left(); ++k) {
    count_node();
    if (is_constant(first) && is_constant(last)) {
      body(k);
    } else {
      const lane inside = is_constant(first) ? k <= last : is_constant(last) ? first <= k : (first <= k) * (k <= last);
      branch(inside, [&] { body(k); });
    }
  }
}

lane for_each_value(const lane& integer, function_ref<lane(int)> body) {
  if (is_constant(integer)) return body(integer.steps.offset);
  const array all = steering_values(integer, unset_real);
  std::vector<double> distinct;
  for (const double value : std::span(values(all), all.size())) {
    if (std::isnan(value) || std::find(distinct.begin(), distinct.end(), value) != distinct.end()) continue;
    if (distinct.size() == always_short || std::fabs(value) > longest_unrolled)
      throw cannot_lift{"a slice in it has over 16 different lengths, or one over 128"};
    distinct.push_back(value);
  }
  if (distinct.size() == 1) return body(static_cast<int>(distinct[0]));
  lane result;
  for (const double value : distinct) {
    const lane here = integer == value;
    branch(here, [&] { result = where(here, body(static_cast<int>(value)), result); });
  }
  return result;
}

void leave() {
  state().none_left = true;
  ++state().exits;
}

bool any_left() { return !state().none_left; }

void reject() { require(0); }

call_frame::call_frame() : mask_(state().mask), exits_(state().exits) {}

call_frame::~call_frame() = default;

void call_frame::give(const lane& value) {
  // Each iteration that does not return here returns later, or rejects.
  result_ = std::exchange(given_, true) ? where_running(value, result_) : value;
  leave();
}

lane call_frame::result() {
  state().mask = mask_;
  state().exits = exits_;
  state().none_left = false;
  return result_;
}

void increment(running_sum& target, const lane& term) { state().terms.emplace_back(&target, contribution(sum(term))); }

void accumulate(real& total, const lane& term) { state().real_sums.emplace_back(&total, contribution(term)); }

void accumulate(int& total, const lane& term) { state().int_sums.emplace_back(&total, contribution(term)); }

}  // namespace lanes
}  // namespace stan_math_like::detail::lang
