// Decides whether a loop's iterations are independent, and which of its values differ between them.
//
// A lifted loop runs its body once. A value that differs between iterations is then a *lane*, which holds all of them
// (stan_math_like/lanes/lanes.hpp); every other value is computed as usual. This file judges what the loop writes.
// Whether each operation has a form on lanes is found when lift_expressions.cpp tries to write it.
#pragma once

#include <map>
#include <set>

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// Thrown when a loop must stay scalar.
struct obstacle {
  location at;
  std::string reason;
};

/// How a loop uses a variable from outside that it assigns to.
enum class outer_use {
  own_elements,  // Each iteration reads and writes only elements that no other touches.
  checked,       // It may be so, and the run finds out from the indices.
  accumulated,   // Only added to, and never read.
  scratch        // Each iteration writes it before reading it.
};

struct outer_variable {
  const variable* var;
  outer_use use;
};

/// The body of a lifted loop, or of a function called from one.
class lane_scope {
 public:
  /// For a function, given which arguments are lanes.
  lane_scope(const function& callee, const std::vector<bool>& lane_arguments);
  /// For an expression in which only this variable varies.
  explicit lane_scope(const variable* counter) : varying_{counter} {}
  /// For one loop, or for two nested ones lifted as a grid. `surroundings` is the block or function that holds them.
  /// Throws `obstacle`.
  lane_scope(std::vector<const statement*> loops, const std::vector<statement>& surroundings);

  /// For the body of an inner loop whose iterations become lanes too.
  lane_scope flattened(const statement& inner) const;

  bool varies(const variable* v) const { return varying_.contains(v); }
  bool varies(const expr& e) const;
  /// Whether an assignment may run in fewer iterations than see its variable.
  bool is_masked(const statement& assignment) const { return masked_.contains(&assignment); }

  /// The statements that each iteration runs.
  const std::vector<const statement*>& body() const { return body_; }
  const std::vector<outer_variable>& written() const { return written_; }
  std::optional<outer_use> use_of(const variable* v) const;
  /// Whether each iteration has elements of its own in `v`, as proven or as checked.
  bool is_output(const variable* v) const {
    return use_of(v) == outer_use::own_elements || use_of(v) == outer_use::checked;
  }
  /// In the access to one element, the first index that varies but does not follow a loop's variable; or null.
  const expr* choosing_index(const expr& access) const;

 private:
  void spread();
  void spread(const statement& s, int branches);
  void classify(const variable* v, const std::vector<statement>& surroundings);
  bool has_own_elements(const variable* v) const;
  bool may_have_own_elements(const variable* v) const;
  bool follows(const expr& e, const variable* counter) const;
  const variable* counter_of(const expr& e) const;
  bool is_invariant(const expr& e) const;

  std::vector<const statement*> loops_;
  std::vector<const statement*> body_;
  std::set<const variable*> varying_;
  /// For each variable declared inside, the number of varying branches around it.
  std::map<const variable*, int> inner_;
  /// Declarations of the variables that are never assigned again.
  std::map<const variable*, const expr*> fixed_;
  std::set<const statement*> masked_;
  std::vector<outer_variable> written_;
};

std::vector<const statement*> pointers_to(const std::vector<statement>& statements);

/// The indices of an access, which may be `row` or `col`; none for a whole variable.
std::vector<const expr*> indices_of(const expr& access);

/// For `x += term` and `x = x - term`: the term. Else null.
const expr* added_term(const statement& s);

/// The loop directly inside `outer` if the two can be tried as one grid. Else null.
const statement* grid_partner(const statement& outer);

/// Whether the statements of a loop's body from `split` on may run in a second loop, after the rest has ended.
bool can_split(const statement& loop, std::size_t split);

}  // namespace stan_math_like::detail::compiler
