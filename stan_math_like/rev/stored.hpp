// Where lazy arrays meet scalar code: forcing, single elements, and the adjoints of whole arrays.
//
// Forcing turns a node into a stored one in place, with one callback on the tape, so all its owners share the result.
// Nothing here runs the pending checks, except `evaluate`.
#pragma once

#include <cstddef>
#include <span>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail {

/// Forces several arrays in one plan.
void store(std::span<const array> arrays);
void store(const array& x);

/// Whether a traced variable lies anywhere in `x`.
inline bool is_traced(const array& x) { return this_thread.recorder != nullptr && holds_traced(*x.get()); }

/// As `var::carried`.
[[gnu::always_inline]] inline const double* carried_values(const array& x) {
  if (!x.is_stored()) [[unlikely]] {
    store(x);
  }
  return x->storage.values();
}

inline const double* values(const array& x) {
  if (is_traced(x)) [[unlikely]] {
    refuse_traced_value();
  }
  return carried_values(x);
}

[[gnu::always_inline]] inline var element(const array& x, std::size_t i) {
  const double value = carried_values(x)[i];
  return {value, x->id_at(i)};
}

/// Makes `x` stored, the sole owner of its node and no longer data, by copying if need be. After it,
/// `x->storage.values()` may be written; and with `with_ids`, `x->ids` too.
void make_writable(array& x, bool with_ids);

inline void set_element(array& x, std::size_t i, var value) {
  const bool ready = x.is_stored() && x->data_id == 0 && __atomic_load_n(&x->owners, __ATOMIC_ACQUIRE) == 1 &&
                     x->storage.on_device.load(std::memory_order_relaxed) == nullptr &&
                     (x->ids != nullptr || (value.id() == 0 && x->first_id == 0));
  if (!ready) make_writable(x, value.id() != 0);
  x->storage.values()[i] = value.carried();
  if (x->ids != nullptr) x->ids[i] = value.id();
}

/// A stored array with the values of `x`, which stays lazy. They may be resident on the device, so the result is only
/// for a dense routine, or for an operand of a dense node.
array values_anywhere(const array& x);

/// Declares that the values are data: the planner may then compute from them once, and keep the result.
/// Throws std::invalid_argument if `x` is differentiable.
array freeze(array x);

/// The values of `x`, as new independent variables with consecutive ids.
array make_variables(array x);

/// The adjoints of an array that `make_variables` returned. The pointer holds until the next variable is made.
inline double* adjoints_of(const array& variables) { return adjoints() + variables->first_id; }

/// Adds `increments`, one per element, to the adjoints of a stored array. Does nothing to constants.
void add_adjoints(const array& x, const double* increments);

/// The sum of some lazy scalars, in one plan with all its partial derivatives and all pending checks.
var evaluate(std::span<const array> scalars);
inline var evaluate(const array& scalar) { return evaluate({&scalar, 1}); }

}  // namespace stan_math_like::detail
