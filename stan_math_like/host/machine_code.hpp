// Flat scalar code as the processor's own instructions.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/host/code.hpp"

namespace stan_math_like::detail {

class machine_code {
 public:
  /// Does what `run_scalar_code` does, but that `multiply_add` rounds once.
  using routine = bool (*)(double* registers);

  /// In wide code each register is this many consecutive doubles, which go through the steps together.
  static constexpr int wide = 4;

  /// One routine for each list of steps, which must touch no array. A register below `first_kept` is a temporary: no
  /// other list and no loop uses its value, so it may never reach memory.
  ///
  /// Null on a processor other than x86-64 with AVX2 and FMA, or if the system forbids executable memory.
  static std::unique_ptr<machine_code> compile(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept,
                                               bool is_wide);

  virtual ~machine_code() = default;

  std::vector<routine> routines;
};

}  // namespace stan_math_like::detail
