// Turns the program form into nodes, which make the calls that the C++ printer would spell.
//
// Where C++ leaves the order open, operands run in g++'s: a call's from the last to the first, those of integer
// arithmetic and of braced lists from the first. So both back ends draw the same numbers and meet the same error.
// Start at `add` for statements and `as_given` for expressions.
#pragma once

#include <cstring>
#include <map>
#include <unordered_map>

#include <set>
#include "tools/runner/nodes.hpp"

namespace stan_math_like::detail::runner {

/// Text that lasts as long as the process, as the library asks of names.
const char* lasting(std::string_view text);

/// A number for each line that holds a statement.
struct location_table {
  explicit location_table(const compiler::program& form);

  std::map<std::pair<int, int>, int> numbers;
  std::vector<const char*> texts{""};
};

/// For constants, and for the sizes and bounds of declarations, whose calls ask nothing of a context.
class idle_context final : public context {
  tensor parameter(const arg& /*first*/, const arg& /*second*/) override { return {}; }
  real real_parameter(const arg& /*first*/, const arg& /*second*/) override { return {}; }
  void output(const arg& /*value*/) override {}
};

struct shape_code {
  lang::shape get(frame& f) const;

  lang::base base;
  std::vector<operand<int>> sizes;
};

struct subscript_code {
  /// A list that is computed goes into `keep`.
  lang::subscript get(frame& f, value_list& keep) const;

  lang::subscript::form how;
  operand<int> first = {}, last = {};
  operand<tensor> list = {};
};

struct lane_operand {
  const lane& refer(frame& f, std::optional<lane>& keep) const {
    return computed ? keep.emplace(computed->run(f)) : *f.at<lane_cell>(at).at;
  }
  lane get(frame& f) const { return computed ? computed->run(f) : *f.at<lane_cell>(at).at; }

  const node<lane>* computed = nullptr;
  slot at = {};
};

using value_nodes = std::vector<const node<value>*>;

inline void evaluate_all(frame& f, const value_nodes& items, value_list& into) {
  for (auto item = items.rbegin(); item != items.rend(); ++item) into.prepend([&] { return (*item)->run(f); });
}

inline kept_terms kept_under_propto(const expr& density) { return density.kept.value_or(all_terms); }

/// Owns the nodes that it makes, and the area that they share.
class assembler {
 public:
  assembler(const compiler::program& form, const location_table& locations);
  ~assembler();
  assembler(const assembler&) = delete;
  assembler& operator=(const assembler&) = delete;

  /// Once all code is made.
  void finish();
  /// Runs a block that was made outside any other.
  void run(const block& body, context& c) const;

  /// The steps that `fill` emits, with the variables that it declares.
  block scoped(function_ref<void()> fill);
  void locate(compiler::location at);
  void add(const std::vector<statement>& statements);

  template <typename Action>
  void emit(Action action) {
    const node<flow>* made = make<flow>([action = std::move(action)](frame& f) {
      if constexpr (std::is_void_v<decltype(action(f))>) {
        action(f);
        return flow::next;
      } else {
        return action(f);
      }
    });
    open_->steps.push_back({made, std::exchange(next_location_, 0)});
  }

  const code& bind(const compiler::variable& v);
  const code& stored(const compiler::variable& v, std::span<const int> path = {}) const;
  shape_code shape_of(const compiler::leaf& part);
  /// Refuses a ragged array whose entries do differ.
  code expression(const expr& e);
  /// A variable that is a container gives a view.
  const node<value>* erased(const code& x);

 private:
  /// A value with indices still to apply.
  struct place {
    code whole;
    const char* name;
    std::vector<const expr*> indices = {};
  };

  template <typename T, typename Body>
  const node<T>* make(Body body) {
    struct made final : node<T> {
      explicit made(Body&& given) : body(std::move(given)) {}
      held<T> run(frame& f) const override {
        if constexpr (std::same_as<T, real> && std::is_arithmetic_v<decltype(body(f))>) {
          return detail::constant(body(f));
        } else {
          return body(f);
        }
      }
      Body body;
    };
    const auto* result = new made(std::move(body));
    own(result);
    return result;
  }

  template <typename T, typename Body>
  code computed(Body body) {
    return {kind_for<T>, make<T>(std::move(body))};
  }

  template <typename T>
  code constant(T number) {
    const slot at = allocate(shared_area, sizeof(T));
    std::memcpy(shared_.data() + at.offset, &number, sizeof(T));
    return {kind_for<T>, nullptr, at};
  }

  /// A tuple is always computed.
  template <typename T>
  operand<T> typed(const code& x) {
    if constexpr (std::same_as<T, value>) return {erased(x)};
    return x.as<T>();
  }

  // assembler.cpp
  void own(const any_node* made);
  slot allocate(area in, std::size_t bytes);
  code allocate(const compiler::type& of, area in, scope* owner, int outer_dims = 0);
  slot allocate_lane(scope& owner);
  code unerased(kind of, const node<value>* x);

  // statements.cpp
  void add(const statement& s);
  block block_of(const statement& s);
  void initialize(const code& to, const code& from);
  void add_declaration(const statement& s);
  void add_increment(const statement& s);
  void add_message(const statement& s);
  void add_profile(const statement& s);
  void add_blame(const statement& s);

  // loops.cpp
  void add_loop(const statement& s);

  // choices.cpp
  void add_branch(const statement& s);
  bool is_tame(const expr& e);
  bool can_mask(const statement& s);
  operand<real> truth(const expr& e);
  const node<flow>* masked_branch(const statement& s);
  /// False if the statement is still to be added, as in any other code.
  bool add_masked(const statement& s);
  block body_of(const compiler::function& source);
  code conditional(const expr& e);
  code short_circuit(const expr& e);

  // expressions.cpp
  code as_given(const expr& e);
  operand<int> integer(const expr& e) { return expression(e).as<int>(); }
  operand<real> scalar(const expr& e);
  operand<tensor> container(const expr& e) { return expression(e).as<tensor>(); }
  value_nodes erased_all(std::span<const expr> list, bool may_be_ragged);
  code promotion(const expr& e);
  code remembered(const expr& e);
  code literal(const expr& e);

  // arithmetic.cpp
  code arithmetic(const expr& e);

  // indexing.cpp
  place place_of(const expr& e);
  subscript_code subscript_of(const expr& index);
  std::vector<subscript_code> subscripts_of(const place& from);
  code read(const place& from, const compiler::type& of);
  code ragged_index(const expr& e);
  void add_assignment(const expr& target, const code& assigned);
  void assign_whole(const code& to, const char* name, const code& assigned);

  // calls.cpp
  code call(const expr& e);
  code measure(const expr& e);
  code row_on_scalars(const expr& e);
  code row_call(const expr& e);
  const node<value>* family_call(const expr& e, bool lazy);
  const node<value>* container_call(const expr& e, bool lazy);
  const node<value>* term(const expr& e);

  // functions.cpp
  void declare_function(const compiler::function& f);
  void define_function(const compiler::function& f);
  template <typename T>
  const node<T>* user_call_giving(const expr& e);
  code user_call(const expr& e);
  const node<lane>* inlined_call(const expr& e);

  // lanes.cpp
  struct choice_code;
  void add_lifted_loop(const statement& s);
  void add_on_lanes(const statement& s);
  void name_lane(const statement& s);
  void add_lane_assignment(const statement& s);
  std::vector<choice_code> choices_of(const expr& access);
  lane_operand lane_of(const expr& e);
  std::vector<lane_operand> lanes_of(std::span<const expr> list);
  const node<lane>* uniform_lane(const expr& e);
  const node<lane>* lane_index(const expr& e);
  const node<lane>* lane_choice(const expr& e);
  const node<lane>* lane_operator(const expr& e);
  const node<lane>* lane_call(const expr& e);
  const node<lane>* lane_step(const expr& e);

  const location_table& locations_;
  std::vector<std::unique_ptr<const any_node>> nodes_;
  std::map<const compiler::function*, user_function> functions_;
  mutable std::vector<std::byte> shared_;
  scope shared_scope_;
  bool finished_ = false;

  /// The latest declaration of each: a loop's lifted form and its scalar one declare the same variables.
  std::unordered_map<const compiler::variable*, code> variables_;
  /// For the variable of a `remembered`, whether it has its value.
  std::unordered_map<const compiler::variable*, slot> known_;

  // Of the code being made.
  block* open_ = nullptr;
  user_function* owner_ = nullptr;
  std::uint32_t bytes_in_use_ = 0;
  int location_ = 0, next_location_ = 0;
  bool on_lanes_ = false;
  bool is_masked_ = false, masks_returns_ = false;
  /// Of the innermost masked branch; null outside any.
  const std::set<const compiler::variable*>* branch_locals_ = nullptr;
  slot result_is_given_;
  std::map<const compiler::function*, bool> tame_functions_;
};

}  // namespace stan_math_like::detail::runner
