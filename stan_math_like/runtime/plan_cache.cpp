#include "stan_math_like/runtime/plan_cache.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>

#include "stan_math_like/plan/lower.hpp"
#include "stan_math_like/plan/passes.hpp"
#include "stan_math_like/platform/pages.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/runtime/plan_text.hpp"
#include "stan_math_like/runtime/shape_history.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_cached_plans = 4096;

/// Dropping a plan that each gradient needs costs a hundred gradients, so the limit leaves room for a model's own.
std::size_t most_cached_bytes(std::size_t data_bytes, std::size_t largest_plan) {
  static const std::size_t memory = physical_memory_bytes();
  return std::min(memory / 2, (std::size_t{128} << 20) + 16 * data_bytes + 4 * largest_plan);
}

/// Leaves out the derived arrays that are in `counted`, and adds the others to it.
std::size_t bytes_with_derived(const plan_runner& runner, std::set<const buffer*>& counted) {
  std::size_t bytes = runner.bytes_held();
  const graph& code = runner.program().code;
  for (int node = 0; node < code.size(); ++node) {
    const buffer* const derived = code[node].derived.get();
    if (derived != nullptr && counted.insert(derived).second) bytes += derived->padded_bytes();
  }
  return bytes;
}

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

tangent_setup tangents_for(const request& asked, const signature& leaves) {
  return {asked.tangents, static_cast<std::int32_t>(leaves.inputs().size()),
          static_cast<std::int32_t>(leaves.numbers().size())};
}

plan new_plan(const request& asked, const signature& leaves, const std::vector<bool>& fixed, bool use_data) {
  ++this_thread.plans_made;
  const data_access access{leaves.inputs(),
                           [&](plan derivation) { return run_for_planner(std::move(derivation), leaves.inputs()); }};
  return make_plan(lower_request(asked, leaves, fixed), use_data ? &access : nullptr, tangents_for(asked, leaves));
}

/// Null if the request has no general form.
std::shared_ptr<plan_runner> general_runner(const request& asked, const signature& leaves,
                                            const size_pattern& pattern) try {
  plan general = make_plan(lower_request(asked, leaves, std::vector<bool>(leaves.numbers().size()), &pattern), nullptr,
                           tangents_for(asked, leaves));
  general.is_general = true;
  ++this_thread.plans_made;
  write_kernels_if_asked(general);
  return std::make_shared<plan_runner>(std::make_shared<const plan>(std::move(general)));
} catch (const cannot_generalise&) {
  return nullptr;
}

/// The lock is held while planning, so that chains which start together derive one copy of the data between them.
std::shared_ptr<const plan> shared_plan(const request& asked, const signature& leaves, const std::vector<bool>& fixed) {
  static std::mutex lock;
  static std::map<std::vector<std::uint64_t>, std::weak_ptr<const plan>> plans;
  std::vector<std::uint64_t> key(leaves.key().begin(), leaves.key().end());
  for (std::size_t k = 0; k < fixed.size(); ++k)
    key.insert(key.end(), {fixed[k], fixed[k] ? bits_of(leaves.numbers()[k]) : 0});

  const std::lock_guard hold(lock);
  if (static std::size_t next_purge = 0; plans.size() > next_purge) {
    std::erase_if(plans, [](const auto& entry) { return entry.second.expired(); });
    next_purge = 2 * plans.size();
  }
  std::shared_ptr<const plan> found = plans[key].lock();
  if (!found) plans[key] = found = std::make_shared<const plan>(new_plan(asked, leaves, fixed, true));
  return found;
}

/// For one shape; or, with a `history`, for a structure, and then its plan is the general one, if it has any.
struct cached_plan {
  std::vector<std::uint64_t> key;
  std::map<std::uint64_t, std::size_t> data_bytes;  // By data id.
  std::vector<bool> fixed;
  std::vector<std::pair<std::size_t, std::uint64_t>> assumed{};  // The fixed numbers, with their values.
  bool is_repeatable = this_thread.wants_repeatable_plans;
  bool is_final = false;
  std::size_t last_use = 0;
  std::shared_ptr<plan_runner> runner{};
  std::size_t bytes = 0;
  std::optional<shape_history> history{};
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
  run_sizes sizes;

  const std::shared_ptr<plan_runner>& runner_for(const request& asked) {
    leaves.read(asked);
    cached_plan* found = find(leaves.key(), leaves.hash());
    if (found == nullptr) {
      if (const cached_plan* const general = general_plan(asked)) return general->runner;
      found = &add(leaves.key(), leaves.hash());
    }
    sizes.clear();
    cached_plan& entry = *found;
    for (const auto& [which, value] : entry.assumed) {
      if (bits_of(leaves.numbers()[which]) == value) continue;
      entry.fixed[which] = false;
      entry.is_final = false;
    }
    if (!entry.is_final) prepare(entry, asked);
    return entry.runner;
  }

  std::size_t bytes() const { return bytes_; }

 private:
  /// Counts as a use.
  cached_plan* find(std::span<const std::uint64_t> key, std::uint64_t hash) {
    for (auto [at, end] = entries_.equal_range(hash); at != end; ++at) {
      if (at->second.is_repeatable != this_thread.wants_repeatable_plans) continue;
      if (!std::equal(key.begin(), key.end(), at->second.key.begin(), at->second.key.end())) continue;
      at->second.last_use = ++clock_;
      return &at->second;
    }
    return nullptr;
  }

  cached_plan& add(std::span<const std::uint64_t> key, std::uint64_t hash) {
    cached_plan entry{
        .key = {key.begin(), key.end()}, .data_bytes = {}, .fixed = presumed_fixed(leaves), .last_use = ++clock_};
    for (const node* input : leaves.inputs()) {
      if (input->data_id != 0) entry.data_bytes[input->data_id] = input->size() * sizeof(double);
    }
    return entries_.emplace(hash, std::move(entry))->second;
  }

  /// Whether a shape gets the general plan depends on the shapes before it, and that would change a result's last bits.
  bool may_be_general() const { return !this_thread.wants_repeatable_plans && !leaves.sizes().empty(); }
  cached_plan* find_structure() {
    return may_be_general() ? find(leaves.structure(), leaves.structure_hash()) : nullptr;
  }

  /// For a shape that has no plan. Null if it is to get its own.
  cached_plan* general_plan(const request& asked) {
    if (!may_be_general()) return nullptr;
    cached_plan* family = find_structure();
    if (family == nullptr) {
      family = &add(leaves.structure(), leaves.structure_hash());
      family->history.emplace(leaves);
    }
    shape_history& history = *family->history;
    if (family->runner && history.pattern().fits(leaves.sizes(), sizes)) return family;
    if (family->is_final || history.admit(leaves)) return nullptr;
    make_room();
    family->runner.reset();  // It is not for the pattern as that now is.
    family->runner = general_runner(asked, leaves, history.pattern());
    family->is_final = !family->runner;
    weigh(*family);
    history.pattern().fits(leaves.sizes(), sizes);
    return family->runner ? family : nullptr;
  }

  void weigh(cached_plan& entry) {
    std::set<const buffer*> counted;
    entry.bytes = entry.runner ? bytes_with_derived(*entry.runner, counted) : 0;
    bytes_ += entry.bytes;
  }

  /// Work without a gradient, as in transformed data, often runs only once: studying its data waits for a second run.
  void prepare(cached_plan& entry, const request& asked) {
    const bool use_data = leaves.has_data() && (leaves.has_gradient() || entry.runner);
    const std::vector<bool> none(entry.fixed.size());
    make_room();
    entry.runner =
        std::make_shared<plan_runner>(use_data ? shared_plan(asked, leaves, entry.fixed)
                                               : std::make_shared<const plan>(new_plan(asked, leaves, none, false)));
    entry.is_final = use_data || !leaves.has_data() || entry.is_repeatable;
    if (entry.is_final) write_kernels_if_asked(entry.runner->program());
    const std::size_t before = entry.bytes;
    weigh(entry);
    if (cached_plan* const family = find_structure())
      family->history->add_bytes(entry.bytes - std::min(before, entry.bytes));
    entry.assumed.clear();
    for (std::size_t k = 0; k < entry.fixed.size(); ++k) {
      if (entry.fixed[k]) entry.assumed.emplace_back(k, bits_of(leaves.numbers()[k]));
    }
  }

  /// Drops the plans whose data is gone and, if the cache is full, those used longest ago, until it is half full. The
  /// last two to be used stay: they are the shape and the structure in hand.
  void make_room() {
    if (const std::lock_guard hold(orphans().lock); !orphans().runners.empty()) orphans().runners.clear();
    if (entries_.size() < next_purge_ && bytes_ <= most_bytes_) return;
    std::erase_if(entries_, [](const auto& entry) {
      return std::ranges::any_of(entry.second.data_bytes, [](const auto& data) { return !is_live_data(data.first); });
    });
    std::map<std::size_t, const cached_plan*, std::greater<>> latest_first;
    std::set<std::uint64_t> data_ids;
    std::size_t data_bytes = 0;
    std::size_t largest = 0;
    for (const auto& [hash, entry] : entries_) {
      latest_first[entry.last_use] = &entry;
      largest = std::max(largest, entry.bytes);
      for (const auto& [id, bytes] : entry.data_bytes) data_bytes += data_ids.insert(id).second ? bytes : 0;
    }
    most_bytes_ = most_cached_bytes(data_bytes, largest);

    std::set<const buffer*> counted;
    std::size_t plans = 0;
    std::size_t oldest_in_half = clock_;
    std::size_t bytes_in_half = bytes_ = 0;
    for (const auto& [last_use, entry] : latest_first) {
      bytes_ += 2 * entry->key.size() * sizeof(std::uint64_t);
      if (entry->runner) bytes_ += bytes_with_derived(*entry->runner, counted);
      plans += entry->runner ? 1 : 0;
      if (last_use + 2 <= clock_ && (plans > most_cached_plans / 2 || bytes_ > most_bytes_ / 2)) continue;
      oldest_in_half = last_use;
      bytes_in_half = bytes_;
    }
    if (plans >= most_cached_plans || bytes_ > most_bytes_) {
      std::erase_if(entries_, [&](const auto& entry) { return entry.second.last_use < oldest_in_half; });
      bytes_ = bytes_in_half;
    }
    next_purge_ = entries_.size() + entries_.size() / 4;
  }

  std::unordered_multimap<std::uint64_t, cached_plan> entries_;
  std::size_t clock_ = 0;
  std::size_t next_purge_ = 0;
  std::size_t bytes_ = 0;  // Since the last purge, what plans share is counted for each of them.
  std::size_t most_bytes_ = 0;
};

finished_run::finished_run(const request& asked, side where)
    : leaves_(this_thread.plans.get().leaves),
      sizes_(this_thread.plans.get().sizes),
      runner_(this_thread.plans.get().runner_for(asked).get()) {
  const watched_plan watched(asked);
  watched.is(program(), this_thread.recorder != nullptr ? plan_route::constant : plan_route::swept);
  runner_->run(leaves_.inputs(), leaves_.numbers(), where, sizes_);
}

node* finished_run::leaf(const instruction& which) const {
  return (which.code == op::input ? leaves_.inputs() : leaves_.numbers())[which.offset];
}

bound_plan::bound_plan(const request& asked) {
  thread_cache& cache = this_thread.plans.get();
  cache.runner_for(asked);
  runner = cache.runner_for(asked);
  sizes = cache.sizes;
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
std::size_t bytes_of_cached_plans() { return this_thread.plans.get().bytes(); }

}  // namespace stan_math_like::detail
