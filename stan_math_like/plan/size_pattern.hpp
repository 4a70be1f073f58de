// What the sizes of all requests of one structure have had in common so far.
//
// Each size has either never changed, or has kept its proportion to some others, and is then a multiple of one of the
// run's sizes. So sizes that must agree, as those of a sum's two sides must, are equal as amounts with no rule to say
// so.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stan_math_like/plan/amount.hpp"

namespace stan_math_like::detail {

class size_pattern {
 public:
  /// Loosens the pattern just enough for `sizes`, those of a `signature`, to fit.
  void include(std::span<const std::uint64_t> sizes);
  /// If they do, `run` gets the open ones.
  bool fits(std::span<const std::uint64_t> sizes, run_sizes& run) const;

  amount operator[](std::size_t place) const;

 private:
  static constexpr int never_changed = -1;

  struct multiple {
    int which;  // Numbered in the order of first appearance.
    std::int32_t factor;
  };

  std::vector<multiple> entries_;
};

}  // namespace stan_math_like::detail
