// Prints statements as scalar code.
#include "tools/compiler/cpp/printer.hpp"

namespace stan_math_like::detail::compiler {

void printer::line(std::string_view text) { frame_.text += concat(std::string(2 * frame_.indent, ' '), text, '\n'); }

void printer::open(std::string_view head) {
  line(concat(head, head.empty() ? "{" : " {"));
  ++frame_.indent;
  frame_.location_number = 0;
}

void printer::close(std::string_view tail) {
  --frame_.indent;
  line(concat('}', tail));
  frame_.location_number = 0;
}

void printer::next_branch(std::string_view text) {
  --frame_.indent;
  open(concat('}', text));
}

void printer::locate(location at) {
  // A lifted loop never reports an error: the scalar loop runs in its place, and does.
  if (frame_.on_lanes) return;
  const auto [entry, added] = location_numbers_.try_emplace({at.file, at.line}, static_cast<int>(locations_.size()));
  if (added) locations_.push_back(place_in_errors(program_.files, at));
  if (entry->second != frame_.location_number)
    line(concat("current_location = ", entry->second, ";  // line ", at.line));
  frame_.location_number = entry->second;
}

void printer::print(const std::vector<statement>& statements) {
  for (const statement& s : statements) print(s);
}

void printer::print_block(std::string_view head, const statement& s, std::string_view tail) {
  open(head);
  print(s.body);
  close(tail);
}

void printer::print_declaration(const statement& s) {
  const type& of = s.var->of;
  const expr& initial = s.args[0];
  if (s.kind == statement_kind::let) {
    return line(concat("const ", cpp_type(of), ' ', cpp_name(*s.var), " = ", as_given(initial), ';'));
  }
  const bool member = is_kept_data(*s.var);
  const std::string declarator = concat(member ? "" : cpp_type(of) + ' ', cpp_name(*s.var));
  const bool tuple = of.base == base_type::tuple;
  if (tuple && !member) line(declarator + ';');
  for (const leaf& part : leaves(s)) {
    const bool given = initial.given() && !tuple;
    std::string first = given ? value(initial) : "unset_" + part.declared.keyword;
    if (!part.sizes.empty()) {
      first = concat("declare(", quoted(part.name), ", ", shape(part), given ? ", " : "", given ? first : "", ')');
    }
    line(concat(tuple ? part.code : declarator, " = ", first, ';'));
  }
  if (tuple && initial.given()) line(call_of("assign", {cpp_name(*s.var), quoted(s.name), value(initial)}) + ';');
}

void printer::print_assignment(const expr& target, const std::string& assigned) {
  if (target.kind == expr_kind::tuple_literal) {
    const std::string parts = concat("parts", ++temporaries_);
    line(concat("const auto ", parts, " = ", assigned, ';'));
    for (std::size_t i = 0; i < target.args.size(); ++i) {
      print_assignment(target.args[i], concat("std::get<", i, ">(", parts, ')'));
    }
    return;
  }
  const place to = place_of(target);
  if (to.indices.empty() && target.of.is_scalar()) return line(concat(to.code, " = ", assigned, ';'));
  std::vector<std::string> arguments{to.code, to.name, assigned};
  if (target.of.is_scalar()) {
    for (const expr* index : to.indices) arguments.push_back(value(*index));
  } else if (!to.indices.empty()) {
    arguments.insert(arguments.begin() + 2, subscripts(to));
  }
  line(call_of(target.of.is_scalar() ? "set" : "assign", arguments) + ';');
}

void printer::print_message(const statement& s) {
  std::vector<std::string> parts;
  parts.reserve(s.args.size());
  for (const expr& part : s.args) parts.push_back(printed(part));
  const char* name = s.kind == statement_kind::print    ? "print"
                     : s.kind == statement_kind::reject ? "reject"
                                                        : "fatal_error";
  line(call_of(concat("lang::", name), parts) + ';');
}

void printer::print_jump(const statement& s) {
  const bool returns = s.kind == statement_kind::return_value;
  const std::size_t outer_profiles = returns ? 0 : frame_.loops.back();
  std::string result = returns && s.args[0].given() ? ' ' + as_given(s.args[0]) : "";
  if (!result.empty() && !frame_.profiles.empty()) {
    line(concat("const auto result", ++temporaries_, " =", result, ';'));
    result = concat(" result", temporaries_);
  }
  for (std::size_t i = frame_.profiles.size(); i > outer_profiles; --i) line(frame_.profiles[i - 1] + ".end();");
  line(concat(returns ? "return" : s.kind == statement_kind::break_loop ? "break" : "continue", result, ';'));
}

void printer::print_branch(const statement& s) {
  const bool masked = s.args[0].lanes;
  open(masked ? concat("lanes::branch(", lane(s.args[0]), ", [&]") : concat("if (", test(s.args[0]), ')'));
  print(s.body[0].body);
  if (!s.body[1].body.empty()) {
    next_branch(masked ? ", [&]" : " else");
    print(s.body[1].body);
  }
  close(masked ? ");" : "");
}

void printer::print_loop(const statement& s) {
  const expr& limit = s.args.back();
  const std::string relocate = limit.args.empty() ? "" : concat("current_location = ", frame_.location_number, ", ");
  std::string head;
  if (s.kind == statement_kind::while_loop) {
    head = concat("while (", relocate, test(limit), ')');
  } else {
    const std::string counter = cpp_name(*s.var);
    head = concat("for (int ", counter, " = ", value(s.args[0]), "; ", relocate, counter, " <= ", value(limit), "; ++",
                  counter, ')');
  }
  frame_.loops.push_back(frame_.profiles.size());
  print_block(head, s.body[0]);
  frame_.loops.pop_back();
}

void printer::print_profile(const statement& s) {
  open("");
  frame_.profiles.push_back(concat("section", ++temporaries_));
  // A function may be called with little data and with much, and the scheduler chooses for each size.
  std::string size;
  for (const variable& v : frame_.owner ? std::span(frame_.owner->arguments) : std::span<const variable>()) {
    if (v.of.is_scalar() || v.of.base == base_type::tuple) continue;
    size += concat(size.empty() ? ", " : " + ", cpp_name(v), ".length()");
  }
  line(concat("section_scope ", frame_.profiles.back(), '(', quoted(s.name), size, ");"));
  print(s.body);
  line(frame_.profiles.back() + ".end();");
  frame_.profiles.pop_back();
  close();
}

void printer::print_blame(const statement& s) {
  locate(s.at);
  std::vector<std::string> counters;
  counters.reserve(s.args.size());
  for (const expr& counter : s.args) {
    counters.push_back(braced({quoted(counter_label(counter)), value(counter)}));
  }
  line(concat("if (c.culprit) c.blame(", frame_.owner ? "in_function, " : "in_block, ", braced(counters), ");"));
}

void printer::print(const statement& s) {
  if (frame_.on_lanes) return print_on_lanes(s);
  if (!s.args.empty()) locate(s.at);
  switch (s.kind) {
    case statement_kind::declare:
    case statement_kind::let: return print_declaration(s);
    case statement_kind::assign: return print_assignment(s.args[0], value(s.args[1]));
    case statement_kind::target_add:
    case statement_kind::jacobian_add:
      return line(concat(s.kind == statement_kind::jacobian_add ? "if (c.jacobian) " : "", "increment(c.target, ",
                         s.args[0].lazy ? library_call(s.args[0]) : exact(s.args[0]), ");"));
    case statement_kind::call:
      line(call(s.args[0]) + ';');
      frame_.location_number = 0;
      return;
    case statement_kind::print:
    case statement_kind::reject:
    case statement_kind::fatal_error: return print_message(s);
    case statement_kind::return_value:
    case statement_kind::break_loop:
    case statement_kind::continue_loop: return print_jump(s);
    case statement_kind::profile: return print_profile(s);
    case statement_kind::if_else: return print_branch(s);
    case statement_kind::while_loop:
    case statement_kind::for_range: return print_loop(s);
    case statement_kind::lifted_loop:
    case statement_kind::split_loop: return print_lifted_loop(s);
    case statement_kind::stand_in: return print_block("lanes::run_unlifted([&]", s, ");");
    case statement_kind::reserve:
      return line(concat("std::optional<", cpp_type(s.var->of), "> ", cpp_name(*s.var), ';'));
    case statement_kind::start_section: return line(concat("section.start(", quoted(s.name), ");"));
    case statement_kind::end_section: return line("section.end();");
    case statement_kind::guard_stack: return line(concat("const stack_guard guard(", quoted(s.name), ");"));
    case statement_kind::blame: return print_blame(s);
    default: return print_block("", s);
  }
}

}  // namespace stan_math_like::detail::compiler
