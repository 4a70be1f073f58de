#include "stan_math_like/rev/tape.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <vector>

#include "stan_math_like/expr/scalar_ops.hpp"
#include "stan_math_like/rev/edges.hpp"
#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like {
namespace detail {

struct tape_mark {
  std::size_t edges;
  std::size_t callbacks;
  std::size_t checks;
  tape_id variables;
};

struct tape_callback {
  std::size_t edges_before;
  void (*run)(void*);
  void (*release)(void*);
  void* state;
};

struct tape_storage {
  std::vector<edge> edges;
  std::vector<tape_callback> callbacks;
  std::vector<double> adjoints;
  std::vector<std::pair<void (*)(void*), void*>> undo_after_sweep;
  std::size_t cleared = 0;  // Adjoints from here on are left over from freed variables.
  tape_mark scope{0, 0, 0, 1};
  std::vector<tape_mark> outer_scopes;

  ~tape_storage() {
    release_callbacks(0);
    this_thread.next_edge = this_thread.end_of_edges = nullptr;
    this_thread.variables = 1;
  }

  std::size_t edge_count() const { return this_thread.next_edge - edges.data(); }

  void release_callbacks(std::size_t keep) {
    for (; callbacks.size() > keep; callbacks.pop_back()) callbacks.back().release(callbacks.back().state);
  }

  void rewind() {
    discard_checks_from(scope.checks);
    release_callbacks(scope.callbacks);
    this_thread.next_edge = edges.data() + scope.edges;
    this_thread.variables = scope.variables;
    cleared = std::min<std::size_t>(cleared, scope.variables);
  }

  void end_scope() {
    rewind();
    scope = outer_scopes.back();
    outer_scopes.pop_back();
  }
};

namespace {

tape_storage& storage() { return this_thread.tape.get(); }

[[gnu::noinline]] void grow_edges() {
  tape_storage& tape = storage();
  const std::size_t count = tape.edge_count();
  tape.edges.resize(std::max<std::size_t>(1024, 2 * tape.edges.size()));
  this_thread.next_edge = tape.edges.data() + count;
  this_thread.end_of_edges = tape.edges.data() + tape.edges.size();
}

[[noreturn, gnu::noinline]] void refuse_more_variables() {
  throw std::length_error("the tape is full: it holds at most 2^31 variables");
}

[[gnu::always_inline]] inline tape_id record_edges(std::span<const tape_id> operands, const double* partials) {
  while (static_cast<std::size_t>(this_thread.end_of_edges - this_thread.next_edge) < operands.size()) grow_edges();
  const tape_id result = this_thread.variables;
  edge* const first = this_thread.next_edge;
  edge* next = first;
#pragma GCC unroll 2
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (is_traced(operands[k])) refuse_traced_value();
    if (operands[k] != 0) *next++ = {partials[k], operands[k], result};
  }
  if (next == first) return 0;
  if (result == first_traced - 1) refuse_more_variables();
  this_thread.next_edge = next;
  this_thread.variables = result + 1;
  return result;
}

class sweep_scope {
 public:
  sweep_scope() : outer_(storage().undo_after_sweep.size()) {}
  ~sweep_scope() {
    for (auto& undo = storage().undo_after_sweep; undo.size() > outer_; undo.pop_back())
      undo.back().first(undo.back().second);
  }
  sweep_scope(const sweep_scope&) = delete;
  sweep_scope& operator=(const sweep_scope&) = delete;

 private:
  std::size_t outer_;
  side_scope side_{current_side()};  // Sections switch sides as the sweep passes through them.
};

void settle_checks_and_always(void (tape_storage::*free_tape)()) {
  try {
    settle_checks();
  } catch (...) {
    (storage().*free_tape)();
    throw;
  }
  (storage().*free_tape)();
}

void sweep_edges(const edge* first, const edge* last, double* adjoint) {
  while (last != first) {
    --last;
    // An edge that no adjoint reached is skipped, so that its partial may be infinite or NaN.
    const double g = adjoint[last->to];
    if (g != 0) adjoint[last->from] += g * last->partial;
  }
}

}  // namespace

tape_id new_variables(std::size_t count) {
  if (count >= first_traced - this_thread.variables) refuse_more_variables();
  return std::exchange(this_thread.variables, this_thread.variables + static_cast<tape_id>(count));
}

void add_edge(tape_id to, tape_id from, double partial) {
  if (from == 0) return;
  if (is_traced(from)) refuse_traced_value();
  if (this_thread.next_edge == this_thread.end_of_edges) grow_edges();
  *this_thread.next_edge++ = {partial, from, to};
}

edge* append_edges(std::size_t count) {
  while (static_cast<std::size_t>(this_thread.end_of_edges - this_thread.next_edge) < count) grow_edges();
  return std::exchange(this_thread.next_edge, this_thread.next_edge + count);
}

tape_id record(tape_id a, double by_a) { return record_edges({&a, 1}, &by_a); }

tape_id record(tape_id a, double by_a, tape_id b, double by_b) {
  const tape_id operands[] = {a, b};
  const double partials[] = {by_a, by_b};
  return record_edges(operands, partials);
}

tape_id record(std::span<const tape_id> operands, const double* partials) { return record_edges(operands, partials); }

template <op Code>
var operate(var a, var b) {
  if (is_traced(a.id() | b.id())) [[unlikely]] {
    return operate_on_traced(Code, a, b);
  }
  const double x = a.carried(), y = b.carried(), value = compute(Code, x, y, 0, nullptr);
  const double by_a = Code == op::multiply ? y : Code == op::divide ? 1 / y : 1;
  const double by_b = Code == op::multiply ? x : Code == op::divide ? -value * by_a : Code == op::add ? 1 : -1;
  const tape_id operands[] = {a.id(), b.id()};
  const double partials[] = {by_a, by_b};
  return {value, record_edges(operands, partials)};
}

template var operate<op::add>(var, var);
template var operate<op::subtract>(var, var);
template var operate<op::multiply>(var, var);
template var operate<op::divide>(var, var);

double* adjoints() {
  if (this_thread.recorder != nullptr) throw cannot_record{"it reads an adjoint"};
  tape_storage& tape = storage();
  if (tape.cleared < this_thread.variables) {
    if (tape.adjoints.size() < this_thread.variables) tape.adjoints.resize(this_thread.variables);
    std::fill(tape.adjoints.data() + tape.cleared, tape.adjoints.data() + this_thread.variables, 0.0);
    tape.cleared = this_thread.variables;
  }
  tape.adjoints[0] = 0;
  return tape.adjoints.data();
}

void sweep(tape_id result) {
  tape_storage& tape = storage();
  adjoints()[result] = 1;
  const sweep_scope restore;
  std::size_t edges = tape.edge_count();
  // A callback may extend the tape, so no pointer into it is kept across one.
  for (std::size_t k = tape.callbacks.size(); k-- > tape.scope.callbacks;) {
    const tape_callback next = tape.callbacks[k];
    sweep_edges(tape.edges.data() + next.edges_before, tape.edges.data() + edges, adjoints());
    edges = next.edges_before;
    next.run(next.state);
  }
  sweep_edges(tape.edges.data() + tape.scope.edges, tape.edges.data() + edges, adjoints());
}

void after_sweep(void (*undo)(void*), void* state) { storage().undo_after_sweep.emplace_back(undo, state); }

void retract_callback() { storage().release_callbacks(storage().callbacks.size() - 1); }

std::size_t tape_size() { return storage().edge_count() + storage().callbacks.size(); }

void add_callback(void (*run)(void*), void (*release)(void*), void* state) {
  if (this_thread.recorder != nullptr) {
    release(state);
    throw cannot_record{"it puts a callback on the tape"};
  }
  tape_storage& tape = storage();
  tape.callbacks.push_back({tape.edge_count(), run, release, state});
}

}  // namespace detail

void start_nested() {
  detail::tape_storage& tape = detail::storage();
  tape.outer_scopes.push_back(tape.scope);
  tape.scope = {tape.edge_count(), tape.callbacks.size(), detail::checks_deferred(), detail::this_thread.variables};
}

tape_scope::tape_scope() : outer_scopes_(detail::storage().outer_scopes.size()) { start_nested(); }

// An exception may have left scopes of `start_nested` open inside this one.
tape_scope::~tape_scope() {
  for (detail::tape_storage& tape = detail::storage(); tape.outer_scopes.size() > outer_scopes_; tape.end_scope()) {
    detail::warn_of_failed_check(tape.scope.checks);
  }
}

void recover_memory_nested() {
  if (detail::storage().outer_scopes.empty()) throw std::logic_error("recover_memory_nested: no scope is open");
  detail::settle_checks_and_always(&detail::tape_storage::end_scope);
}

void recover_memory() {
  if (!detail::storage().outer_scopes.empty()) throw std::logic_error("recover_memory: a tape_scope is still open");
  detail::settle_checks_and_always(&detail::tape_storage::rewind);
}

void set_zero_all_adjoints() { detail::storage().cleared = 0; }

void set_zero_all_adjoints_nested() {
  detail::tape_storage& tape = detail::storage();
  tape.cleared = std::min<std::size_t>(tape.cleared, tape.scope.variables);
}

}  // namespace stan_math_like
