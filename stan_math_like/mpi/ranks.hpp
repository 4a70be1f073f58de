// How the processes of one `mpirun` work together. Rank 0 gives an order, and every rank, itself too, carries it out by
// running the same code; within that code they may add up or gather what each has found.
//
// No rank waits for ever on one that has left the code early: each step passes up a tree of ranks and back down, with
// its kind, and so does the end of an order. Where the kinds differ, all ranks give up the order.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <utility>

#include "stan_math_like/mpi/packet.hpp"

namespace stan_math_like::detail {

/// Whether `mpirun` started this process beside others, and STANFUSE_MPI is not 0.
bool launched_as_a_rank();
/// Until this is called, the process is the only rank.
void join_ranks();

int this_rank();
int rank_count();
/// Which of `count` items are this rank's: the first, and the end.
std::pair<std::size_t, std::size_t> own_share(std::size_t count);

/// For rank 0: sends `order`, which is not empty, runs `own_part`, and waits for the others. Throws if any rank failed,
/// in this order or before the first. Threads take turns.
void give_order(const packet& order, const std::function<void()>& own_part);
/// For the others: reports how the last order, or the time before the first, ended, and waits for the next. It is empty
/// once rank 0 leaves.
std::span<const double> next_order(const std::exception_ptr& failure);
void leave_ranks();

/// Whether the other ranks are running the code that this thread is running.
bool ranks_in_step();

/// Sets that, for its lifetime.
class in_step_scope {
 public:
  explicit in_step_scope(bool in_step);
  ~in_step_scope();
  in_step_scope(const in_step_scope&) = delete;
  in_step_scope& operator=(const in_step_scope&) = delete;

 private:
  bool outer_;
};

// Every rank gets the same bits from these. `mark` names the step. They throw std::domain_error if some rank takes
// another step, or none.

void add_over_ranks(packet& numbers, double mark);
/// The packets of all ranks, one after another.
void gather_over_ranks(packet& words, double mark);

/// The time that this thread has spent in those two.
double seconds_waiting_for_ranks();

}  // namespace stan_math_like::detail
