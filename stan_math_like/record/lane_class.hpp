// The lanes of a folded loop that did the same operations, and the step of a replay that runs them.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "stan_math_like/record/recording.hpp"

namespace stan_math_like::detail {

struct lane_class {
  explicit lane_class(std::unique_ptr<recording> lane);
  void add(const recording& lane);

  std::unique_ptr<recording> first;
  std::vector<scalar_id> data_nodes;
  std::size_t lanes = 0;
  // A row for each lane.
  std::vector<double> data;
  std::vector<tape_id> captured;
  /// The variables that outlive some lane, by their place in it. Each has a column among the outputs.
  std::map<std::size_t, std::size_t> outputs;
};

/// Where the step puts a class's outputs: one block of lanes after another, and in each a column after another.
struct output_cells {
  std::uint32_t of(std::size_t lane, std::size_t column) const {
    return static_cast<std::uint32_t>(first + (lane / width * columns + column) * width + lane % width);
  }

  std::size_t first, columns, width;
};

/// Adds the step for lanes that `finish_lane` has ended, and returns the sum of their results.
recorded_value record_sum_of_lanes(recording& outer, std::vector<std::unique_ptr<lane_class>> classes);

/// The same for lanes with outputs. Their reverse pass does the forward one again, so that no lane keeps anything.
std::vector<output_cells> record_outputs_of_lanes(recording& outer, std::vector<std::unique_ptr<lane_class>> classes);

}  // namespace stan_math_like::detail
