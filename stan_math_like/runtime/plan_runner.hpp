// One thread's means to run one plan: its registers, its intermediate arrays, and each stage as either side runs it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/runtime/stage_runner.hpp"

namespace stan_math_like::detail {

class plan_runner {
 public:
  explicit plan_runner(std::shared_ptr<const plan> whole);

  const plan& program() const { return *plan_; }

  void run(std::span<node* const> inputs, std::span<node* const> numbers, side where, const run_sizes& sizes = {});

  // The results of the last run.
  double scalar(int node) const { return registers_[node]; }
  /// An array that the plan assembled. The caller may take its memory.
  buffer& assembled(int node);
  /// The same, left where it is: it may be resident on the device.
  buffer& assembled_anywhere(int node) { return const_cast<buffer&>(*arrays_[node]); }

  bool has_used_device() const;
  /// About how much memory the runner and its plan hold between runs, apart from the arrays derived from data.
  std::size_t bytes_held() const;

  /// Returns large arrays to the pool, so that a cached plan holds little.
  void trim();

 private:
  struct prepared_step {
    std::vector<flat_step> scalars;
    std::vector<int> arrays_read;  // By the scalars.
    std::unique_ptr<stage_runner> sweep;
  };
  struct binding {
    int node;
    int which;
  };

  void run_steps(side where);
  void start_array(int node, buffer& array, side where);
  void run_routine(int node, side where);
  void run_stage(stage_runner& runner, const stage& sweep, side where);

  std::shared_ptr<const plan> plan_;
  std::vector<prepared_step> steps_;
  std::vector<binding> inputs_;
  std::vector<binding> arguments_;
  std::vector<binding> size_arguments_;
  const std::int32_t* sizes_ = nullptr;  // Of the run in progress.
  std::vector<int> own_nodes_;
  std::vector<bool> may_reside_;  // By node.
  std::unique_ptr<buffer[]> own_arrays_;
  std::vector<const buffer*> arrays_;
  std::vector<double> registers_;
  std::vector<double> totals_;
};

}  // namespace stan_math_like::detail
