// A stage cut down to some of its rows, so that a device needs only those rows' parts of its arrays.
//
// The piece has a copy of the plan with the same numbers for its nodes, and so takes the same scalars and gives totals
// at the same places. It stores to arrays of its own.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "stan_math_like/opencl/array_parts.hpp"
#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

/// A piece starts at a multiple of this, and so at a block of a matrix.
inline constexpr std::size_t piece_granule = 256;

/// What a stage's pieces take of a device's memory for their arrays, in bytes.
struct piece_bytes {
  std::size_t fixed = 0;  // For the arrays that every piece needs whole.
  std::size_t largest_fixed = 0;
  std::size_t per_row = 0;
  std::size_t widest_row = 0;  // The largest part of `per_row` that is in one buffer.
};

/// Nothing if the stage cannot be cut, since its length or its offsets are given in each run.
std::optional<piece_bytes> bytes_of_pieces(const plan& whole, const stage& sweep);

class row_piece {
 public:
  row_piece(plan whole, stage sweep, std::size_t first, std::size_t count);

  const plan& whole() const { return whole_; }
  const stage& sweep() const { return sweep_; }

  /// The piece's frame for a run of the whole stage, whose arrays must be on the host. It holds until the next call.
  frame frame_for(const frame& state);
  /// Passes what that run stored on to the whole stage's arrays.
  void hand_over(const frame& state) const;

 private:
  struct own_store {
    int target;
    array_window window;
    bool assigns;
    int node;
    std::unique_ptr<buffer> values;
  };

  instruction& node_at(int node);
  int part_for(int array, const array_window& window);
  int add_input(const instruction& like, std::size_t size, std::shared_ptr<const buffer> derived);
  void cut_down(int node, std::size_t first);

  plan whole_;
  stage sweep_;
  std::map<std::pair<int, array_window>, int> parts_;
  std::vector<int> whole_arrays_;
  std::vector<own_store> stores_;
  std::vector<const buffer*> arrays_;
};

}  // namespace stan_math_like::detail
