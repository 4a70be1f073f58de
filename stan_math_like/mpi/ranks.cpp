// The tree is binomial: the parent of a rank is that rank less its lowest bit. Messages go strictly up and down in
// turn, and a parent takes its children in order, so a sum has one order of additions.
#include "stan_math_like/mpi/ranks.hpp"

#include <bit>
#include <chrono>
#include <mutex>
#include <stdexcept>

#include "stan_math_like/mpi/mpi_link.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// A message's tag. Those that go up end in their mark.
enum step_kind { adding, gathering, order_ended, out_of_step, answer, new_order };

constexpr const char* out_of_step_text = "the ranks took different ways through the model";

mpi::place this_place;

// One thread at a time talks to the other ranks, and uses these.
packet from_child;
packet reports;
bool has_given_up = false;  // On the current order.
bool has_given_an_order = false;

/// Children lie at each power of two below this distance.
int reach() {
  const int subtree = this_place.rank == 0 ? this_place.count : this_place.rank & -this_place.rank;
  return std::min(subtree, this_place.count - this_place.rank);
}

int parent_rank() { return this_place.rank & (this_place.rank - 1); }

/// Combines `words` with those of the ranks below, and passes them on. Returns their kind.
step_kind pass_up(step_kind kind, packet& words, double mark) {
  for (int distance = 1; distance < reach(); distance *= 2) {
    if (mpi::receive(this_place.rank + distance, from_child) != kind || from_child.back() != mark ||
        (kind == adding && from_child.size() != words.size() + 1)) {
      kind = out_of_step;
    } else if (kind == adding) {
      for (std::size_t i = 0; i < words.size(); ++i) words[i] += from_child[i];
    } else {
      words.insert(words.end(), from_child.begin(), from_child.end() - 1);
    }
  }
  if (this_place.rank == 0) return kind;
  words.push_back(mark);
  mpi::send(parent_rank(), kind, words);
  return kind;
}

void tell_children(step_kind kind, const packet& words) {
  // The farthest has the most to pass it on to.
  for (auto distance = static_cast<int>(std::bit_floor<unsigned>(reach() - 1)); distance > 0; distance /= 2)
    mpi::send(this_place.rank + distance, kind, words);
}

step_kind hear_from_parent(packet& words) {
  const auto kind = static_cast<step_kind>(mpi::receive(parent_rank(), words));
  tell_children(kind, words);
  return kind;
}

void exchange(step_kind kind, packet& words, double mark) {
  if (!has_given_up) {
    const auto start = std::chrono::steady_clock::now();
    has_given_up = pass_up(kind, words, mark) == out_of_step;
    if (this_place.rank == 0) {
      tell_children(has_given_up ? out_of_step : answer, words);
    } else {
      has_given_up = hear_from_parent(words) == out_of_step;
    }
    this_thread.seconds_waited_for_ranks +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  if (has_given_up) throw std::domain_error(out_of_step_text);
}

/// Leaves in `reports` the failures of this rank and those below, and returns whether all have ended the order. A rank
/// that gave up has no failure of its own.
bool report_end(const std::exception_ptr& failure) {
  reports.clear();
  if (failure && !has_given_up) {
    reports.push_back(this_place.rank);
    pack(reports, failure);
  }
  return pass_up(order_ended, reports, 0) == order_ended;
}

/// For rank 0. An error that ends the run comes before a rejection, and a lower rank before a higher.
void end_order(const std::exception_ptr& own_failure) {
  bool some_gave_up = has_given_up;
  for (; !report_end(own_failure); some_gave_up = true) tell_children(out_of_step, {});
  has_given_up = false;

  std::exception_ptr rejection;
  for (unpacker report(reports); !report.at_end();) {
    const std::size_t rank = report.count();
    const std::exception_ptr failure = report.failure(concat(" (on rank ", rank, ')'));
    try {
      std::rethrow_exception(rank == 0 ? own_failure : failure);
    } catch (const std::domain_error&) {
      if (!rejection) rejection = std::current_exception();
    }
  }
  if (rejection) std::rethrow_exception(rejection);
  if (some_gave_up) throw std::domain_error(out_of_step_text);
}

}  // namespace

bool launched_as_a_rank() {
  const std::string_view count = environment("OMPI_COMM_WORLD_SIZE");
  return !count.empty() && count != "1" && environment("STANFUSE_MPI") != "0";
}

void join_ranks() { this_place = mpi::start(); }
int this_rank() { return this_place.rank; }
int rank_count() { return this_place.count; }

std::pair<std::size_t, std::size_t> own_share(std::size_t count) {
  return {count * this_place.rank / this_place.count, count * (this_place.rank + 1) / this_place.count};
}

void give_order(const packet& order, const std::function<void()>& own_part) {
  static std::mutex turn;
  const std::lock_guard hold(turn);
  if (!std::exchange(has_given_an_order, true)) end_order(nullptr);
  tell_children(new_order, order);
  std::exception_ptr failure;
  try {
    own_part();
  } catch (...) {
    failure = std::current_exception();
  }
  end_order(failure);
}

std::span<const double> next_order(const std::exception_ptr& failure) {
  static packet order;
  do {
    report_end(failure);
  } while (hear_from_parent(order) != new_order);
  has_given_up = false;
  return order;
}

void leave_ranks() {
  if (this_place.rank == 0) {
    if (!has_given_an_order) report_end(nullptr);
    tell_children(new_order, {});
  }
  mpi::finish();
}

bool ranks_in_step() { return this_thread.is_in_step; }

in_step_scope::in_step_scope(bool in_step) : outer_(std::exchange(this_thread.is_in_step, in_step)) {}
in_step_scope::~in_step_scope() { this_thread.is_in_step = outer_; }

void add_over_ranks(packet& numbers, double mark) { exchange(adding, numbers, mark); }
void gather_over_ranks(packet& words, double mark) { exchange(gathering, words, mark); }

double seconds_waiting_for_ranks() { return this_thread.seconds_waited_for_ranks; }

}  // namespace stan_math_like::detail
