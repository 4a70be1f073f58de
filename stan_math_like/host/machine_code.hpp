// Flat scalar code as the processor's own instructions.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/host/code.hpp"

namespace stan_math_like::detail {

/// Appends `body`, with its registers counted from `first_register`, but for the first `staying`.
void append_moved(std::vector<flat_step>& steps, std::span<const flat_step> body, std::uint32_t first_register,
                  std::uint32_t staying = 0);

class machine_code {
 public:
  /// Does what `run_scalar_code` does, but that `multiply_add` rounds once.
  using routine = bool (*)(double* registers);

  /// In wide code each register is this many consecutive doubles, which go through the steps together.
  static constexpr int wide = 4;

  /// One routine for each list of steps. A register below `first_kept` is a temporary: no other list and no later turn
  /// of a loop uses its value, so it may never reach memory. Only `gather` and `scatter` may touch an array, in code
  /// that is not wide; their `array` is a register with the address of doubles, and `scatter` assigns.
  ///
  /// Null on a processor other than ARM64 or x86-64 with AVX2 and FMA, or if the system forbids executable memory.
  static std::unique_ptr<machine_code> compile(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept,
                                               bool is_wide);

  virtual ~machine_code() = default;

  std::vector<routine> routines;
};

}  // namespace stan_math_like::detail
