// Prints the program form as C++. It only spells: each choice of how to run something was a pass's.
//
// The C++ has no templates of its own. Functions that are never called are left out.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "tools/compiler/cpp/spelling.hpp"

namespace stan_math_like::detail::compiler {

/// An empty `model_name` stands for the file's stem, then `_model`. With `stand_in_data` the model reads none.
std::string print_cpp(const program& form, std::string model_name, bool stand_in_data);

class printer {
 public:
  printer(const program& form, bool stand_in_data);

  std::string print_program(const std::string& model_name);

 private:
  /// The C++ function being written.
  struct frame {
    std::string text = {};
    int indent = 1;
    /// Null in a block.
    const function* owner = nullptr;
    bool on_lanes = false;
    /// In a block that takes no derivatives.
    bool on_numbers = false;
    int location_number = 0;
    /// For each open loop, how many profiles were open at its start.
    std::vector<std::size_t> loops = {};
    std::vector<std::string> profiles = {};
  };

  struct leaf : compiler::leaf {
    std::string code;
  };

  /// A value with indices still to apply.
  struct place {
    std::string code, name;
    std::vector<const expr*> indices = {};
  };

  // print_program.cpp
  void method(std::string_view head, const std::function<void()>& body);
  void read_data();
  std::string stand_in(const leaf& part, int size);
  void declare_variables();
  void declare_sections();
  void run();
  void read_parameter(const statement& s);
  void finish_block(block_kind block);
  std::vector<leaf> leaves(const statement& declaration) const;
  std::string shape(const leaf& part);
  std::vector<std::string> constraint_arguments(const leaf& part);
  void validate(const leaf& part);
  std::string call_function(const function& callee, std::vector<std::string> arguments) const;
  std::string head_of(const function& f) const;
  std::string print_function(const function& f);

  // print_statements.cpp
  void line(std::string_view text);
  void open(std::string_view head);
  void close(std::string_view tail = "");
  void next_branch(std::string_view text);
  void locate(location at);
  void print(const std::vector<statement>& statements);
  void print(const statement& s);
  void print_block(std::string_view head, const statement& s, std::string_view tail = "");
  void print_declaration(const statement& s);
  void print_assignment(const expr& target, const std::string& assigned);
  void print_message(const statement& s);
  void print_jump(const statement& s);
  void print_branch(const statement& s);
  void print_loop(const statement& s);
  void print_profile(const statement& s);
  void print_blame(const statement& s);

  // print_expressions.cpp
  std::string value(const expr& e);
  std::string exact(const expr& e);
  std::string number(const expr& e);
  std::string test(const expr& e);
  std::string arithmetic(const expr& e);
  std::string remembered(const expr& e);
  std::string call(const expr& e);
  std::string name_for_row(const expr& e);
  std::string library_call(const expr& e);
  std::string higher_order_call(const expr& e);
  std::string literal(const expr& e);
  std::string printed(const expr& e);
  std::vector<std::string> values(const std::vector<expr>& list);
  place place_of(const expr& e);
  std::string read(const place& from, const type& of);
  std::string subscript(const expr& index);
  std::string subscripts(const place& from);

  // print_ragged.cpp
  std::string as_given(const expr& e);
  std::vector<std::string> values_as_given(const std::vector<expr>& list);
  std::string ragged_index(const expr& e);
  std::optional<std::string> ragged_call(const expr& e);

  // print_user_calls.cpp
  /// `call` is null where a higher-order function makes it.
  std::string call_user(const function& callee, std::vector<std::string> arguments, const expr* call) const;
  std::string user_calls(std::string model_name) const;

  // print_lanes.cpp
  void print_lifted_loop(const statement& s);
  void print_on_lanes(const statement& s);
  void print_lane_assignment(const statement& s);
  std::string lane(const expr& e);
  std::vector<std::string> lanes(std::span<const expr> list);
  std::string lane_subscripts(const expr& access);
  std::string lane_call(const expr& e);

  const program& program_;
  bool stand_in_data_;
  frame frame_;
  std::vector<std::string> locations_{""};
  std::map<std::pair<int, int>, int> location_numbers_;
  std::map<const function*, std::string> function_names_;
  std::map<std::string, std::string> row_names_;
  int temporaries_ = 0;
};

}  // namespace stan_math_like::detail::compiler
