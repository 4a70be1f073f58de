// The ways of folding a loop (folded_loop.hpp), and which of them have failed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace stan_math_like::detail {

class recording;

/// In the order in which they are tried.
enum class lane_end : std::uint8_t {
  term,     // A lane ends in a term of a sum, and gets its partial derivatives with its value.
  outputs,  // Variables outlive it.
  chain,    // Later lanes may read them too.
  pieces    // An iteration is cut into a chain of lanes, between the iterations of the loops inside it.
};

/// One loop in the source. Its addresses name the ways of folding it among a recording's lessons.
class loop_site {
 public:
  const void* of(lane_end way) const { return &ways_[static_cast<std::size_t>(way)]; }
  /// That of putting several iterations in each lane of a chain.
  const void* of_grouping() const { return &grouping_; }
  /// Nothing if all have failed.
  std::optional<lane_end> next_way(const recording& outer, bool may_be_one_sum) const;
  /// Tells `explain` why the last way that was tried has failed.
  void recall_failure(const recording& outer) const;

 private:
  std::array<char, 4> ways_{};
  char grouping_ = 0;
};

}  // namespace stan_math_like::detail
