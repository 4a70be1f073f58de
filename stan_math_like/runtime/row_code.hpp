// A row's value and its derivatives up to the third, as flat code.
//
// Some arguments are *latent*. Of the second derivatives it has those that are by a latent argument at least once, and
// of the third those that are so at least twice: what a Hessian in the latent arguments needs, and its gradient.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "stan_math_like/expr/primitive.hpp"
#include "stan_math_like/host/machine_code.hpp"

namespace stan_math_like::detail {

/// In place of a row's kept terms: the value is then 1 where its rules and relations hold, and else 0.
inline constexpr kept_terms rules_hold = 0xfffd;

struct row_use {
  const primitive* row;
  kept_terms kept;
  /// Bit i is set if a derivative by argument i is wanted; and if that argument is latent.
  unsigned varying = 0, latent = 0;
  bool wants_machine_code = false;

  friend auto operator<=>(const row_use&, const row_use&) = default;  // NOLINT(modernize-use-nullptr)
};

struct row_code {
  /// Two places among the `operands`, both latent, whose second derivative is not always zero.
  struct bend {
    std::uint32_t first, second;
  };

  /// The `steps`, and if `is_whole` the others too, on a copy of the registers.
  void run(double* copy, bool is_whole) const {
    if (!machine) return interpret(copy, is_whole);
    machine->routines[0](copy);
    if (is_whole) machine->routines[1](copy);
  }
  void interpret(double* copy, bool is_whole) const;

  /// With it, `machine_code::wide` calls run at once, and each register is that many doubles.
  std::unique_ptr<machine_code> machine;
  /// Argument i goes in register i.
  std::vector<double> registers;
  /// The steps for the value, the first derivatives by latent operands and the bends; and then those for all else.
  std::vector<flat_step> steps, further_steps;

  /// The arguments whose derivative is not always zero, the latent ones first.
  std::vector<std::uint32_t> operands;
  std::uint32_t latent_operands = 0;
  std::vector<bend> bends;

  // Registers.
  int value = 0;
  std::vector<int> slopes;  // By operand.
  /// The bends. Then, by each operand, the derivatives of each latent operand's slope, and then of each bend.
  std::vector<int> higher;
};

/// It lasts as long as the process. Throws `no_tangent`.
const row_code& code_of_row(const row_use& use);

}  // namespace stan_math_like::detail
