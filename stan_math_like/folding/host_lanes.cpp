#include "stan_math_like/folding/host_lanes.hpp"

#include <algorithm>

#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_tasks_of_a_class = 64;
constexpr std::size_t least_operations_of_a_task = 30000;

enum class lane_pass : std::uint8_t { summed, outputs, adjoints };

/// Some blocks of one class. The tasks do not depend on the number of threads, so sums have a fixed order.
class lane_task {
 public:
  lane_task(const class_code& code, std::size_t first_block, std::size_t end_block)
      : code_(&code),
        first_block_(first_block),
        end_block_(end_block),
        shared_partials_(code.shared_cells.size()),
        own_partials_((end_block - first_block) * code.own_inputs * code.width),
        kept_((end_block - first_block) * code.kept * code.width) {
    for (const double first : code.forward.program->registers) forward_.insert(forward_.end(), code.width, first);
    if (!code.backward.program) return;
    for (const double first : code.backward.program->registers) backward_.insert(backward_.end(), code.width, first);
  }

  void run(lane_pass pass, cell_memory outer) {
    holds = code_->width == 1 ? run_blocks<1>(pass, outer) : run_blocks<machine_code::wide>(pass, outer);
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
  template <std::size_t Width>
  bool run_blocks(lane_pass pass, cell_memory outer) {
    const class_code& code = *code_;
    const flat_program& program = *(pass == lane_pass::adjoints ? code.backward : code.forward).program;
    double* const registers = (pass == lane_pass::adjoints ? backward_ : forward_).data();
    const auto cells = [&](std::size_t first) { return registers + (program.first_cell + first) * Width; };
    const std::size_t shared = code.first_own(), own = code.own_inputs * Width, data = code.data_count * Width;
    const std::size_t kept = code.kept * Width, outputs = code.results * Width;
    double *const own_inputs = cells(shared), *const results = cells(code.first_result());
    const auto total = [&](std::size_t cell) {
      const double* const x = cells(cell);
      return Width == 1 ? x[0] : (x[0] + x[Width / 2]) + (x[Width / 4] + x[Width - 1]);
    };
    for (std::size_t k = 0; k < shared; ++k) std::fill_n(cells(k), Width, outer.values[code.shared_cells[k]]);
    std::ranges::fill(shared_partials_, 0.0);
    sum = 0;
    for (std::size_t block = first_block_, done = 0; block < end_block_; ++block, ++done) {
      for (std::size_t i = 0; i < own; ++i) own_inputs[i] = outer.values[code.own_cells[block * own + i]];
      std::copy_n(code.data.data() + block * data, data, cells(code.first_datum()));
      if (pass == lane_pass::adjoints) {
        std::copy_n(kept_.data() + done * kept, kept, cells(code.first_kept()));
        for (std::size_t i = 0; i < outputs; ++i) results[i] = outer.adjoints[code.output_cells[block * outputs + i]];
      }
      for (const flat_program::part& next : program.parts) {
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
      std::copy_n(cells(code.first_adjoint() + shared), own, own_partials_.data() + done * own);
    }
    return true;
  }

  const class_code* code_;
  std::size_t first_block_, end_block_;
  pooled_vector<double> forward_, backward_;  // The programs' registers.
  std::vector<double> shared_partials_, own_partials_, kept_;
};

class host_lanes final : public lane_executor {
 public:
  host_lanes(const lane_work& work, bool is_divided) : work_(work) {
    for (const std::unique_ptr<class_code>& code : work.classes) {
      const auto [first, end] = is_divided ? own_share(code->blocks()) : std::pair(std::size_t{0}, code->blocks());
      const std::size_t blocks = end - first, operations = blocks * code->forward.program->operations;
      const std::size_t count = std::min({operations / least_operations_of_a_task + 1, blocks, most_tasks_of_a_class});
      for (std::size_t k = 0; k < count; ++k)
        tasks_.emplace_back(*code, first + k * blocks / count, first + (k + 1) * blocks / count);
      operations_ += operations;
    }
  }

  bool forward(cell_memory cells) override {
    run(work_.sum ? lane_pass::summed : lane_pass::outputs, cells);
    if (work_.sum) {
      cells.values[*work_.sum] = 0;
      for (const lane_task& task : tasks_) cells.values[*work_.sum] += task.sum;
    }
    return std::ranges::all_of(tasks_, &lane_task::holds);
  }

  void reverse(cell_memory cells) override {
    if (!work_.sum) run(lane_pass::adjoints, cells);
    for (const lane_task& task : tasks_) task.pass_on(work_.sum ? cells.adjoints[*work_.sum] : 1, cells.adjoints);
  }

 private:
  void run(lane_pass pass, cell_memory cells) {
    if (operations_ >= 2 * least_operations_of_a_task)
      return parallel_for(tasks_.size(), [&](std::size_t k) { tasks_[k].run(pass, cells); });
    for (lane_task& task : tasks_) task.run(pass, cells);
  }

  const lane_work& work_;
  std::vector<lane_task> tasks_;
  std::size_t operations_ = 0;
};

/// Each pass ends in one sum over the ranks.
class rank_lanes final : public lane_executor {
 public:
  explicit rank_lanes(const lane_work& work) : work_(work), own_(work, true) {
    for (const std::unique_ptr<class_code>& code : work.classes) mark_ += static_cast<double>(code->blocks());
  }

  bool forward(cell_memory cells) override {
    const std::span results(cells.values + work_.sum.value_or(work_.first_output), work_.sum ? 1 : work_.output_count);
    std::ranges::fill(results, 0.0);
    numbers_.assign(1, own_.forward(cells) ? 0 : 1);
    numbers_.insert(numbers_.end(), results.begin(), results.end());
    add_over_ranks(numbers_, mark_);
    std::copy(numbers_.begin() + 1, numbers_.end(), results.begin());
    return numbers_[0] == 0;
  }

  void reverse(cell_memory cells) override {
    // What all ranks have already is counted once.
    for (const std::uint32_t cell : work_.inputs) cells.adjoints[cell] = this_rank() == 0 ? cells.adjoints[cell] : 0;
    own_.reverse(cells);
    numbers_.clear();
    for (const std::uint32_t cell : work_.inputs) numbers_.push_back(cells.adjoints[cell]);
    add_over_ranks(numbers_, -mark_);
    for (std::size_t k = 0; k < numbers_.size(); ++k) cells.adjoints[work_.inputs[k]] = numbers_[k];
  }

 private:
  const lane_work& work_;
  host_lanes own_;
  double mark_ = 0;
  packet numbers_;
};

}  // namespace

std::unique_ptr<lane_executor> make_host_lanes(const lane_work& work) {
  if (ranks_in_step()) return std::make_unique<rank_lanes>(work);
  return std::make_unique<host_lanes>(work, false);
}

}  // namespace stan_math_like::detail
