// Scalar code from some cells to others. It never changes, so threads share it, and each run has its own registers.
#pragma once

#include <algorithm>
#include <vector>

#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/record/flat_program.hpp"

namespace stan_math_like::detail {

/// No cell may be both read and written.
class scalar_kernel_text {
 public:
  explicit scalar_kernel_text(std::size_t cells) : loads_(cells, scalar_graph::zero) {}

  scalar_id read(std::size_t cell) {
    if (loads_[cell] == scalar_graph::zero) loads_[cell] = graph.append({op::load, static_cast<scalar_id>(cell)});
    return loads_[cell];
  }
  void write(std::size_t cell, scalar_id node) { graph.append({op::store, node, static_cast<scalar_id>(cell)}); }
  std::size_t cell_count() const { return loads_.size(); }

  scalar_graph graph;

 private:
  std::vector<scalar_id> loads_;
};

class kernel {
 public:
  kernel(const scalar_kernel_text& text, bool wants_machine_code)
      : code_(text.graph, text.cell_count(), {}, wants_machine_code ? 1 : 0) {}

  class registers {
   public:
    explicit registers(const kernel& of) : code_(of.code_), memory_(code_.registers.size()) {
      const std::size_t first_kept = code_.first_cell + 2 * std::size_t{code_.cell_count};
      std::ranges::copy(std::span(code_.registers).subspan(first_kept), memory_.data() + first_kept);
    }

    /// Not initialised.
    double* cells() const { return memory_.data() + code_.first_cell; }

    /// False if a requirement fails.
    bool run() const {
      for (const flat_program::part& next : code_.parts) {
        if (!code_.run(next, memory_.data())) return false;
      }
      return true;
    }

   private:
    const flat_program& code_;
    workspace memory_;
  };

 private:
  flat_program code_;
};

}  // namespace stan_math_like::detail
