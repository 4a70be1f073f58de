// The state of the lifted loop that this thread is running, shared by the files that implement lanes.hpp.
#pragma once

#include <list>
#include <memory>
#include <span>
#include <utility>

#include "stan_math_like/lanes/lanes.hpp"

namespace stan_math_like::detail::lang::lanes {

/// Thrown to give up the attempt.
struct cannot_lift {
  /// For `explain`.
  const char* reason;
};

inline constexpr cannot_lift sizes_differ{"the sizes of two containers in it differ"};
inline constexpr cannot_lift empty_container{"it works on an empty container"};
inline constexpr cannot_lift may_be_out_of_range{"an index or a range in it may be out of bounds"};
inline constexpr cannot_lift reads_leftover{"an iteration reads an element that an earlier one wrote"};

/// Fewer draws are made in sequence, since a plan would cost more than they do.
inline constexpr int least_fused_draws = 64;

struct loop_state {
  /// The shape of a lane's values. One loop gives a column; of two, the inner runs down each column.
  std::size_t rows, cols;
  strides counters[2];
  /// A counter's values, where they do not move in even steps.
  array uneven_counters[2] = {};

  /// The iterations that are running; no array if all are.
  array mask = {};
  bool none_left = false;
  /// How often iterations have left by `return` or `continue`.
  int exits = 0;
  int nodes = 0;
  bool has_drawn = false;
  /// Whether it runs inside a scalar loop.
  bool is_repeated = false;
  /// The terms that its running sums would have if each iteration added its own.
  std::size_t terms_shared = 0;

  // What takes effect when the body has ended.
  struct scatter {
    tensor* totals;
    array positions, values;
  };
  std::vector<std::pair<running_sum*, array>> terms = {};
  std::vector<std::pair<real*, array>> real_sums = {};
  std::vector<std::pair<int*, array>> int_sums = {};
  std::vector<scatter> scatters = {};
  std::vector<std::unique_ptr<output>> outputs = {};
  std::list<std::pair<tensor*, lane>> scratches = {};

  // Of a flat loop.
  loop_state* outer = nullptr;
  /// For each iteration, that of `outer` in which it lies.
  array owners = {};
  /// The iterations of the flat loops that have ended.
  std::size_t flat_iterations = 0;

  std::size_t count() const { return rows * cols; }
};

loop_state& state();

/// Gives up if the graph has grown too large to plan quickly.
void count_node();
/// Gives up unless a container or an inner loop of this size is better unrolled than vectorised by itself.
void require_short(std::int64_t size);

inline bool is_container(const lane& x) { return x.how == lane::form::container; }
inline bool is_constant(const lane& x) {
  return x.how == lane::form::linear && x.steps.row_step == 0 && x.steps.col_step == 0;
}
lane linear(strides steps);
/// The least and the greatest value of a linear lane.
std::pair<std::int64_t, std::int64_t> extremes(strides steps);

/// The values of a scalar lane, which may be one scalar for all iterations.
array lowered(const lane& x);
/// The same with one element for each iteration.
array spread(const lane& x);
/// The same with 0 for the iterations that are not running.
array contribution(const lane& x);

lane where(const lane& condition, const lane& then, const lane& otherwise);
/// `value` in the running iterations, and `old` in the rest.
lane where_running(const lane& value, const lane& old);
/// A deferred check that the condition, which is 0 or 1, holds in each running iteration.
void require(const lane& condition);
/// One test of the sum serves for all elements. Should the sum overflow, the scalar loop finds nothing wrong.
void require_finite(const lane& x);
void require_simplex(const lane& x);

/// The values of an integer that shapes the graph, with `elsewhere` in the iterations that are not running. They are
/// stored. No array if they may differ at another point or with other draws, as far as this run can tell.
array known_values(const lane& x, double elsewhere);
/// A table of positions. A recording keeps it, so there it becomes data.
array as_positions(std::span<const double> positions, std::size_t rows, std::size_t cols);

/// Where the indices lead among the elements of a tensor, counting from 0. They are checked.
lane positions_in(const shape& type, choices indices);
lane fetch(const array& source, const lane& position);

lane each_part(const lane& x, const auto& f) {
  if (!is_container(x)) return f(x);
  std::vector<lane> parts;
  parts.reserve(x.parts.size());
  for (const lane& part : x.parts) parts.push_back(f(part));
  return lane(std::move(parts));
}

/// Calls `f` with each element of `places` and the value for it.
void each_pair(const lane& places, const lane& value, const auto& f) {
  if (!is_container(places)) return f(places, value);
  if (is_container(value) && value.size() != places.size()) throw cannot_lift(sizes_differ);
  for (std::size_t k = 0; k < places.parts.size(); ++k)
    f(places.parts[k], is_container(value) ? value.parts[k] : value);
}

/// Applies the writes and scatters of the loop that has ended.
void commit_writes(loop_state& loop);

}  // namespace stan_math_like::detail::lang::lanes
