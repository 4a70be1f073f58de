#include "stan_math_like/runtime/plan_cache.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <unordered_map>

#include "stan_math_like/plan/lower.hpp"
#include "stan_math_like/plan/passes.hpp"
#include "stan_math_like/runtime/plan_text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_cached_plans = 4096;

std::uint64_t bits_of(const node* number) { return std::bit_cast<std::uint64_t>(number->number); }

/// A constant beside data, such as the 1 of `log(y + 1)`, is taken to be data too, until a run gives it another value.
std::vector<bool> presumed_fixed(const signature& leaves) {
  std::vector<bool> fixed;
  for (const node* number : leaves.numbers())
    fixed.push_back(leaves.has_data() && number->first_id == 0 && !this_thread.wants_repeatable_plans);
  return fixed;
}

std::vector<shared_buffer> run_for_planner(plan derivation, std::span<node* const> inputs) {
  plan_runner runner(std::make_shared<const plan>(std::move(derivation)));
  runner.run(inputs, {}, side::host);
  std::vector<shared_buffer> outputs;
  for (const int output : runner.program().outputs) {
    const std::shared_ptr<buffer> kept = new_derived(runner.assembled(output).size);
    std::copy_n(runner.assembled(output).values(), kept->size, kept->values());
    outputs.push_back(kept);
  }
  return outputs;
}

plan new_plan(const request& asked, const signature& leaves, const std::vector<bool>& fixed, bool use_data) {
  ++this_thread.plans_made;
  const data_access access{leaves.inputs(),
                           [&](plan derivation) { return run_for_planner(std::move(derivation), leaves.inputs()); }};
  return make_plan(lower_request(asked, leaves, fixed), use_data ? &access : nullptr);
}

/// The lock is held while planning, so that chains which start together derive one copy of the data between them.
std::shared_ptr<const plan> shared_plan(const request& asked, const signature& leaves, const std::vector<bool>& fixed) {
  static std::mutex lock;
  static std::map<std::vector<std::uint64_t>, std::weak_ptr<const plan>> plans;
  std::vector<std::uint64_t> key(leaves.key().begin(), leaves.key().end());
  for (std::size_t k = 0; k < fixed.size(); ++k)
    key.insert(key.end(), {fixed[k], fixed[k] ? bits_of(leaves.numbers()[k]) : 0});

  const std::lock_guard hold(lock);
  if (plans.size() > 4 * most_cached_plans)
    std::erase_if(plans, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const plan> found = plans[key].lock();
  if (!found) plans[key] = found = std::make_shared<const plan>(new_plan(asked, leaves, fixed, true));
  return found;
}

struct cached_plan {
  std::vector<std::uint64_t> key;
  std::vector<std::uint64_t> data_ids;
  std::vector<bool> fixed;
  std::vector<std::pair<std::size_t, std::uint64_t>> assumed{};  // The fixed numbers, with their values.
  bool is_repeatable = this_thread.wants_repeatable_plans;
  bool is_final = false;
  std::size_t last_use = 0;
  std::shared_ptr<plan_runner> runner{};
};

/// A driver's own thread-local state may be gone by the time a thread's destructors run, so an ending thread leaves its
/// device stages here, for the next thread that makes a plan to free.
struct orphanage {
  std::mutex lock;
  std::vector<std::shared_ptr<plan_runner>> runners;
};

orphanage& orphans() {
  static auto* const all = new orphanage;
  return *all;
}

}  // namespace

class thread_cache {
 public:
  ~thread_cache() {
    const std::lock_guard hold(orphans().lock);
    for (auto& [hash, entry] : entries_) {
      if (entry.runner && entry.runner->has_used_device()) orphans().runners.push_back(std::move(entry.runner));
    }
  }

  signature leaves;

  const std::shared_ptr<plan_runner>& runner_for(const request& asked) {
    leaves.read(asked);
    cached_plan& entry = find();
    entry.last_use = ++clock_;
    for (const auto& [which, value] : entry.assumed) {
      if (bits_of(leaves.numbers()[which]) == value) continue;
      entry.fixed[which] = false;
      entry.is_final = false;
    }
    if (!entry.is_final) prepare(entry, asked);
    return entry.runner;
  }

 private:
  cached_plan& find() {
    const std::span<const std::uint64_t> key = leaves.key();
    for (auto [at, end] = entries_.equal_range(leaves.hash()); at != end; ++at) {
      if (at->second.is_repeatable != this_thread.wants_repeatable_plans) continue;
      if (std::equal(key.begin(), key.end(), at->second.key.begin(), at->second.key.end())) return at->second;
    }
    make_room();
    cached_plan entry{{key.begin(), key.end()}, {}, presumed_fixed(leaves)};
    for (const node* input : leaves.inputs()) {
      if (input->data_id != 0) entry.data_ids.push_back(input->data_id);
    }
    return entries_.emplace(leaves.hash(), std::move(entry))->second;
  }

  /// Work without a gradient, as in transformed data, often runs only once: studying its data waits for a second run.
  void prepare(cached_plan& entry, const request& asked) {
    const bool use_data = leaves.has_data() && (leaves.has_gradient() || entry.runner);
    const std::vector<bool> none(entry.fixed.size());
    entry.runner =
        std::make_shared<plan_runner>(use_data ? shared_plan(asked, leaves, entry.fixed)
                                               : std::make_shared<const plan>(new_plan(asked, leaves, none, false)));
    entry.is_final = use_data || !leaves.has_data() || entry.is_repeatable;
    if (entry.is_final) write_kernels_if_asked(entry.runner->program());
    entry.assumed.clear();
    for (std::size_t k = 0; k < entry.fixed.size(); ++k) {
      if (entry.fixed[k]) entry.assumed.emplace_back(k, bits_of(leaves.numbers()[k]));
    }
  }

  /// Drops the plans whose data is gone and, if the cache is full, the half that was used longest ago.
  void make_room() {
    if (const std::lock_guard hold(orphans().lock); !orphans().runners.empty()) orphans().runners.clear();
    if (entries_.size() < next_purge_) return;
    std::vector<std::size_t> uses;
    for (const auto& entry : entries_) uses.push_back(entry.second.last_use);
    std::sort(uses.begin(), uses.end());
    const std::size_t oldest_kept = uses.size() >= most_cached_plans ? uses[uses.size() / 2] : 0;
    std::erase_if(entries_, [&](const auto& entry) {
      const std::vector<std::uint64_t>& ids = entry.second.data_ids;
      return entry.second.last_use < oldest_kept || !std::all_of(ids.begin(), ids.end(), is_live_data);
    });
    next_purge_ = entries_.size() + entries_.size() / 16;
  }

  std::unordered_multimap<std::uint64_t, cached_plan> entries_;
  std::size_t clock_ = 0;
  std::size_t next_purge_ = 0;
};

finished_run::finished_run(const request& asked, side where)
    : leaves_(this_thread.plans.get().leaves), runner_(this_thread.plans.get().runner_for(asked).get()) {
  runner_->run(leaves_.inputs(), leaves_.numbers(), where);
}

node* finished_run::leaf(const instruction& which) const {
  return (which.code == op::input ? leaves_.inputs() : leaves_.numbers())[which.offset];
}

bound_plan::bound_plan(const request& asked) {
  thread_cache& cache = this_thread.plans.get();
  cache.runner_for(asked);
  runner = cache.runner_for(asked);
  for (node* const input : cache.leaves.inputs()) inputs.push_back(share(input));
  for (node* const number : cache.leaves.numbers()) numbers.push_back(share(number));
}

bound_plan::~bound_plan() {
  if (!runner || !runner->has_used_device()) return;
  const std::lock_guard hold(orphans().lock);
  orphans().runners.push_back(std::move(runner));
}

plan plan_for(const request& asked) {
  signature leaves;
  leaves.read(asked);
  return new_plan(asked, leaves, presumed_fixed(leaves), leaves.has_data());
}

std::size_t plans_made() { return this_thread.plans_made; }

}  // namespace stan_math_like::detail
