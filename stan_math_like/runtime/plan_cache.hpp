// Finds the plan for a request, or makes it.
//
// Each thread keeps its own runners, and needs no lock in the steady state. Plans themselves, with the arrays that they
// derive from data, are shared by all threads.
#pragma once

#include <cstddef>
#include <memory>

#include "stan_math_like/plan/request.hpp"
#include "stan_math_like/runtime/plan_runner.hpp"

namespace stan_math_like::detail {

/// A request that has been run. Only one may live in a thread at a time.
class finished_run {
 public:
  explicit finished_run(const request& asked, side where = current_side());
  ~finished_run() { runner_->trim(); }
  finished_run(const finished_run&) = delete;
  finished_run& operator=(const finished_run&) = delete;

  const plan& program() const { return runner_->program(); }
  plan_runner& results() const { return *runner_; }
  /// The node of the request that an argument or input of the plan stands for.
  node* leaf(const instruction& which) const;
  const std::vector<node*>& dense_nodes() const { return leaves_.dense_nodes(); }

 private:
  signature& leaves_;
  plan_runner* runner_;
};

/// A request's plan in its steady state, which has not run, with the leaves that it takes.
struct bound_plan {
  explicit bound_plan(const request& asked);
  bound_plan(bound_plan&&) = default;
  ~bound_plan();

  std::shared_ptr<plan_runner> runner;
  std::vector<array> inputs;
  std::vector<array> numbers;
};

/// The plan that a request would run in the steady state.
plan plan_for(const request& asked);

/// How many plans this thread has made.
std::size_t plans_made();

}  // namespace stan_math_like::detail
