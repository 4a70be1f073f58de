// Rewrites the body of a loop, or a function that it calls, for lanes. What has no form on lanes throws `obstacle`.
#pragma once

#include <map>
#include <utility>

#include "tools/compiler/passes/independence.hpp"
#include "tools/compiler/passes/summands.hpp"

namespace stan_math_like::detail::compiler {

/// What all the attempts on one program share.
struct lifting_state {
  /// A function, and which of its arguments are lanes.
  using call_kind = std::pair<const function*, std::vector<bool>>;

  program& form;
  std::map<call_kind, const function*> copies = {};
  std::map<call_kind, obstacle> refused = {};
  /// The functions that are being rewritten, outermost first.
  std::vector<const function*> inlining = {};
  /// Expressions tried so far, in attempts that were dropped too.
  int work = 0;
  /// Stands for the index into slices that running sums replace.
  const variable* position = nullptr;
};

class lane_writer {
 public:
  lane_writer(lifting_state& state, const lane_scope& scope) : state_(state), scope_(scope) {}

  /// The block that runs all iterations of one loop, or of two, at once.
  statement loop_body(const std::vector<const statement*>& loops);

  /// What `explain` should say inside the loop if it is lifted.
  std::vector<std::pair<location, std::string>> notes;

 private:
  // lift_statements.cpp
  const function* copy_on_lanes(const expr& call);
  const variable* twin_of(const variable* v, storage kept_as = storage::lane);
  statement name_lane(const variable* v, expr value, storage kept_as = storage::lane);
  std::vector<statement> rewrite(const std::vector<const statement*>& statements);
  statement rewrite(const statement& s);
  statement uniform(const statement& s);
  statement declaration(const statement& s);
  /// With `term`, a lane, `s` adds that in place of its own.
  statement assignment(const statement& s, const expr* term = nullptr);
  /// A choice that still lacks its second branch, as is `running_loop`.
  std::optional<statement> flat_loop(const statement& s);
  statement inner_loop(const statement& s);

  // lift_expressions.cpp
  bool varies(const expr& e) const { return scope_.varies(e); }
  expr lane(const expr& e);
  expr uniform(const expr& e);
  expr on_lane_operands(const expr& e);
  expr measure(const expr& e);
  expr indexed(const expr& like, const expr& container, const std::vector<const expr*>& indices);
  std::vector<expr> subscripts(const std::vector<const expr*>& indices);
  expr element(const expr& e);
  const expr* varying_extent(const expr& e) const;
  expr length_of(const expr& extent) const;
  void check_steering(const expr& length) const;
  expr for_each_length(const expr& e);
  expr scalar_call(const expr& e);
  expr call(const expr& e);
  expr user_call(const expr& e);
  std::optional<expr> product(const expr& e);
  std::optional<expr> selection(const expr& e);
  std::optional<expr> prefix_sum(const expr& e);
  std::optional<expr> multi_normal(const expr& e);

  // lift_running_sums.cpp
  steadiness_test steadiness() const;
  expr running(step_kind how, const summand& each, const variable* position, expr margin);
  expr shares_terms(const expr& first, const expr& last);
  std::optional<expr> running_reduction(const expr& e);
  std::optional<statement> running_loop(const statement& s);

  lifting_state& state_;
  const lane_scope& scope_;
  bool in_function_ = false;
  bool has_drawn_ = false;
  bool is_flat_ = false;
  int inner_loops_ = 0;
  /// In the term of a running sum: the one variable that varies.
  const variable* position_ = nullptr;
  /// What stands for a variable here: its lane, or the argument of the function's copy.
  std::map<const variable*, const variable*> twins_;
  /// The ranges and sizes that vary, each with the int that holds its length in the iterations now running.
  std::map<const expr*, const variable*> lengths_;
};

expr make_step(step_kind step, const type& of, location at, std::vector<expr> operands);

}  // namespace stan_math_like::detail::compiler
