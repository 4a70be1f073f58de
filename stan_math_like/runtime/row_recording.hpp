// A recording in which each call of a row stays one node, and all work on arrays is spelt out as such nodes.
//
// It has no derivatives and is never replayed. replay/term_graph.hpp takes it over, and asks each row for its own.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "stan_math_like/plan/request.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/runtime/row_code.hpp"

namespace stan_math_like::detail {

class row_recording : public recording {
 public:
  /// Of a node whose code is `op::stated`, and whose `a` is its place in `calls`.
  struct row_call {
    const primitive* row;
    kept_terms kept;
    std::uint32_t first_argument;
  };

  row_recording(std::span<const double> point, std::set<const void*>& lessons);

  // As `record_row`, `record_sum` and `record_outputs`.
  recorded_value row(const primitive& which, kept_terms kept, std::span<const recorded_value> given);
  recorded_value sum(const request& asked);
  std::vector<tape_id> outputs(std::span<const array> lazy);

  std::vector<row_call> calls;
  std::vector<scalar_id> arguments;

 private:
  class array_speller;

  scalar_id called(const primitive& which, kept_terms kept, std::span<const scalar_id> given);
  void check(const primitive& which, std::span<const scalar_id> given, scalar_id where);

  std::map<row_use, std::pair<const row_code*, std::vector<double>>> codes_;  // With their registers.
};

}  // namespace stan_math_like::detail
