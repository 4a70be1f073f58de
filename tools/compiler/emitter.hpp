// Writes the C++ of a checked program, in the terms of stan_math_like/generated.hpp.
//
// The C++ has no templates of its own. A function is written once for each choice of the arguments that are lanes of a
// lifted loop. Functions that are never called are left out.
#pragma once

#include <deque>
#include <functional>
#include <tuple>

#include "tools/compiler/compiler.hpp"
#include "tools/compiler/explanation.hpp"
#include "tools/compiler/lift.hpp"
#include "tools/compiler/placement.hpp"
#include "tools/compiler/spelling.hpp"

namespace stan_math_like::detail::compiler {

class emitter {
 public:
  emitter(const program& checked, const options& settings) : program_(checked), settings_(settings) {}

  translation emit_program();

 private:
  /// One way of calling a function.
  struct instance {
    const function* callee;
    /// Which arguments are lanes; nothing outside a lifted loop.
    std::optional<std::vector<bool>> lanes;

    auto key() const { return std::tie(callee, lanes); }
    bool operator<(const instance& other) const { return key() < other.key(); }
  };

  /// The C++ function being written.
  struct frame {
    std::string text = {};
    int indent = 1;
    const instance* called_as = nullptr;
    const std::vector<statement>* statements = nullptr;
    int location_number = 0;
    /// For each open loop, how many profiles were open at its start.
    std::vector<std::size_t> loops = {};
    /// The variables of the open `for` loops.
    std::vector<const variable*> counters = {};
    std::vector<std::string> profiles = {};
    /// The invariants of the open scalar loops, each with the variable that remembers it.
    std::map<const expr*, std::string> remembered = {};
    bool may_lift = true;
    /// In a loop that runs only when it is short, or to trace an error.
    bool runs_little = false;
    /// How many of the open loops only stand in for lifted ones.
    int fallbacks = 0;
    /// Set inside a lifted loop, where `lane_loops` counts the loops within it.
    const lane_scope* lanes = nullptr;
    int lane_loops = 0;
    std::vector<std::pair<location, std::string>> inlined = {};
    /// The ranges and sizes that vary, each with the int that holds its length in the iterations now running.
    std::map<const expr*, std::string> lengths = {};
  };

  /// A part of a variable that is no tuple.
  struct leaf {
    std::string name, code;
    const declared_type& declared;
    std::vector<const expr*> sizes;
    std::vector<std::string> tuple_ranks;
  };

  /// A value with indices still to apply.
  struct place {
    std::string code, name;
    std::vector<const expr*> indices = {};
  };

  /// Where a step of the density lies in the C++.
  struct step_text {
    std::size_t start, end;
    int indent;
  };

  // emit_program.cpp
  void method(std::string_view head, block_kind block, const std::function<void()>& body);
  void read_data();
  std::string stand_in(const leaf& part, int size);
  void transform_data();
  void declare_variables();
  void declare_sections();
  void run();
  void read_parameter(const statement& s);
  void finish_block(block_kind block);
  std::vector<leaf> leaves(const statement& declaration) const;
  std::string shape(const leaf& part);
  std::vector<std::string> constraint_arguments(const leaf& part);
  void validate(const leaf& part);
  std::string call_function(const expr& callee, std::vector<std::string> code, bool on_lanes);
  std::string function_for(const expr& call, bool on_lanes);
  void emit_function(const instance& called_as, const std::string& name);

  // emit_statements.cpp
  void line(std::string_view text);
  void open(std::string_view head);
  void close(std::string_view tail = "");
  void next_branch(std::string_view text);
  void locate(location at);
  void emit(const std::vector<statement>& statements);
  void emit(const statement& s);
  void emit_action(const statement& s);
  void emit_blame(const statement& s);
  void emit_declaration(const statement& s);
  void emit_assignment(const expr& target, const std::string& assigned);
  void emit_increment(const expr& term);
  void emit_jump(const statement& s);
  void emit_branch(const statement& s);
  void emit_scalar_loop(const statement& s);

  // emit_sections.cpp
  void emit_profile(const statement& s);
  void note_section(const std::string& name, location start, int last_line, std::string note);
  void emit_steps(const std::vector<statement>& block);
  void insert_sections();

  // emit_slicing.cpp
  std::string slicing_of(const expr& call);
  void declare_slicings();

  // emit_expressions.cpp
  std::string value(const expr& e);
  std::string exact(const expr& e);
  std::string number(const expr& e);
  std::string test(const expr& e);
  std::string arithmetic(const expr& e, const cpp_operator& op);
  std::string remembered_call(const expr& e);
  std::string call(const expr& e);
  std::string library_call(const expr& e);
  std::string higher_order_call(const expr& e);
  std::string literal(const expr& e);
  std::string printed(const expr& e);
  std::vector<std::string> values(const std::vector<expr>& list);
  place place_of(const expr& e);
  std::string read(const place& from, const type& of);
  std::string subscript(const expr& index);
  std::string subscripts(const place& from);
  static std::string kept(const expr& density);
  static std::string name_in_errors(const expr& e);

  // emit_ragged.cpp
  std::string as_given(const expr& e);
  std::vector<std::string> values_as_given(const std::vector<expr>& list);
  std::string ragged_index(const expr& e);
  std::optional<std::string> ragged_call(const expr& e);

  // emit_formulas.cpp
  struct formula_size {
    int inputs = 0, steps = 0;
  };
  bool is_step(const expr& e) const;
  formula_size measure_formula(const expr& e) const;
  bool suits_formula(const expr& e) const;
  std::string formula(const expr& e);

  // emit_loops.cpp
  void note_loop(location at, note_kind kind, std::string text);
  void emit_loop(const statement& s);
  void emit_stand_in(const statement& s);
  std::optional<obstacle> try_lift(const std::vector<const statement*>& loops);
  void open_lifted_loop(const std::vector<const statement*>& loops, const lane_scope& scope);
  bool try_split(const statement& s, const obstacle& cause);
  std::string describe(const obstacle& cause, location loop) const;
  void emit_lanes(const std::vector<const statement*>& statements);
  void emit_lanes(const std::vector<statement>& statements);
  void emit_lanes(const statement& s);
  void emit_lane_declaration(const statement& s);
  void emit_lane_assignment(const statement& s);
  void emit_lane_branch(const statement& s);
  void emit_lane_loop(const statement& s);

  // emit_lanes.cpp
  bool varies(const expr& e) const { return frame_.lanes && frame_.lanes->varies(e); }
  std::string lane(const expr& e);
  std::vector<std::string> lanes(const std::vector<expr>& list);
  std::string lane_index(const expr& container, const std::vector<const expr*>& indices);
  std::string lane_subscripts(const std::vector<const expr*>& indices);
  std::string lane_element(const expr& e);
  std::string lane_for_each_length(const expr& e);
  std::string lane_length(const expr& extent) const;
  std::string lane_call(const expr& e);
  std::string lane_user_call(const expr& e);
  std::optional<std::string> lane_product(const expr& e);
  std::optional<std::string> lane_selection(const expr& e);
  std::optional<std::string> lane_prefix_sum(const expr& e);
  std::optional<std::string> lane_multi_normal(const expr& e);
  const expr* varying_extent(const expr& e) const;
  std::string lane_measure(const expr& e);

  const program& program_;
  const options& settings_;
  frame frame_;
  explanation notes_;
  std::vector<std::string> locations_{""};
  std::map<std::pair<int, int>, int> location_numbers_;
  std::map<instance, std::string> instances_;
  std::map<instance, obstacle> refused_;
  std::map<std::string, int> instance_counts_;
  std::deque<const instance*> unwritten_;
  /// The functions on lanes that are being written, outermost first.
  std::vector<const function*> inlining_;
  std::string prototypes_, definitions_;
  std::vector<density_step> steps_;
  std::vector<step_text> step_texts_;
  std::vector<section_source> sections_;
  std::set<std::tuple<int, std::size_t, std::string>> section_starts_;
  bool has_placed_sections_ = false;
  int loops_lifted_ = 0;
  /// By file and offset.
  std::set<std::pair<int, std::size_t>> fused_loops_;
  /// The function of each `reduce_sum`, and where it is called.
  std::vector<std::pair<const function*, location>> partial_sums_;
  int temporaries_ = 0;
  /// Expressions tried on lanes so far, in attempts that were dropped too.
  int lane_work_ = 0;
  int attempts_ = 0;
};

/// The arguments of a call from position `first` on.
std::vector<const expr*> arguments_of(const expr& e, std::size_t first = 0);

}  // namespace stan_math_like::detail::compiler
