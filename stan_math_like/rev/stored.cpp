// The two routes of reverse mode.
//
// A tree that ends in a scalar gets its partial derivatives in the pass that finds its value (`evaluate`). An array
// that must be stored is computed without them; when the sweep reaches it, its adjoint turns it into such a tree, the
// sum of adjoint times element, and the first route does the rest (`stored_expression`).
#include "stan_math_like/rev/stored.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "stan_math_like/plan/differentiate.hpp"
#include "stan_math_like/rev/adjoints.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/cold_data.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "stan_math_like/runtime/recorded_call.hpp"
#include "stan_math_like/runtime/row_share.hpp"

namespace stan_math_like::detail {
namespace {

/// Up to this size an array's partial derivatives go on the tape one by one.
constexpr std::size_t most_single_edges = 24;
constexpr int most_dense_uses = 3;

[[noreturn]] void refuse_adjoint() {
  throw std::logic_error(
      "adj: this matrix_cl<var> was used as an expression, so it has no adjoint of its own; call eval() on it before "
      "anything uses it");
}

/// Stands for an adjoint that can be added to, but not read.
struct missing_adjoint_row {
  static constexpr std::string_view name = "adj";
  static sym value(sym /*zero*/) { refuse_adjoint(); }
};

void add_scaled(const node& variables, double scale, const double* __restrict partials) {
  double* __restrict const adjoint = adjoints();
  const std::size_t size = variables.size();
  if (variables.ids != nullptr) {
    for (std::size_t i = 0; i < size; ++i) adjoint[variables.ids[i]] += scale * partials[i];
  } else if (variables.first_id != 0) {
    double* __restrict const first = adjoint + variables.first_id;
    for (std::size_t i = 0; i < size; ++i) first[i] += scale * partials[i];
  }
}

/// Takes an array's memory from the runner.
array take_result(const finished_run& run, int node, std::size_t rows, std::size_t cols) {
  array result = array::uninitialized(rows, cols);
  result->storage.swap(run.results().assembled(node));
  return result;
}

bool has_nan_partial(const finished_run& run) {
  const plan& program = run.program();
  std::size_t found = 0;
  for (std::size_t k = 0; k < program.leaves.size(); ++k) {
    if (program.code[program.leaves[k]].code == op::argument) {
      found += std::isnan(run.results().scalar(program.partials[k])) ? 1 : 0;
      continue;
    }
    const buffer& partials = run.results().assembled(program.partials[k]);
    found += std::count_if(partials.values(), partials.values() + partials.size, [](double g) { return g != g; });
  }
  return found != 0;
}

/// A sum of scalars with its partials. Where the sum is finite, a NaN among those may be a zero adjoint times an
/// infinite derivative, which the tape would have skipped; the sum then runs again, guarded.
class gradient_run {
 public:
  explicit gradient_run(const request& asked) : run_(std::in_place, asked) {
    const plan& program = run_->program();
    const bool is_sound =
        std::isfinite(run_->results().scalar(program.value)) && run_->results().scalar(program.failures) == 0;
    if (!is_sound || !has_nan_partial(*run_)) return;
    for (const array& term : asked.terms) guarded_.push_back(build::apply(primitive_of<guarded_row>, {&term, 1}));
    run_.emplace(request{.terms = guarded_, .checks = asked.checks});
  }

  const finished_run& run() const { return *run_; }

 private:
  pooled_vector<array> guarded_;
  std::optional<finished_run> run_;
};

void record_partials(const finished_run& run, tape_id result) {
  const plan& program = run.program();
  for (std::size_t k = 0; k < program.leaves.size(); ++k) {
    node* const leaf = run.leaf(program.code[program.leaves[k]]);
    const int partial = program.partials[k];
    if (leaf->kind == node_kind::number) {
      add_edge(result, leaf->first_id, run.results().scalar(partial));
    } else if (leaf->size() <= most_single_edges) {
      const double* const partials = run.results().assembled(partial).values();
      for (std::size_t i = 0; i < leaf->size(); ++i) add_edge(result, leaf->id_at(i), partials[i]);
    } else {
      reverse_pass_callback([result, variables = share(leaf), partials = take_result(run, partial, leaf->size(), 1)] {
        if (const double g = adjoints()[result]; g != 0) add_scaled(*variables.get(), g, partials->storage.values());
      });
    }
  }
}

/// Passes `adjoint` down through a lazy expression, to the adjoints of its leaves.
void propagate(const array& expression, const array& adjoint) {
  const array scalar = weighted_sum(adjoint, expression);
  const gradient_run gradient({.terms = {&scalar, 1}});
  const finished_run& run = gradient.run();
  const plan& program = run.program();
  for (std::size_t k = 0; k < program.leaves.size(); ++k) {
    const node& leaf = *run.leaf(program.code[program.leaves[k]]);
    if (leaf.kind == node_kind::number) {
      adjoints()[leaf.first_id] += run.results().scalar(program.partials[k]);
    } else {
      add_scaled(leaf, 1, run.results().assembled(program.partials[k]).values());
    }
  }
}

/// The tape's record of a forced array. When the tape frees it, the node becomes its expression again: it may be older
/// than the scope that forced it, and its variables are about to be reused.
class stored_expression {
 public:
  stored_expression(array stored, array expression) : stored_(std::move(stored)), expression_(std::move(expression)) {}
  stored_expression(stored_expression&&) = default;
  ~stored_expression() {
    if (stored_) exchange();
  }

  void operator()() {
    const double* const adjoint = adjoints_of(stored_);
    if (std::any_of(adjoint, adjoint + stored_.size(), [](double g) { return g != 0; })) {
      propagate(expression_, array::copy_of(adjoint, stored_.rows(), stored_.cols()));
    }
    // Expressions that were forced earlier hold this node too. They must differentiate through it, since an adjoint
    // left on its variables from now on would go no further.
    exchange();
    after_sweep([](void* self) { static_cast<stored_expression*>(self)->exchange(); }, this);
  }

 private:
  void exchange() { exchange_content(*stored_.get(), *expression_.get()); }

  array stored_;
  array expression_;
};

void adopt_outputs(const finished_run& run, std::span<const array> lazy) {
  for (std::size_t k = 0; k < lazy.size(); ++k) {
    const array& x = lazy[k];
    if (x.is_stored()) continue;  // It was named twice.
    array other = take_result(run, run.program().outputs[k], x.rows(), x.cols());
    other->scalar = x->scalar;
    exchange_content(*x.get(), *other.get());
    if (!other.is_differentiable()) continue;
    x->differentiable = true;
    x->first_id = new_variables(x.size());
    reverse_pass_callback(stored_expression(x, std::move(other)));
  }
}

/// Every plan that reaches a dense node runs the node's adjoint for itself, which may be a factorisation's work. So a
/// node that many plans reach is stored, and their adjoints then meet on the tape.
class dense_use_count {
 public:
  void add(const finished_run& run) {
    for (node* const n : run.dense_nodes()) {
      if (n->kind != node_kind::dense || !n->differentiable) continue;
      n->uses = std::min(n->uses + 1, most_dense_uses);
      if (n->uses == most_dense_uses && !overused_) overused_ = share(n);
    }
  }

  void store_overused() const {
    if (overused_ && !overused_.is_stored()) adopt_outputs(finished_run({.outputs = {&overused_, 1}}), {&overused_, 1});
  }

 private:
  array overused_;
};

bool any_traced(std::span<const array> arrays) {
  return this_thread.recorder != nullptr && std::ranges::any_of(arrays, [](const array& x) { return is_traced(x); });
}

void store_traced(std::span<const array> lazy) {
  const std::vector<tape_id> firsts = record_outputs(lazy);
  for (std::size_t k = 0; k < lazy.size(); ++k) {
    if (lazy[k].is_stored()) continue;
    const array other = traced_array(firsts[k], lazy[k].rows(), lazy[k].cols());
    other->scalar = lazy[k]->scalar;
    exchange_content(*lazy[k].get(), *other.get());
  }
}

void store_lazy(std::span<const array> lazy) {
  if (any_traced(lazy)) return store_traced(lazy);
  dense_use_count uses;
  {
    const finished_run run({.outputs = lazy});
    adopt_outputs(run, lazy);
    uses.add(run);
  }
  uses.store_overused();
}

array copy_of_values(const array& x) {
  array copy = array::copy_of(carried_values(x), x.rows(), x.cols());
  copy->scalar = x->scalar;
  return copy;
}

bool has_one_owner(const array& x) { return __atomic_load_n(&x->owners, __ATOMIC_ACQUIRE) == 1; }

}  // namespace

void store(std::span<const array> arrays) {
  pooled_vector<array> lazy;
  std::copy_if(arrays.begin(), arrays.end(), std::back_inserter(lazy), [](const array& x) { return !x.is_stored(); });
  if (!lazy.empty()) store_lazy(lazy);
}

void store(const array& x) {
  if (!x.is_stored()) store_lazy({&x, 1});
}

array values_anywhere(const array& x) {
  if (is_traced(x)) refuse_traced_value();
  if (x.is_stored()) return x;
  if (x->kind == node_kind::dense) return share(x->operands[0]);
  const finished_run run({.outputs = {&x, 1}});
  array result = array::uninitialized(x.rows(), x.cols());
  result->storage.swap(run.results().assembled_anywhere(run.program().outputs[0]));
  return result;
}

void read_back(std::span<const array> arrays) {
  if (this_thread.recorder != nullptr) store(arrays);
  if (std::all_of(arrays.begin(), arrays.end(), [](const array& x) { return x.is_stored(); })) return settle_checks();
  dense_use_count uses;
  const auto some_may_have_failed = [&] {
    const finished_run run({.outputs = arrays, .checks = pending_checks()});
    adopt_outputs(run, arrays);
    uses.add(run);
    return run.results().scalar(run.program().failures) != 0;
  };
  finish_checks(some_may_have_failed());
  uses.store_overused();
}

var evaluate(std::span<const array> scalars) {
  if (this_thread.recorder != nullptr) {
    // A sum of data stays a constant, so traced checks wait for another.
    if (!any_traced(scalars)) return from_recorded(record_sum({.terms = scalars}));
    const var sum = from_recorded(record_sum({.terms = scalars, .checks = pending_checks()}));
    discard_checks();
    return sum;
  }
  var result;
  dense_use_count uses;
  const auto some_may_have_failed = [&] {
    const row_share rows({.terms = scalars, .checks = pending_checks()});
    const gradient_run gradient(rows.own_part());
    const finished_run& run = gradient.run();
    if (rows.is_divided()) {
      const row_share::total total = rows.combine(run);
      result = {total.value, record(total.variables, total.partials)};
      return total.some_check_may_have_failed;
    }
    result = {run.results().scalar(run.program().value), run.program().leaves.empty() ? 0 : new_variables(1)};
    record_partials(run, result.id());
    uses.add(run);
    return run.results().scalar(run.program().failures) != 0;
  };
  finish_checks(some_may_have_failed());
  uses.store_overused();
  return result;
}

void make_writable(array& x, bool with_ids) {
  store(x);
  const array original = has_one_owner(x) ? array() : std::exchange(x, copy_of_values(x));
  const node& source = original ? *original.get() : *x.get();
  if (x->data_id != 0) unmark_as_data(*x.get());
  x->storage.drop_device_copy();
  if (x->ids != nullptr || !(with_ids || source.differentiable)) return;
  tape_id* const ids = pool_allocator<tape_id>{}.allocate(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) ids[i] = source.id_at(i);
  x->ids = ids;
  x->first_id = 0;
  x->differentiable = true;
}

array freeze(array x) {
  if (!x.is_differentiable() && is_traced(x)) refuse_traced_value();
  if (x.is_differentiable()) throw std::invalid_argument("an array that depends on a variable cannot be data");
  store(x);
  if (x.is_data()) return x;
  if (!has_one_owner(x)) x = copy_of_values(x);
  mark_as_data(*x.get());
  set_aside_if_wanted(x);
  return x;
}

array make_variables(array x) {
  if (is_traced(x)) refuse_traced_value();
  store(x);
  if (!has_one_owner(x) || x.is_data() || x.is_differentiable()) x = copy_of_values(x);
  x->first_id = new_variables(x.size());
  x->differentiable = true;
  return x;
}

void add_adjoints(const array& x, const double* increments) { add_scaled(*x.get(), 1, increments); }

array adjoint_array(const array& x) {
  if (!x.is_stored() || x->used_while_lazy) {
    const array zeros = build::view(array::literal(0), x.rows(), x.cols(), {0, 0, 0});
    return build::apply(primitive_of<missing_adjoint_row>, {&zeros, 1});
  }
  array result = array::uninitialized(x.rows(), x.cols());
  const double* const adjoint = adjoints();
  for (std::size_t i = 0; i < x.size(); ++i) result->storage.values()[i] = adjoint[x->id_at(i)];
  return result;
}

void add_to_adjoint(const array& x, const array& increments) {
  const array both[] = {x, increments};
  check_same_shape("adj", both);
  store(increments);
  if (x.is_stored() || x->kind == node_kind::number) return add_adjoints(x, values(increments));
  propagate(x, copy_of_values(increments));
}

void set_adjoint(const array& x, const array& replacement) {
  if (x->used_while_lazy || x->kind == node_kind::view) refuse_adjoint();
  store(replacement);
  const array both[] = {x, replacement};
  check_same_shape("adj", both);
  // An expression that nothing has used has no adjoint yet.
  if (x.is_stored()) {
    double* const adjoint = adjoints();
    for (std::size_t i = 0; i < x.size(); ++i) adjoint[x->id_at(i)] = 0;
  }
  add_to_adjoint(x, replacement);
}

}  // namespace stan_math_like::detail
