// A long loop whose iterations meet only in a sum, as one step of a recording.
//
// Each iteration is recorded by itself, as a lane, with its data hidden. Lanes that did the same operations form a
// class, which keeps one copy of the code and a table of the data. A replay runs four lanes of a class at once, on all
// free cores, and gets each lane's partial derivatives with its value. Nothing is proven beforehand: where a variable
// made in one lane is used outside it, the recording starts again with the loop unrolled.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

struct lane_class;

class folded_loop {
 public:
  /// Whether the rest of a loop should be folded, given what its iterations so far have added to the recording.
  static bool repays(const recording& outer, std::size_t nodes_each, std::size_t iterations_left);

  /// `site` is the loop's name among the recording's lessons.
  folded_loop(recording& outer, const void* site);
  ~folded_loop();

  void add_lane(function_ref<recorded_value()> term);
  /// The sum of the terms.
  recorded_value finish();

 private:
  void keep(recording& lane);

  recording& outer_;
  const void* site_;
  std::vector<std::unique_ptr<lane_class>> classes_;
  std::unordered_multimap<std::size_t, lane_class*> by_hash_;
  std::size_t nodes_of_lanes_ = 0, nodes_of_classes_ = 0;
};

}  // namespace stan_math_like::detail
