#include "stan_math_like/solvers/function_form.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/solvers/recorded_path.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// For one function. Past these, a new form or path runs on the tape.
constexpr std::size_t most_forms = 1024, most_kept_nodes = std::size_t{1} << 22;
constexpr int most_failed_tries = 64;

using form_key = pooled_vector<std::uint64_t>;

bool is_fixed(const arg& leaf) {
  return leaf.is_integer() || (!leaf.is_scalar() && leaf.container().elements().is_data());
}

void add_shape(form_key& key, const shape& type) {
  key.push_back(std::uint64_t{type.rank} << 8 | static_cast<std::uint8_t>(type.kind));
  for (const int size : type.sizes()) key.push_back(size);
}

void add_leaf(form_key& key, const arg& leaf) {
  enum tag : std::uint8_t { real_number, whole_number, data, integers, reals };
  if (leaf.is_scalar()) {
    const auto number = static_cast<std::uint32_t>(leaf.is_integer() ? as_int(leaf.scalar()) : 0);
    return key.push_back(std::uint64_t{number} << 8 | (leaf.is_integer() ? whole_number : real_number));
  }
  const tensor& x = leaf.container();
  const tag kind = x.elements().is_data() ? data : leaf.is_integer() ? integers : reals;
  key.push_back(kind);
  add_shape(key, x.type());
  if (kind == data && x.length() > 0) key.push_back(x.elements()->data_id);
  for (const double number : std::span(kind == integers ? x.values() : nullptr, kind == integers ? x.length() : 0))
    key.push_back(std::bit_cast<std::uint64_t>(number));
}

/// Numbers the distinct variables in the order of their first inputs.
pooled_vector<int> columns_of(std::span<const tape_id> ids) {
  pooled_vector<int> columns(ids.size(), function_form::no_column);
  const recording* const recorder = this_thread.recorder;
  if (recorder != nullptr && !recorder->options.wants_gradient) return columns;
  constexpr std::size_t few = 32;
  pooled_vector<std::pair<tape_id, std::size_t>> sorted;
  for (std::size_t i = 0; ids.size() > few && i < ids.size(); ++i) {
    if (ids[i] != 0) sorted.emplace_back(ids[i], i);
  }
  std::ranges::sort(sorted);
  int count = 0;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (recorder != nullptr ? !is_traced(ids[i]) : ids[i] == 0) continue;
    const std::size_t first = sorted.empty()
                                  ? std::ranges::find(ids, ids[i]) - ids.begin()
                                  : std::ranges::lower_bound(sorted, std::pair(ids[i], std::size_t{0}))->second;
    columns[i] = first == i ? count++ : columns[first];
  }
  return columns;
}

}  // namespace

/// Lists that only grow at their heads, so that a look-up takes no lock.
struct function_recordings::table {
  /// Null if the form is new, and there is no room for it.
  function_form* find(const form_key& key, function_ref<std::unique_ptr<function_form>()> make) {
    const auto mix = [](std::uint64_t hash, std::uint64_t word) { return std::rotl(hash, 5) + word; };
    const std::uint64_t hash = std::accumulate(key.begin(), key.end(), std::uint64_t{0}, mix) * 0x9e3779b97f4a7c15;
    std::atomic<function_form*>& head = heads[hash >> 56];
    const auto look_up = [&] {
      function_form* form = head;
      while (form != nullptr && !std::ranges::equal(form->key_, key)) form = form->next_;
      return form;
    };
    if (function_form* const known = look_up()) return known;
    const std::lock_guard lock(adding);
    if (function_form* const known = look_up()) return known;
    if (all.size() == most_forms || nodes >= most_kept_nodes) return nullptr;
    function_form& added = *all.emplace_back(make());
    added.table_ = this;
    added.key_.assign(key.begin(), key.end());
    added.next_ = head;
    added.tries_left_ = most_failed_tries;
    nodes += key.size();
    return head = &added;
  }

  std::array<std::atomic<function_form*>, 256> heads{};
  std::atomic<std::size_t> nodes = 0;
  std::mutex adding;
  std::vector<std::unique_ptr<function_form>> all;
};

function_recordings::function_recordings() : forms(std::make_unique<table>()) {}
function_recordings::~function_recordings() = default;

function_recordings::counts function_recordings::count() const {
  const std::lock_guard lock(forms->adding);
  counts found{forms->all.size(), 0, 0};
  for (const std::unique_ptr<function_form>& form : forms->all) {
    found.paths += form->paths().size();
    for (const std::unique_ptr<recorded_path>& path : form->paths()) found.compiled_steps += path->has_step();
  }
  return found;
}

function_form::function_form(const function_use& use, std::span<const arg> leaves,
                             std::span<const int> columns_of_inputs)
    : state(use.state),
      size(state.size()),
      results(use.results),
      wanted(use.wanted),
      wants_machine_code(current_settings().machine_code),
      column_of(columns_of_inputs.begin(), columns_of_inputs.end()) {
  std::size_t seen_inputs = 0;
  for (const arg& leaf : leaves) {
    leaves_.push_back({is_fixed(leaf), leaf.is_scalar(), leaf.is_scalar() ? shape() : leaf.container().type()});
    if (!is_fixed(leaf)) seen_inputs += leaf.size();
  }
  for (std::size_t i = 0; i < inputs(); ++i) {
    if (column_of[i] == static_cast<int>(columns())) first_input_of.push_back(i);
    if (i < seen_inputs) seen_columns = columns();
  }
}

function_form::~function_form() = default;

bound_function function_form::bind(const function_binder& binder, function_ref<var(std::size_t)> value_of) const {
  pooled_vector<tensor> containers(leaves_.size());
  pooled_vector<arg> leaves(leaves_.size());
  std::size_t next = 0;
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    if (leaves_[k].is_fixed) continue;
    if (leaves_[k].is_scalar) {
      leaves[k] = value_of(next++);
    } else {
      leaves[k] = containers[k] = generate(leaves_[k].type, [&](std::size_t /*position*/) { return value_of(next++); });
    }
  }
  return binder(leaves.data());
}

void function_form::add_path(std::unique_ptr<recorded_path> path, std::size_t known) {
  const std::lock_guard lock(adding_);
  if (path_count_ != known || known == paths_.size()) return;
  if ((table_->nodes += path->node_count()) >= most_kept_nodes || known + 1 == paths_.size()) stop_recording();
  paths_[known] = std::move(path);
  ++path_count_;
}

call_inputs::call_inputs(const user_call& call, const function_use& use) {
  constexpr std::size_t usual = 32;
  values.reserve(usual);
  ids.reserve(usual);
  const auto take = [&](const arg& leaf) {
    const reader from(leaf);
    for (std::size_t i = 0, count = leaf.size(); i < count; ++i) {
      values.push_back(from[i].carried());
      ids.push_back(from.id(i));
    }
  };
  form_key key;
  key.reserve(2 * usual);
  for (const arg& leaf : call.leaves) {
    if (!leaf.is_scalar()) carried_values(leaf.container().elements());
    add_leaf(key, leaf);
    if (!is_fixed(leaf)) take(leaf);
  }
  std::ranges::for_each(use.unseen, take);
  settle_checks();

  const pooled_vector<int> columns = columns_of(ids);
  const auto make = [&] { return std::make_unique<function_form>(use, call.leaves, columns); };
  function_form* shared = nullptr;
  if (const evaluation_settings& settings = current_settings(); call.recordings != nullptr && settings.replay) {
    add_shape(key, use.state);
    key.insert(key.end(), {use.results, static_cast<std::uint64_t>(use.wanted), settings.machine_code});
    key.insert(key.end(), columns.begin(), columns.end());
    shared = call.recordings->forms->find(key, make);
  }
  form = shared != nullptr ? std::shared_ptr<function_form>(std::shared_ptr<void>(), shared) : make();
}

}  // namespace stan_math_like::detail::lang
