// The thread's record of how each variable depends on earlier ones.
//
// A variable is an index into one array of adjoints; the elements of an array are consecutive indices. The tape is a
// list of edges, each one partial derivative, with callbacks between them for work on whole arrays.
#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <utility>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like {
namespace detail {

/// The first of `count` new variables.
tape_id new_variables(std::size_t count);

/// A new variable with the given partial derivatives by `a` and `b`; or 0 if those are constants.
tape_id record(tape_id a, double by_a);
tape_id record(tape_id a, double by_a, tape_id b, double by_b);
tape_id record(std::span<const tape_id> operands, const double* partials);

/// Adds `partial` to the derivative of `to` by `from`. Call it after `from` is complete and before `to` is used.
void add_edge(tape_id to, tape_id from, double partial);

/// The adjoints of all variables, by id. The pointer holds until the next variable is made.
double* adjoints();

/// Sets the adjoint of `result` to 1 and sweeps the innermost `tape_scope`, or the whole tape if there is none.
void sweep(tape_id result);

/// Edges and callbacks now on the tape.
std::size_t tape_size();

void add_callback(void (*run)(void*), void (*release)(void*), void* state);

/// For a callback: `undo(state)` runs when the sweep ends, even by an exception.
void after_sweep(void (*undo)(void*), void* state);

/// Frees the last callback on the tape.
void retract_callback();

}  // namespace detail

/// Runs `callback()` at this point of every reverse sweep. It is destroyed when the tape is freed.
template <typename Callback>
void reverse_pass_callback(Callback callback) {
  static_assert(alignof(Callback) <= 64);
  detail::add_callback([](void* state) { (*static_cast<Callback*>(state))(); },
                       [](void* state) {
                         static_cast<Callback*>(state)->~Callback();
                         detail::pool_free(state, sizeof(Callback));
                       },
                       new (detail::pool_allocate(sizeof(Callback))) Callback(std::move(callback)));
}

/// Frees, on return or throw, all that was put on the tape in its lifetime. A destructor cannot throw, so on return it
/// reports on the standard error stream a check of its own that is still pending and fails.
/// Scopes nest: a gradient taken inside one sweeps only that scope, and adds to the adjoints of outer variables.
class tape_scope {
 public:
  tape_scope();
  ~tape_scope();
  tape_scope(const tape_scope&) = delete;
  tape_scope& operator=(const tape_scope&) = delete;

 private:
  std::size_t outer_scopes_;
};

/// Opens a scope by hand.
void start_nested();

// These throw a pending check that fails, after they have freed the tape.

/// Ends the innermost scope. Throws std::logic_error outside any.
void recover_memory_nested();
/// Frees the whole tape. Throws std::logic_error inside a scope.
void recover_memory();

void set_zero_all_adjoints();
/// Only for the variables of the innermost `tape_scope`.
void set_zero_all_adjoints_nested();

}  // namespace stan_math_like
