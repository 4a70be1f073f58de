// The passes. Each takes the program form to the program form, and notes for `explain` what it decided.
#pragma once

#include <span>

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// Each pass that copies functions makes at most this many.
inline constexpr std::size_t max_instances = 5000;

/// Replaces each complex value by its real and imaginary parts, so that no later pass and no back end meets one.
void split_complex_numbers(program& checked);

/// Sets `ragged` in every array whose entries may differ in size, as those of `{v, v[1:2]}` do.
void mark_ragged_arrays(program& checked);

/// Sets `on_parameters`, which follows control as well as data, and `kept` where the terms that a density drops are
/// the same at every point. A call that may drop terms gets a copy of its function for its kinds of argument, marked
/// `drops_constants`; the function itself then keeps all terms.
void trace_dependence(program& checked);

/// Fills `called`.
void find_called_functions(program& form);

/// Turns each loop whose iterations are independent into a `lifted_loop`, and the end of some others into a
/// `split_loop`. A function that such a loop calls gets a copy on lanes. Needs `called`.
void lift_loops(program& form);

/// Puts `start_section` and `end_section` around the parts of the density that could run on a device.
void place_sections(program& form);

/// Empties each function that is not `called`.
void drop_unused_functions(program& form);

/// Sets `sliced` in each `reduce_sum`.
void choose_slicings(program& form);

/// Adds `guard_stack` to functions that may recurse, and `blame` after statements that add to the target.
void add_guards(program& form);

/// Makes `remembered` of the costly calls that are the same in every iteration of a scalar loop.
void remember_invariants(program& form);

/// Adds a sum to the target term by term, and marks the terms that may stay `lazy`.
void split_increments(program& form);

struct pass {
  std::string_view name;
  void (*run)(program&);
};

/// In order.
std::span<const pass> all_passes();
void run_passes(program& form, bool lift);

// For the passes themselves.

/// Whether `body[1]` is the loop as the source has it.
inline bool has_fallback(const statement& s) {
  return s.kind == statement_kind::lifted_loop || s.kind == statement_kind::split_loop;
}

/// Replaces each statement by those that `rewrite(statement, into)` appends.
void rewrite_each(std::vector<statement>& statements, const auto& rewrite) {
  std::vector<statement> result;
  result.reserve(statements.size());
  for (statement& s : statements) rewrite(s, result);
  statements = std::move(result);
}

/// The same for all statements of scalar code, innermost first. `rewrite` also gets the scalar loops around each.
/// A block that is the whole body of another statement stays as it is.
void rewrite_scalar_code(std::vector<statement>& statements, std::vector<const statement*>& loops,
                         const auto& rewrite) {
  const auto descend = [&](statement& s) {
    if (s.kind == statement_kind::block || s.kind == statement_kind::profile || s.kind == statement_kind::stand_in) {
      return rewrite_scalar_code(s.body, loops, rewrite);
    }
    if (is_loop(s)) loops.push_back(&s);
    for (statement& inner : s.body) {
      if (!is_lifted_body(s, inner)) rewrite_scalar_code(inner.body, loops, rewrite);
    }
    if (is_loop(s)) loops.pop_back();
  };
  rewrite_each(statements, [&](statement& s, std::vector<statement>& into) {
    descend(s);
    rewrite(s, loops, into);
  });
}

void rewrite_scalar_code(program& form, const auto& rewrite) {
  for_each_body(form, [&](std::vector<statement>& statements, const function* owner) {
    std::vector<const statement*> loops;
    if (!owner || !owner->lanes) rewrite_scalar_code(statements, loops, rewrite);
  });
}

/// "(line 3)", with the file if that is not the one of `reader`.
std::string line_from(const sources& files, location at, location reader);

}  // namespace stan_math_like::detail::compiler
