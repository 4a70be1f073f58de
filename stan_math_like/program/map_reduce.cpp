#include "stan_math_like/program/map_reduce.hpp"

#include <algorithm>
#include <optional>

#include "stan_math_like/folding/scan.hpp"
#include "stan_math_like/program/program.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/rev/slices.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// A view keeps its source's standing as data, but needs plans of its own, which only a long one repays.
constexpr std::size_t least_size_to_view = 1024;

struct loop_stays_scalar {};

/// Nothing if a loop turns out to stay scalar. That depends on sizes, not on threads or on earlier runs.
std::optional<real> fused_sum(int items, function_ref<real(int, int)> sum) {
  if (!should_lift(items)) return std::nullopt;
  const scoped_value hoping(this_thread.counts_on_lifting, true);
  try {
    return sum(1, items);
  } catch (const loop_stays_scalar&) {
    return std::nullopt;
  }
}

/// The lanes of a folded loop use the free cores too. Without them, the call is better off in slices on the tape.
auto if_folded(const recording& into, const auto& work) {
  const std::size_t folded_before = into.folded_loops;
  auto result = work();
  if (into.folded_loops == folded_before) throw cannot_record{"it divides its work among threads"};
  return result;
}

void add_shared_inputs(sliced_work& work, std::span<const arg> shared) {
  for (const arg& next : shared) {
    if (next.is_scalar()) {
      work.inputs.push_back(next.scalar().id());
    } else {
      work.add_inputs(next.container().elements(), 0, next.size());
    }
  }
  work.end_inputs();
}

void add_inputs_of_entries(sliced_work& work, const tensor& x, std::size_t first, std::size_t end) {
  const std::size_t entry = x.type().count(1, x.type().rank);
  work.add_inputs(x.elements(), first * entry, end * entry);
}

tensor job_of(const tensor& x, int job) {
  const shape type = x.type().without_leading(1);
  if (x.elements().is_data() && type.size() >= least_size_to_view) return slice(x, "x", {job});
  return entries_of(x, job, job).as(type);
}

}  // namespace

tensor entries_of(const tensor& x, int first, int last) {
  if (ragged::is_ragged(x)) return ragged::slice(x, "x", {range(first, last)});
  shape type = x.type();
  type.dims[0] = last - first + 1;
  const std::size_t start = (first - 1) * type.count(1, type.rank);
  const reader from(x);
  return generate(type, [&](std::size_t i) { return from[start + i]; });
}

void leave_for_slices_if_wanted() {
  if (this_thread.counts_on_lifting && !slices_run_in_place()) throw loop_stays_scalar{};
}

real sum_in_slices(slicing how, int grain_size, std::span<const arg> sliced, std::span<const arg> shared,
                   function_ref<real(int, int)> sum) {
  const std::size_t items = sliced[0].container().dim(0);
  if (how == slicing::halves && items > static_cast<std::size_t>(grain_size)) {
    const real left = sum(1, static_cast<int>(items / 2));
    return left + sum(static_cast<int>(items / 2) + 1, static_cast<int>(items));
  }
  const recording* const into = this_thread.recorder;
  if (into != nullptr && how == slicing::solvers && !into->shuns_plans) {
    const real total = if_folded(*into, [&] { return sum(1, static_cast<int>(items)); });
    tell_watch(run_event::one_call, "over {} items, with no slices", items);
    return total;
  }
  const bool stays_whole = into != nullptr || how == slicing::halves || ragged::is_ragged(sliced[0].container());
  if (stays_whole || slices_run_in_place() || culprit_search::current() != nullptr) {
    tell_watch(run_event::one_call, "over {} items, with no slices", items);
    return sum(1, static_cast<int>(items));
  }
  if (how == slicing::lifted) {
    if (const std::optional<real> total = fused_sum(static_cast<int>(items), sum)) {
      tell_watch(run_event::one_call, "over {} items, with no slices", items);
      return *total;
    }
  }

  sliced_work work{.print = print_line};
  add_shared_inputs(work, shared);
  const std::size_t count = slice_count(items, grain_size, work.inputs.size(), how == slicing::solvers);
  tell_watch(run_event::slices, "{} of them, for the free cores and the ranks", count);
  const auto border = [=](std::size_t slice) { return static_cast<int>(slice * items / count); };
  for (std::size_t slice = 0; slice < count; ++slice) {
    for (const arg& leaf : sliced) add_inputs_of_entries(work, leaf.container(), border(slice), border(slice + 1));
    work.end_inputs();
  }
  const auto run = [&, failed = this_thread.lifting_failed](std::size_t slice, pooled_vector<var>& results) {
    const scoped_value as_in_caller(this_thread.lifting_failed, failed);
    results.push_back(sum(border(slice) + 1, border(slice + 1)));
  };
  work.run = std::cref(run);
  return sum_slices(work);
}

void check_grain_size(int grain_size) {
  if (grain_size < 1) fail<std::domain_error>("reduce_sum", "grainsize is ", grain_size, ", but must be positive");
}

tensor map_rect(std::function<tensor(const tensor&, const tensor&, const tensor&, const tensor&)> f,
                const tensor& shared, const tensor& own, const tensor& x_r, const tensor& x_i) {
  const int jobs = own.dim(0);
  if (x_r.dim(0) != jobs || x_i.dim(0) != jobs) {
    fail("map_rect", "the three arrays have ", jobs, ", ", x_r.dim(0), " and ", x_i.dim(0), " jobs; these must match");
  }
  sliced_work work{.print = print_line, .may_run_again = true};
  work.run = [=, f = std::move(f), failed = this_thread.lifting_failed](std::size_t index,
                                                                        pooled_vector<var>& results) {
    const scoped_value as_in_caller(this_thread.lifting_failed, failed);
    const int job = static_cast<int>(index) + 1;
    const tensor part = f(shared, job_of(own, job), job_of(x_r, job), job_of(x_i, job));
    for (std::size_t i = 0; i < part.length(); ++i) results.push_back(part[i]);
  };

  pooled_vector<var> results;
  if (const recording* const into = this_thread.recorder; into != nullptr && !into->shuns_plans) {
    const auto run_job = [&](std::vector<var>& own_results, std::size_t job, std::size_t /*step*/) {
      pooled_vector<var> found;
      work.run(job, found);
      own_results.assign(found.begin(), found.end());
      return false;
    };
    for (const std::vector<var>& next :
         if_folded(*into, [&] { return scan(std::vector<std::vector<var>>(jobs), run_job); }))
      results.insert(results.end(), next.begin(), next.end());
  } else if (slices_run_in_place()) {
    for (int job = 0; job < jobs; ++job) work.run(job, results);
  } else {
    add_shared_inputs(work, std::initializer_list<arg>{shared});
    for (int job = 0; job < jobs; ++job) {
      for (const tensor* x : {&own, &x_r, &x_i}) add_inputs_of_entries(work, *x, job, job + 1);
      work.end_inputs();
    }
    results = join_slices(std::move(work));
  }
  return generate(line_of(base::vector, results.size()), [&](std::size_t i) { return results[i]; });
}

}  // namespace stan_math_like::detail::lang
