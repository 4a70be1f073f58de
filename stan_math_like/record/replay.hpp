// A finished recording, ready to run: stretches of machine code or byte code, with steps between them.
//
// A run builds no node, looks up no plan and allocates nothing. It belongs to one thread.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/record/flat_program.hpp"

namespace stan_math_like::detail {

class replay {
 public:
  enum class outcome : std::uint8_t {
    done,
    does_not_hold,  // A check fails, or a decision goes the other way.
    has_nan         // In the gradient.
  };

  /// Takes the recording's steps.
  replay(recording& finished, std::uint32_t first_result);

  /// `gradient` is empty unless the recording wanted one.
  outcome run(std::span<const double> point, std::span<double> results, std::span<double> gradient);

  /// The end of a run that has held.
  outcome give_results(cell_memory cells, std::span<double> results, std::span<double> gradient) const;

  const flat_program& code() const { return code_; }
  std::uint32_t first_result() const { return first_result_; }
  std::size_t step_count() const { return steps_.size(); }

  const std::size_t folded_loops;

 private:
  bool run_with_steps(cell_memory cells);

  flat_program code_;
  std::vector<std::unique_ptr<replay_step>> steps_;
  std::uint32_t first_result_;
};

}  // namespace stan_math_like::detail
