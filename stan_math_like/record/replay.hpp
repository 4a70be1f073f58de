// A finished recording, ready to run: stretches of machine code or byte code, with steps between them.
//
// A run builds no node, looks up no plan and allocates nothing. It belongs to one thread.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/host/machine_code.hpp"
#include "stan_math_like/record/recording.hpp"

namespace stan_math_like::detail {

class replay {
 public:
  enum class outcome : std::uint8_t {
    done,
    does_not_hold,  // A check fails, or a decision goes the other way.
    has_nan         // In the gradient.
  };

  /// Takes the recording's steps.
  replay(recording& finished, std::uint32_t first_result, bool wants_machine_code);

  /// `gradient` is empty unless the recording wanted one.
  outcome run(std::span<const double> point, std::span<double> results, std::span<double> gradient);

  std::size_t scalar_operations() const { return operations_; }
  std::size_t step_count() const { return steps_.size(); }
  bool is_machine_code() const { return machine_ != nullptr; }

 private:
  /// Scalar code, if it has no step.
  struct part {
    replay_step* step = nullptr;
    bool is_reverse = false;
    machine_code::routine routine = nullptr;
    std::size_t list = 0;
  };
  friend class replay_writer;

  bool run_code(const part& code) {
    return code.routine != nullptr ? code.routine(registers_.data())
                                   : run_scalar_code(lists_[code.list], registers_.data(), nullptr);
  }
  bool run_with_steps(cell_memory cells);

  std::vector<std::unique_ptr<replay_step>> steps_;
  std::vector<part> parts_;
  std::vector<std::vector<flat_step>> lists_;
  std::unique_ptr<machine_code> machine_;
  /// Temporaries, cells, the cells' adjoints, and then all that stays from one stretch to the next.
  std::vector<double> registers_;
  std::uint32_t first_cell_ = 0;
  std::uint32_t cell_count_;
  std::uint32_t first_result_;
  std::size_t operations_ = 0;
};

}  // namespace stan_math_like::detail
