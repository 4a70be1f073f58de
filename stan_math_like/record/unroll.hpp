// Writes the text of a row, or a whole small plan, into a recording as scalar operations.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include <optional>
#include "stan_math_like/plan/plan.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

/// What unrolling needs to know of one graph with no markers. It may serve many times.
class unroller {
 public:
  unroller(const graph& code, const std::vector<int>& roots);

  /// All of a graph that has no arrays.
  void run(scalar_graph& into, std::span<const scalar_id> arguments);
  /// One element-wise node whose operands are in `now`.
  void step(scalar_graph& into, int node);
  /// `total` plus the node's value.
  scalar_id added_to(scalar_graph& into, scalar_id total, int node);

  /// By node.
  std::vector<scalar_id> now;

 private:
  struct known_loop {
    std::shared_ptr<const loop_code> code;
    std::unique_ptr<unroller> test, body;
    std::vector<scalar_id> results;
  };

  void step_loop(scalar_graph& into, int node);

  const graph& code_;
  std::vector<int> needed_;
  std::vector<bool> is_absorbed_;  // A product that runs as part of the one sum that uses it.
  std::map<int, known_loop> loops_;
};

/// In tenths of a nanosecond, roughly, as is the next.
struct unrolling_costs {
  std::size_t as_plan;
  std::size_t as_scalars;  // Before rows share what they have in common.
};

/// Nothing if the plan cannot be unrolled.
std::optional<unrolling_costs> costs_of_unrolling(const plan& whole);
std::size_t scalar_cost(op code);

/// A plan that has been unrolled. Its checks have become requirements.
class unrolled_plan {
 public:
  /// `leaf` gives an element of an input, or an argument.
  using leaf_reader = function_ref<scalar_id(const instruction& which, std::size_t position)>;

  unrolled_plan(recording& into, const plan& whole, leaf_reader leaf);

  /// Of a scalar node, or of an array that the plan assembles.
  scalar_id element(int node, std::size_t position) const {
    return is_array(whole_.code[node].code) ? arrays_[node][position] : values_.now[node];
  }

 private:
  scalar_id read(int array, std::int64_t position);
  scalar_id matrix_entry(const instruction& product, int matrix, std::int64_t row, std::int64_t column);
  void step(int node, std::int64_t row);
  void find_checks(int failures);

  recording& into_;
  const plan& whole_;
  leaf_reader leaf_;
  unroller values_;
  std::vector<std::vector<scalar_id>> arrays_;
  std::vector<bool> counts_passes_;
  std::vector<int> must_hold_, must_be_zero_;
};

}  // namespace stan_math_like::detail
