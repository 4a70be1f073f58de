// Checks the functions that a program defines, and finds which of them print or drop constants.
#include <algorithm>

#include "tools/compiler/form/registry.hpp"
#include "tools/compiler/front/checker.hpp"

namespace stan_math_like::detail::compiler {
namespace {

bool breaks_out(const statement& s) {
  if (is_loop(s)) return false;
  return s.kind == statement_kind::break_loop || std::any_of(s.body.begin(), s.body.end(), breaks_out);
}

/// Whether control cannot run past the statement's end. With `loops_run`, each loop is taken to run its whole body.
bool always_leaves(const statement& s, bool loops_run) {
  const auto leaves = [&](const statement& inner) { return always_leaves(inner, loops_run); };
  switch (s.kind) {
    case statement_kind::return_value:
    case statement_kind::reject:
    case statement_kind::fatal_error: return true;
    case statement_kind::block:
    case statement_kind::profile: return std::any_of(s.body.begin(), s.body.end(), leaves);
    case statement_kind::if_else: return leaves(s.body[0]) && leaves(s.body[1]);
    case statement_kind::for_range: return loops_run && leaves(s.body[0]);
    case statement_kind::while_loop:
      return (s.args[0].kind == expr_kind::integer && s.args[0].number != 0 && !breaks_out(s.body[0])) ||
             (loops_run && leaves(s.body[0]));
    default: return false;
  }
}

}  // namespace

void checker::check_functions() {
  for (function& f : program_.functions) declare_function(f);
  for (function& f : program_.functions) {
    if (f.defined) check_function(f);
  }
  for (const auto& [name, overloads] : functions_) {
    for (const function* f : overloads) {
      if (!f->defined) check_undefined(*f);
    }
  }
  trace_effects();
}

void checker::check_undefined(const function& f) const {
  if (!allows_undefined_) {
    files_.fail(
        f.at, concat("function '", f.name, "' is declared but never defined"),
        "A function in C++ needs USER_HEADER or --user-header, and runs only in a model that is built with it.");
  }
  const auto is_tuple = [](const type& of) { return of.base == base_type::tuple; };
  if (f.has(trait::adds_to_target | trait::adds_to_jacobian) || is_tuple(f.result) ||
      std::ranges::any_of(f.argument_types(), is_tuple)) {
    files_.fail(f.at, "a function in C++ cannot add to the target, or take or give a tuple");
  }
  if (f.passes_complex()) files_.fail(f.at, "a function in C++ cannot take or give complex numbers");
}

void checker::declare_function(function& f) {
  const std::vector<type> types = f.argument_types();
  if (f.has(trait::unnormalized)) {
    files_.fail(f.at, "define the density with _lpdf or _lpmf; its unnormalized form then exists too");
  }
  if (f.has(trait::takes_bar) && (types.empty() || !f.result.is_real())) {
    files_.fail(f.at, concat('\'', f.name, "' must take a variate and return a real"));
  }
  if (f.has(trait::density) && f.has(trait::discrete) == types[0].holds_reals()) {
    files_.fail(f.at, "the variate of an _lpdf is real, and that of an _lpmf is an integer");
  }
  std::vector<function*>& overloads = functions_[f.name];
  for (function*& earlier : overloads) {
    if (earlier->argument_types() != types) continue;
    if (earlier->defined || !f.defined || earlier->result != f.result) {
      files_.fail(f.at, concat("'", f.name, list_of_types(types), "' is already declared on line ", earlier->at.line));
    }
    earlier = &f;
    return;
  }
  overloads.push_back(&f);
}

void checker::check_function(function& f) {
  const scope arguments(*this);
  function_ = &f;
  for (const variable& argument : f.arguments) bind(argument);
  check_statement(f.body);
  if (!f.result.is_void() && !always_leaves(f.body, false)) {
    if (!always_leaves(f.body, true)) {
      files_.fail(f.at, concat("function '", f.name, "' can reach its end without returning a value"));
    }
    const expr message{expr_kind::string, f.at, concat("function '", f.name, "' ended without returning a value")};
    f.body.body.push_back({statement_kind::fatal_error, f.at, {}, {message}});
  }
  function_ = nullptr;
}

void checker::trace_effects() {
  std::map<const function*, std::vector<function*>> callers;
  std::vector<const function*> changed;
  for (function& f : program_.functions) {
    // C++ may.
    f.prints = !f.defined || any_statement(f.body, [](const statement& s) { return s.kind == statement_kind::print; });
    any_expression(f.body, [&](const expr& e) {
      f.drops_constants |= e.unnormalized;
      if (e.callee) callers[e.callee].push_back(&f);
      return false;
    });
    changed.push_back(&f);
  }
  while (!changed.empty()) {
    const function& f = *changed.back();
    changed.pop_back();
    for (function* caller : callers[&f]) {
      if (caller->prints >= f.prints && caller->drops_constants >= f.drops_constants) continue;
      caller->prints |= f.prints;
      caller->drops_constants |= f.drops_constants;
      changed.push_back(caller);
    }
  }
}

}  // namespace stan_math_like::detail::compiler
