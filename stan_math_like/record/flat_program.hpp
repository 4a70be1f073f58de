// The nodes of a scalar graph that matter, as stretches of flat code with the steps of a replay between them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/host/machine_code.hpp"
#include "stan_math_like/record/recording.hpp"

namespace stan_math_like::detail {

class flat_program {
 public:
  /// A stretch of scalar code, if it has no step.
  struct part {
    replay_step* step = nullptr;
    bool is_reverse = false;
    machine_code::routine routine = nullptr;
    std::size_t list = 0;
  };

  /// `lanes` is 0 for byte code, and else what machine code should have, if it can be had. The nodes below
  /// `opening_nodes` get the first parts to themselves, which need not run again while what they load stays as it is.
  flat_program(const scalar_graph& graph, std::size_t cells, std::span<const std::unique_ptr<replay_step>> steps,
               int lanes, std::size_t opening_nodes = 0);

  /// Runs `body` once, and again while the cell `goes_on` is non-zero in any lane, so a further turn must do no harm.
  /// The operands are the first cells. Between turns, cell `k` takes the value of cell `next[k]`.
  static std::shared_ptr<const loop_code> loop_of(const scalar_graph& body, std::size_t cells,
                                                  std::span<const std::uint32_t> next, std::uint32_t goes_on,
                                                  std::span<const std::uint32_t> results);

  bool run(const part& code, double* memory) const {
    return code.routine != nullptr ? code.routine(memory) : run_scalar_code(lists_[code.list], memory, nullptr);
  }
  bool is_machine_code() const { return machine_ != nullptr; }

  /// Machine code of more `operations` does not keep the steps that it was made from.
  static constexpr std::size_t longest_readable = 4096;
  const std::vector<flat_step>& steps_of(const part& code) const { return lists_[code.list]; }

  std::vector<part> parts;
  /// Their first values, for one lane: temporaries, cells, the cells' adjoints, and all that outlasts a stretch.
  std::vector<double> registers;
  std::uint32_t first_cell = 0;
  std::uint32_t cell_count;
  std::size_t operations = 0, opening_parts = 0;

 private:
  friend class flat_writer;

  explicit flat_program(std::size_t cells) : cell_count(static_cast<std::uint32_t>(cells)) {}

  std::vector<std::vector<flat_step>> lists_;
  std::unique_ptr<machine_code> machine_;
};

}  // namespace stan_math_like::detail
