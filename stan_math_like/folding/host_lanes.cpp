#include "stan_math_like/folding/host_lanes.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "stan_math_like/folding/lane_task.hpp"
#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/mpi/ranks.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_tasks_of_a_class = 64;
constexpr std::size_t least_operations_of_a_task = 30000;

std::size_t tasks_for(const class_code& code, std::size_t blocks) {
  const std::size_t operations = blocks * code.forward.program->operations;
  return std::min({operations / least_operations_of_a_task + 1, blocks, most_tasks_of_a_class});
}

class host_lanes final : public lane_executor {
 public:
  host_lanes(const lane_work& work, std::size_t first_class, bool is_divided) : work_(work) {
    for (const std::unique_ptr<class_code>& code : std::span(work.classes).subspan(first_class)) {
      const auto [first, end] = is_divided ? own_share(code->blocks()) : std::pair(std::size_t{0}, code->blocks());
      const std::size_t blocks = end - first, count = tasks_for(*code, blocks);
      for (std::size_t k = 0; k < count; ++k)
        tasks_.emplace_back(*code, first + k * blocks / count, first + (k + 1) * blocks / count);
      operations_ += blocks * code->forward.program->operations;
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

/// Each strand runs on one thread.
class chained_lanes final : public lane_executor {
 public:
  explicit chained_lanes(const lane_work& work) : work_(work) {
    for (const lane_strand& runs : work.strands) strands_.emplace_back(work, runs);
  }

  bool forward(cell_memory cells) override {
    for (const auto [from, to] : work_.input_copies) cells.values[to] = cells.values[from];
    parallel_for(strands_.size(), [&](std::size_t k) { strands_[k].run(lane_pass::outputs, cells); });
    return std::ranges::all_of(strands_, &strand::holds);
  }

  void reverse(cell_memory cells) override {
    parallel_for(strands_.size(), [&](std::size_t k) { strands_[k].run(lane_pass::adjoints, cells); });
    for (const strand& next : strands_) {
      for (const auto& [which, task] : next.tasks) task.pass_on(1, cells.adjoints);
    }
    for (const auto [from, to] : work_.input_copies) cells.adjoints[from] += cells.adjoints[to];
  }

 private:
  struct strand {
    struct turn {
      lane_task* task;
      std::size_t first_block, end_block;
    };

    strand(const lane_work& work, const lane_strand& runs) {
      std::map<std::size_t, std::size_t> ends;
      for (const lane_run& next : runs) ends[next.which_class] = next.first + next.count;
      for (const auto [which, first, count] : runs) {
        const class_code& code = *work.classes[which];
        lane_task& task =
            tasks.try_emplace(which, code, first / code.width, ends[which] / code.width, true).first->second;
        turns.push_back({&task, first / code.width, (first + count) / code.width});
      }
    }

    void run(lane_pass pass, cell_memory cells) {
      const auto take = [&](const turn& next) { return next.task->run(pass, cells, next.first_block, next.end_block); };
      holds = std::ranges::all_of(tasks, [&](auto& next) { return next.second.start(pass, cells); }) &&
              (pass == lane_pass::adjoints ? std::all_of(turns.rbegin(), turns.rend(), take)
                                           : std::ranges::all_of(turns, take));
    }

    std::map<std::size_t, lane_task> tasks;  // By class.
    std::vector<turn> turns;
    bool holds = false;
  };

  const lane_work& work_;
  std::deque<strand> strands_;
};

/// Each pass ends in one sum over the ranks.
class rank_lanes final : public lane_executor {
 public:
  explicit rank_lanes(const lane_work& work) : work_(work), own_(work, 0, true) {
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

std::unique_ptr<lane_executor> make_host_lanes(const lane_work& work, std::size_t first_class) {
  if (!work.strands.empty()) return std::make_unique<chained_lanes>(work);
  if (ranks_in_step()) return std::make_unique<rank_lanes>(work);
  return std::make_unique<host_lanes>(work, first_class, false);
}

std::size_t bytes_of_host_lanes(const lane_work& work) {
  std::size_t doubles = 0;
  for (const std::unique_ptr<class_code>& code : work.classes) {
    std::size_t registers = code->forward.program->registers.size();
    if (code->backward.program) registers += code->backward.program->registers.size();
    doubles +=
        tasks_for(*code, code->blocks()) * registers * code->width + code->lanes * (code->first_datum() + code->kept);
  }
  return doubles * sizeof(double);
}

}  // namespace stan_math_like::detail
