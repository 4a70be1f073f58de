// Runs blocks of a class of lanes on one thread of the host.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "stan_math_like/folding/lane_class.hpp"
#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like::detail {

enum class lane_pass : std::uint8_t { summed, outputs, adjoints };

/// Some blocks of one class. The tasks do not depend on the number of threads, so sums have a fixed order.
class lane_task {
 public:
  /// In a chain, a block passes its own inputs' adjoints on at once.
  lane_task(const class_code& code, std::size_t first_block, std::size_t end_block, bool is_in_chain = false)
      : code_(&code),
        first_block_(first_block),
        end_block_(end_block),
        is_in_chain_(is_in_chain),
        shared_partials_(code.shared_cells.size()),
        own_partials_(is_in_chain ? 0 : (end_block - first_block) * code.own_inputs * code.width),
        kept_((end_block - first_block) * code.kept * code.width) {
    for (const double first : code.forward.program->registers) forward_.insert(forward_.end(), code.width, first);
    if (!code.backward.program) return;
    for (const double first : code.backward.program->registers) backward_.insert(backward_.end(), code.width, first);
  }

  void run(lane_pass pass, cell_memory outer) {
    holds = start(pass, outer) && run(pass, outer, first_block_, end_block_);
  }

  /// These two are false if a requirement fails.
  bool start(lane_pass pass, cell_memory outer) {
    const flat_program& program = program_for(pass);
    for (std::size_t k = 0; k < code_->first_own(); ++k)
      std::fill_n(registers_for(pass) + (program.first_cell + k) * code_->width, code_->width,
                  outer.values[code_->shared_cells[k]]);
    std::ranges::fill(shared_partials_, 0.0);
    sum = 0;
    return std::ranges::all_of(std::span(program.parts).first(program.opening_parts),
                               [&](const flat_program::part& next) { return program.run(next, registers_for(pass)); });
  }
  bool run(lane_pass pass, cell_memory outer, std::size_t first, std::size_t end) {
    return code_->width == 1 ? run_blocks<1>(pass, outer, first, end)
                             : run_blocks<machine_code::wide>(pass, outer, first, end);
  }

  void pass_on(double weight, double* outer) const {
    for (std::size_t k = 0; k < shared_partials_.size(); ++k)
      outer[code_->shared_cells[k]] += weight * shared_partials_[k];
    const std::uint32_t* const cells = code_->own_cells.data() + first_block_ * code_->own_inputs * code_->width;
    for (std::size_t i = 0; i < own_partials_.size(); ++i) outer[cells[i]] += weight * own_partials_[i];
  }

  double sum = 0;
  bool holds = false;

 private:
  const flat_program& program_for(lane_pass pass) const {
    return *(pass == lane_pass::adjoints ? code_->backward : code_->forward).program;
  }
  double* registers_for(lane_pass pass) { return (pass == lane_pass::adjoints ? backward_ : forward_).data(); }

  template <std::size_t Width>
  bool run_blocks(lane_pass pass, cell_memory outer, std::size_t first, std::size_t end) {
    const class_code& code = *code_;
    const flat_program& program = program_for(pass);
    double* const registers = registers_for(pass);
    const auto cells = [&](std::size_t cell) { return registers + (program.first_cell + cell) * Width; };
    const std::size_t shared = code.first_own(), own = code.own_inputs * Width, data = code.data_count * Width;
    const std::size_t kept = code.kept * Width, outputs = code.results * Width;
    double *const own_inputs = cells(shared), *const results = cells(code.first_result());
    const double* const own_adjoints = cells(code.first_adjoint() + shared);
    const auto total = [&](std::size_t cell) {
      const double* const x = cells(cell);
      return Width == 1 ? x[0] : (x[0] + x[Width / 2]) + (x[Width / 4] + x[Width - 1]);
    };
    for (std::size_t count = 0; count < end - first; ++count) {
      const std::size_t block = pass == lane_pass::adjoints ? end - 1 - count : first + count,
                        done = block - first_block_;
      const std::uint32_t* const own_cells = code.own_cells.data() + block * own;
      for (std::size_t i = 0; i < own; ++i) own_inputs[i] = outer.values[own_cells[i]];
      std::copy_n(code.data.data() + block * data, data, cells(code.first_datum()));
      if (pass == lane_pass::adjoints) {
        std::copy_n(kept_.data() + done * kept, kept, cells(code.first_kept()));
        for (std::size_t i = 0; i < outputs; ++i) results[i] = outer.adjoints[code.output_cells[block * outputs + i]];
      }
      for (const flat_program::part& next : std::span(program.parts).subspan(program.opening_parts)) {
        if (!program.run(next, registers)) return false;
      }
      if (pass == lane_pass::outputs) {
        std::copy_n(cells(code.first_kept()), kept, kept_.data() + done * kept);
        for (std::size_t i = 0; i < outputs; ++i) outer.values[code.output_cells[block * outputs + i]] = results[i];
        continue;
      }
      for (std::size_t lane = code.lanes - block * Width; lane < Width; ++lane) {
        for (std::size_t k = 0; k < code.results + code.first_datum(); ++k) results[k * Width + lane] = 0;
      }
      if (pass == lane_pass::summed) sum += total(code.first_result());
      for (std::size_t k = 0; k < shared; ++k) shared_partials_[k] += total(code.first_adjoint() + k);
      if (!is_in_chain_) std::copy_n(own_adjoints, own, own_partials_.data() + done * own);
      for (std::size_t i = 0; is_in_chain_ && i < own; ++i) outer.adjoints[own_cells[i]] += own_adjoints[i];
    }
    return true;
  }

  const class_code* code_;
  std::size_t first_block_, end_block_;
  bool is_in_chain_;
  pooled_vector<double> forward_, backward_;  // The programs' registers.
  std::vector<double> shared_partials_, own_partials_, kept_;
};

}  // namespace stan_math_like::detail
