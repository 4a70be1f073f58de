// Writes statements as scalar code.
#include <algorithm>

#include "tools/compiler/emitter.hpp"
#include "tools/compiler/invariants.hpp"

namespace stan_math_like::detail::compiler {

void emitter::line(std::string_view text) { frame_.text += concat(std::string(2 * frame_.indent, ' '), text, '\n'); }

void emitter::open(std::string_view head) {
  line(concat(head, head.empty() ? "{" : " {"));
  ++frame_.indent;
  frame_.location_number = 0;
}

void emitter::close(std::string_view tail) {
  --frame_.indent;
  line(concat('}', tail));
  frame_.location_number = 0;
}

void emitter::next_branch(std::string_view text) {
  --frame_.indent;
  open(concat('}', text));
}

void emitter::locate(location at) {
  // A lifted loop never reports an error: the scalar loop runs in its place, and does.
  if (frame_.lanes) return;
  const auto [entry, added] = location_numbers_.try_emplace({at.file, at.line}, static_cast<int>(locations_.size()));
  if (added) locations_.push_back(concat('\'', program_.files[at.file].name, "', line ", at.line));
  if (entry->second != frame_.location_number)
    line(concat("current_location = ", entry->second, ";  // line ", at.line));
  frame_.location_number = entry->second;
}

void emitter::emit(const std::vector<statement>& statements) {
  for (const statement& s : statements) emit(s);
}

void emitter::emit_declaration(const statement& s) {
  const type& of = s.var->of;
  const expr& initial = s.args[0];
  const bool member = s.var->role == variable_role::block_level && s.var->block == block_kind::transformed_data;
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

void emitter::emit_assignment(const expr& target, const std::string& assigned) {
  if (target.kind == expr_kind::tuple_literal) {
    const std::string parts = concat("parts", ++temporaries_);
    line(concat("const auto ", parts, " = ", assigned, ';'));
    for (std::size_t i = 0; i < target.args.size(); ++i) {
      emit_assignment(target.args[i], concat("std::get<", i, ">(", parts, ')'));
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

/// A sum is added term by term, so that each term that sums an array can stay lazy.
void emitter::emit_increment(const expr& term) {
  if (frame_.remembered.contains(&term)) return line(call_of("increment", {"c.target", value(term)}) + ';');
  const bool order_matters = any_part(term, has_effect);
  if (term.of.is_real() && !order_matters && term.calls("add")) {
    for (const expr& part : term.args) emit_increment(part);
  } else if (term.of.is_real() && !order_matters && term.calls("subtract")) {
    emit_increment(term.args[0]);
    line(concat("increment(c.target, -", grouped_for(tightest, term.args[1], exact(term.args[1])), ");"));
  } else {
    const bool may_stay_lazy = term.kind == expr_kind::call && !term.callee && !find_cpp_operator(term);
    line(call_of("increment", {"c.target", may_stay_lazy ? library_call(term) : exact(term)}) + ';');
    const auto is_container = [](const expr& e) { return e.of.rank() > 0; };
    if (may_stay_lazy && frame_.loops.empty() && as_family_call(term) &&
        std::any_of(term.args.begin(), term.args.end(), is_container)) {
      notes_.add(term.at, note_kind::fused, concat(term.name, ", with the element-wise work on its arguments"));
    }
  }
}

void emitter::emit_jump(const statement& s) {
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

void emitter::emit_branch(const statement& s) {
  open(concat("if (", test(s.args[0]), ')'));
  emit(s.body[0].body);
  if (!s.body[1].body.empty()) {
    next_branch(" else");
    emit(s.body[1].body);
  }
  close();
}

void emitter::emit_scalar_loop(const statement& s) {
  locate(s.at);
  std::vector<const expr*> invariants = invariants_of(s);
  std::erase_if(invariants, [&](const expr* e) { return frame_.remembered.contains(e); });
  for (const expr* e : invariants) {
    const std::string& name = frame_.remembered[e] = concat("invariant", ++temporaries_);
    line(concat("std::optional<", cpp_type(e->of), "> ", name, ';'));
  }
  const expr& limit = s.args.back();
  const std::string relocate = limit.args.empty() ? "" : concat("current_location = ", frame_.location_number, ", ");
  if (s.kind == statement_kind::while_loop) {
    open(concat("while (", relocate, test(limit), ')'));
  } else {
    const std::string counter = cpp_name(*s.var);
    open(concat("for (int ", counter, " = ", value(s.args[0]), "; ", relocate, counter, " <= ", value(limit), "; ++",
                counter, ')'));
  }
  frame_.loops.push_back(frame_.profiles.size());
  if (s.var) frame_.counters.push_back(s.var);
  emit(s.body[0].body);
  if (s.var) frame_.counters.pop_back();
  frame_.loops.pop_back();
  for (const expr* e : invariants) frame_.remembered.erase(e);
  close();
}

/// After a statement that may have added to the target.
void emitter::emit_blame(const statement& s) {
  const auto adds = [](const expr& e) {
    return e.kind == expr_kind::call && (e.name.ends_with("_lp") || e.name.ends_with("_jacobian"));
  };
  if (frame_.lanes || !s.body.empty() || s.kind == statement_kind::return_value) return;
  if (s.kind != statement_kind::target_add && s.kind != statement_kind::jacobian_add && !any_expression(s, adds))
    return;
  locate(s.at);
  std::vector<std::string> counters;
  for (const variable* v : frame_.counters) {
    counters.push_back(braced({quoted(v->name.ends_with("__") ? "element" : v->name + " ="), cpp_name(*v)}));
  }
  line(concat("if (c.culprit) c.blame(", frame_.called_as ? "in_function, " : "in_block, ", braced(counters), ");"));
}

void emitter::emit(const statement& s) {
  if (!s.args.empty()) locate(s.at);
  emit_action(s);
  emit_blame(s);
}

void emitter::emit_action(const statement& s) {
  switch (s.kind) {
    case statement_kind::declare: return emit_declaration(s);
    case statement_kind::let:
      return line(concat("const ", cpp_type(s.var->of), ' ', cpp_name(*s.var), " = ", as_given(s.args[0]), ';'));
    case statement_kind::assign: return emit_assignment(s.args[0], value(s.args[1]));
    case statement_kind::target_add: return emit_increment(s.args[0]);
    case statement_kind::jacobian_add:
      open("if (c.jacobian)");
      emit_increment(s.args[0]);
      return close();
    case statement_kind::call: frame_.location_number = 0; return line(call(s.args[0]) + ';');
    case statement_kind::print:
    case statement_kind::reject:
    case statement_kind::fatal_error: {
      std::vector<std::string> parts;
      for (const expr& part : s.args) parts.push_back(printed(part));
      const char* name = s.kind == statement_kind::print    ? "print"
                         : s.kind == statement_kind::reject ? "reject"
                                                            : "fatal_error";
      return line(call_of(concat("lang::", name), parts) + ';');
    }
    case statement_kind::return_value:
    case statement_kind::break_loop:
    case statement_kind::continue_loop: return emit_jump(s);
    case statement_kind::block:
      open("");
      emit(s.body);
      return close();
    case statement_kind::profile: return emit_profile(s);
    case statement_kind::if_else: return emit_branch(s);
    case statement_kind::while_loop:
      notes_.add(s.at, note_kind::scalar, "the number of iterations of a while loop is not known beforehand");
      return emit_scalar_loop(s);
    case statement_kind::for_range: return emit_loop(s);
    case statement_kind::tilde:
    case statement_kind::for_each: return;  // The checker has rewritten these.
  }
}

}  // namespace stan_math_like::detail::compiler
