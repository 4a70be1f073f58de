// Decides which shapes of one structure get plans of their own.
//
// Only such a plan has passes over data, so slices that stay where they are must get one, however many they are. They
// are told from moving ones by adding up: between them they cover their data once or a few times, and no more.
#pragma once

#include <cstddef>

#include "stan_math_like/plan/request.hpp"
#include "stan_math_like/plan/size_pattern.hpp"

namespace stan_math_like::detail {

class shape_history {
 public:
  explicit shape_history(const signature& first);

  /// Takes in a new shape, and says whether it is to have its own plan. After one refusal, none is.
  bool admit(const signature& shape);
  /// Notes the memory that such a plan has taken.
  void add_bytes(std::size_t bytes) { bytes_held_ += bytes; }

  /// All shapes so far fit it.
  const size_pattern& pattern() const { return pattern_; }

 private:
  size_pattern pattern_;
  std::size_t data_bytes_ = 0;
  std::size_t shapes_ = 0;
  std::size_t bytes_covered_ = 0;
  std::size_t bytes_held_ = 0;
};

}  // namespace stan_math_like::detail
