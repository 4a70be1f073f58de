// Start at `run_slices`.
#include "stan_math_like/rev/slices.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/record/cannot_record.hpp"
#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail {

struct slice_outcome {
  std::vector<double> values;
  /// In threes: which result, which input, and the derivative. Zeros are left out.
  std::vector<double> partials;
  std::vector<std::string> prints;
  bool lacks_partials = false;
  // Of a failure.
  bool must_unlift = false;
  std::exception_ptr failure;
  int location = 0;

  void clear() {
    values.clear();
    partials.clear();
    prints.clear();
    lacks_partials = must_unlift = false;
    failure = nullptr;
  }
  bool failed() const { return failure || must_unlift; }

  void for_each_partial(const auto& visit) const {
    for (std::size_t k = 0; k < partials.size(); k += 3)
      visit(static_cast<std::size_t>(partials[k]), static_cast<std::size_t>(partials[k + 1]), partials[k + 2]);
  }
};

struct slice_outcomes {
  std::vector<slice_outcome> reused;
};

namespace {

constexpr std::size_t most_slices = 256;
/// A slice with many results takes a sweep for each. Past this many steps, running it again for one sweep costs less.
constexpr std::size_t most_jacobian_steps = std::size_t{1} << 17;
constexpr std::size_t few_results = 3;

/// One slice to run. With `weights`, the partial derivatives are those of the weighted sum of its results.
struct slice_task {
  std::size_t slice;
  const double* weights = nullptr;
};

/// What a slice takes over from the calling thread.
struct caller_state {
  tape_id variables = new_variables(0);
  placement where = current_placement();
  int location = this_thread.location;
};

/// Readies a thread for slices. The adjoints that they add to start from zero, and get their old values back.
class slice_seat {
 public:
  slice_seat(const sliced_work& work, const caller_state& caller)
      : work_(work),
        side_({caller.where.where, caller.where.device, caller.where.notes, true}),
        kept_(work.is_untrusted ? caller.variables : work.inputs.size()) {
    // A helper keeps these numbers from call to call, so that it need not clear their adjoints each time.
    if (const tape_id own = new_variables(0); own < caller.variables) new_variables(caller.variables - own);
    double* const adjoint = adjoints();
    for (std::size_t k = 0; k < kept_.size(); ++k) kept_[k] = std::exchange(adjoint[kept_id(k)], 0);
  }
  ~slice_seat() {  // NOLINT(bugprone-exception-escape): `adjoints` throws only in a recording, which has no slices.
    double* const adjoint = adjoints();
    for (std::size_t k = kept_.size(); k-- > 0;) adjoint[kept_id(k)] = kept_[k];
  }

  bool has_stray_adjoints() const {
    const double* const adjoint = adjoints();
    return work_.is_untrusted && std::any_of(adjoint, adjoint + kept_.size(), [](double g) { return g != 0; });
  }

 private:
  std::size_t kept_id(std::size_t k) const { return work_.is_untrusted ? k : work_.inputs[k]; }

  const sliced_work& work_;
  side_scope side_;
  in_step_scope alone_{false};
  scoped_value<bool> plans_{this_thread.wants_repeatable_plans, true};
  pooled_vector<double> kept_;
};

void take_partials(const sliced_work& work, std::size_t slice, std::size_t result, std::vector<double>& partials) {
  double* const adjoint = adjoints();
  for (const auto& [first, end] : {std::pair<std::size_t, std::size_t>{0, work.starts[0]},
                                   std::pair<std::size_t, std::size_t>{work.starts[slice], work.starts[slice + 1]}}) {
    for (std::size_t k = first; k < end; ++k) {
      if (adjoint[work.inputs[k]] == 0) continue;
      partials.insert(partials.end(),
                      {static_cast<double>(result), static_cast<double>(k), std::exchange(adjoint[work.inputs[k]], 0)});
    }
  }
}

void differentiate_slice(const sliced_work& work, slice_task task, slice_outcome& outcome) {
  const std::size_t steps_before = tape_size() + new_variables(0);
  pooled_vector<var> results;
  work.run(task.slice, results);
  settle_checks();
  for (const var& result : results) outcome.values.push_back(result.val());

  if (task.weights != nullptr) {
    const tape_id total = new_variables(1);
    for (std::size_t k = 0; k < results.size(); ++k) add_edge(total, results[k].id(), task.weights[k]);
    results.assign(1, var(0, total));
  }
  const std::size_t swept = std::count_if(results.begin(), results.end(), [](var x) { return x.id() != 0; });
  const std::size_t steps = tape_size() + new_variables(0) - steps_before + work.starts[0] +
                            (work.starts[task.slice + 1] - work.starts[task.slice]);
  outcome.lacks_partials = work.may_run_again && swept > few_results && swept * steps > most_jacobian_steps;
  for (std::size_t k = 0; k < results.size() && !outcome.lacks_partials; ++k) {
    if (results[k].id() == 0) continue;
    set_zero_all_adjoints_nested();
    sweep(results[k].id());
    take_partials(work, task.slice, k, outcome.partials);
  }
}

void run_slice(const sliced_work& work, slice_task task, slice_outcome& outcome) {
  const tape_scope own;
  const scoped_value making(this_thread.outcome_being_made, &outcome);
  try {
    try {
      differentiate_slice(work, task, outcome);
    } catch (...) {
      // A check that is still pending came first.
      const int thrown_at = this_thread.location;
      settle_checks();
      this_thread.location = thrown_at;
      throw;
    }
  } catch (const speculation_failed&) {
    outcome.must_unlift = true;
  } catch (...) {
    outcome.failure = std::current_exception();
    outcome.location = this_thread.location;
  }
}

/// Tasks after one that has failed may be skipped.
void run_on_threads(const sliced_work& work, std::span<const slice_task> tasks, std::span<slice_outcome> outcomes) {
  const caller_state caller;
  std::atomic<std::size_t> failed_at{tasks.size()};
  std::atomic<bool> strayed{false};
  run_team(tasks.size(), [&](index_source& indices) {
    std::optional<std::size_t> i = indices.next();
    if (!i) return;
    const slice_seat seat(work, caller);
    for (; i; i = indices.next()) {
      if (*i > failed_at) continue;
      this_thread.location = caller.location;
      run_slice(work, tasks[*i], outcomes[*i]);
      if (!outcomes[*i].failed()) continue;
      // A sweep that was cut short leaves adjoints behind.
      take_partials(work, tasks[*i].slice, 0, outcomes[*i].partials);
      failed_at = std::min(failed_at.load(), *i);
    }
    if (seat.has_stray_adjoints()) strayed = true;
  });
  this_thread.location = caller.location;
  if (strayed && failed_at == tasks.size()) {
    throw std::logic_error(
        "reduce_sum or map_rect: the function uses a var that it captured; pass it as an argument instead");
  }
}

void gather_outcomes(std::span<slice_outcome> outcomes) {
  packet words;
  const auto [first, end] = own_share(outcomes.size());
  for (const slice_outcome& own : outcomes.subspan(first, end - first)) {
    words.insert(words.end(), {1.0 * own.lacks_partials, 1.0 * own.must_unlift, 1.0 * own.location,
                               static_cast<double>(own.prints.size())});
    for (const std::string& text : own.prints) pack(words, text);
    pack(words, own.values);
    pack(words, own.partials);
    pack(words, own.failure);
  }
  gather_over_ranks(words, static_cast<double>(outcomes.size()));

  unpacker from(words);
  const auto read_numbers = [&](std::vector<double>& into) {
    const std::span<const double> numbers = from.numbers();
    into.assign(numbers.begin(), numbers.end());
  };
  for (slice_outcome& next : outcomes) {
    next.lacks_partials = from.number() != 0;
    next.must_unlift = from.number() != 0;
    next.location = static_cast<int>(from.number());
    next.prints.resize(from.count());
    for (std::string& text : next.prints) text = from.text();
    read_numbers(next.values);
    read_numbers(next.partials);
    next.failure = from.failure();
  }
}

/// The outcomes hold until the thread's next call.
std::span<const slice_outcome> run_slices(const sliced_work& work, std::span<const slice_task> tasks) {
  if (this_thread.recorder != nullptr) throw cannot_record{"it divides its work among threads"};
  settle_checks();
  std::vector<slice_outcome>& reused = this_thread.outcomes.get().reused;
  if (reused.size() < tasks.size()) reused.resize(tasks.size());
  const std::span<slice_outcome> outcomes(reused.data(), tasks.size());
  for (slice_outcome& outcome : outcomes) outcome.clear();

  if (ranks_in_step()) {
    const auto [first, end] = own_share(tasks.size());
    run_on_threads(work, tasks.subspan(first, end - first), outcomes.subspan(first, end - first));
    gather_outcomes(outcomes);
  } else {
    run_on_threads(work, tasks, outcomes);
  }

  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].weights == nullptr) {
      for (const std::string& text : outcomes[i].prints) work.print(text);
    }
    if (outcomes[i].must_unlift) throw speculation_failed();
    if (!outcomes[i].failure) continue;
    this_thread.location = outcomes[i].location;
    std::rethrow_exception(outcomes[i].failure);
  }
  return outcomes;
}

std::span<const slice_outcome> run_all_slices(const sliced_work& work) {
  pooled_vector<slice_task> tasks(work.count());
  for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i].slice = i;
  return run_slices(work, tasks);
}

/// The tape's record of the slices whose partial derivatives wait for the adjoints of their results.
struct slices_in_reverse {
  struct waiting_slice {
    std::size_t slice;
    tape_id first_result;
  };

  sliced_work work;
  pooled_vector<waiting_slice> waiting;
  tape_id first_result;
  std::size_t result_count;

  void operator()() const {
    const pooled_vector<double> weights(adjoints() + first_result, adjoints() + first_result + result_count);
    pooled_vector<slice_task> tasks;
    for (const waiting_slice& next : waiting) tasks.push_back({next.slice, &weights[next.first_result - first_result]});
    const std::span<const slice_outcome> outcomes = run_slices(work, tasks);
    double* const adjoint = adjoints();
    for (const slice_outcome& outcome : outcomes)
      outcome.for_each_partial([&](std::size_t, std::size_t input, double g) { adjoint[work.inputs[input]] += g; });
  }
};

}  // namespace

void sliced_work::add_inputs(const array& x, std::size_t first, std::size_t end) {
  store(x);
  if (!x.is_differentiable()) return;
  for (std::size_t i = first; i < end; ++i) inputs.push_back(x->id_at(i));
}

std::size_t slice_count(std::size_t items, std::size_t grain_size, std::size_t shared_inputs, bool items_are_costly) {
  // A slice costs about as much as ten cheap items, and a look at every shared input.
  const std::size_t by_items = items_are_costly ? items : static_cast<std::size_t>(2 * std::sqrt(items));
  const std::size_t by_inputs = std::max<std::size_t>(16, (items_are_costly ? 1024 : 16) * items / (shared_inputs + 1));
  return std::min({most_slices, (items + grain_size - 1) / grain_size, by_items, by_inputs});
}

var sum_slices(const sliced_work& work) {
  double total = 0;
  bool varies = false;
  pooled_vector<double> partials(work.inputs.size());
  for (const slice_outcome& outcome : run_all_slices(work)) {
    total += outcome.values[0];
    varies |= !outcome.partials.empty();
    outcome.for_each_partial([&](std::size_t, std::size_t input, double g) { partials[input] += g; });
  }
  return {total, varies ? record(work.inputs, partials.data()) : 0};
}

pooled_vector<var> join_slices(sliced_work work) {
  const std::span<const slice_outcome> outcomes = run_all_slices(work);
  const bool varies = std::any_of(work.inputs.begin(), work.inputs.end(), [](tape_id id) { return id != 0; });
  const tape_id first_result = new_variables(0);
  pooled_vector<var> results;
  pooled_vector<slices_in_reverse::waiting_slice> waiting;
  for (std::size_t slice = 0; slice < outcomes.size(); ++slice) {
    const slice_outcome& outcome = outcomes[slice];
    const tape_id first = new_variables(0);
    for (const double value : outcome.values) results.emplace_back(value, varies ? new_variables(1) : 0);
    outcome.for_each_partial([&](std::size_t result, std::size_t input, double g) {
      add_edge(first + static_cast<tape_id>(result), work.inputs[input], g);
    });
    if (outcome.lacks_partials) waiting.push_back({slice, first});
  }
  if (!waiting.empty())
    reverse_pass_callback(slices_in_reverse{std::move(work), std::move(waiting), first_result, results.size()});
  return results;
}

bool slices_run_in_place() {
  return this_thread.outcome_being_made != nullptr || speculation_scope::active() || mask_scope::current();
}

bool hold_print(const std::string& text) {
  if (this_thread.outcome_being_made != nullptr) this_thread.outcome_being_made->prints.push_back(text);
  return this_thread.outcome_being_made != nullptr;
}

}  // namespace stan_math_like::detail
