// Rewrites the statements of a lifted loop, and the functions that it calls.
#include <algorithm>

#include "tools/compiler/passes/lane_writer.hpp"
#include "tools/compiler/passes/passes.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr std::size_t deepest_inlining = 16;

bool may_leave(const statement& s) {
  return any_statement(s, [](const statement& inner) {
    return inner.kind == statement_kind::return_value || inner.kind == statement_kind::continue_loop;
  });
}

expr unset_value(const type& of, location at) {
  return {.kind = expr_kind::unset, .at = at, .of = of.holds_ints() ? int_type : real_type};
}

}  // namespace

const variable* lane_writer::twin_of(const variable* v, storage kept_as) {
  variable& twin = state_.form.variables.emplace_back(*v);
  twin.kept_as = kept_as;
  return twins_[v] = &twin;
}

statement lane_writer::name_lane(const variable* v, expr value, storage kept_as) {
  statement result{.kind = statement_kind::let, .at = v->at, .name = v->name, .var = twin_of(v, kept_as)};
  result.args.push_back(std::move(value));
  return result;
}

statement lane_writer::loop_body(const std::vector<const statement*>& loops) {
  const location at = loops[0]->at;
  std::vector<statement> body;
  for (const statement* loop : loops) {
    const expr level = make_int(at, static_cast<int>(body.size()));
    body.push_back(name_lane(loop->var, make_step(step_kind::counter, int_type, at, {level})));
  }
  for (const auto& [v, use] : scope_.written()) {
    if (scope_.is_output(v)) {
      const step_kind how = use == outer_use::checked ? step_kind::write_checked : step_kind::write_to;
      body.push_back(name_lane(v, make_step(how, v->of, at, {read_of(v, at)}), storage::output));
    } else if (use == outer_use::scratch && v->of.is_scalar()) {
      body.push_back(name_lane(v, unset_value(real_type, at)));
    } else if (use == outer_use::scratch) {
      body.push_back(name_lane(v, make_step(step_kind::scratch, v->of, at, {read_of(v, at)}), storage::scratch));
    }
  }
  std::ranges::move(rewrite(scope_.body()), std::back_inserter(body));
  return make_block(at, std::move(body));
}

const function* lane_writer::copy_on_lanes(const expr& call) {
  const function& callee = *call.callee;
  if (!callee.defined) throw obstacle{call.at, concat('\'', call.name, "' is written in C++")};
  std::vector<const function*>& inlining = state_.inlining;
  if (inlining.size() == deepest_inlining || std::ranges::find(inlining, &callee) != inlining.end()) {
    throw obstacle{call.at, concat('\'', call.name, "' is recursive, or its calls nest too deeply")};
  }
  lifting_state::call_kind kind{&callee, {}};
  for (const expr& argument : call.args) kind.second.push_back(varies(argument));
  if (const auto refused = state_.refused.find(kind); refused != state_.refused.end()) throw obstacle(refused->second);
  if (const auto known = state_.copies.find(kind); known != state_.copies.end()) return known->second;
  if (state_.copies.size() == max_instances) throw obstacle{call.at, "functions are called in too many different ways"};

  function copy = copy_of(callee);
  copy.lanes = true;
  inlining.push_back(&callee);
  try {
    const lane_scope scope(callee, kind.second);
    lane_writer writer(state_, scope);
    writer.in_function_ = true;
    for (std::size_t i = 0; i < copy.arguments.size(); ++i) {
      copy.arguments[i].kept_as = kind.second[i] ? storage::lane : storage::plain;
      writer.twins_[&callee.arguments[i]] = &copy.arguments[i];
    }
    copy.body.body = writer.rewrite(scope.body());
  } catch (const obstacle& cause) {
    inlining.pop_back();
    state_.refused.emplace(kind, cause);
    throw;
  }
  inlining.pop_back();
  return state_.copies[kind] = &state_.form.functions.emplace_back(std::move(copy));
}

std::vector<statement> lane_writer::rewrite(const std::vector<const statement*>& statements) {
  std::vector<statement> result;
  std::vector<statement>* into = &result;
  int guards = 0;
  for (const statement* s : statements) {
    into->push_back(rewrite(*s));
    if (s == statements.back() || !may_leave(*s)) continue;
    if (++guards > max_nesting) throw obstacle{s->at, "it has too many ways out"};
    into->push_back({statement_kind::if_any_left, s->at});
    into = &into->back().body;
  }
  return result;
}

statement lane_writer::uniform(const statement& s) {
  statement result = s;
  for (expr& e : result.args) e = uniform(e);
  const auto rewrite_sizes = [&](declared_type& declared, const auto& self) -> void {
    for (expr& size : declared.array_sizes) size = uniform(size);
    for (expr& size : declared.sizes) size = uniform(size);
    for (declared_type& part : declared.parts) self(part, self);
  };
  for (declared_type& declared : result.declared) rewrite_sizes(declared, rewrite_sizes);
  return result;
}

statement lane_writer::declaration(const statement& s) {
  const variable& v = *s.var;
  const auto has_varying_size = [&](const declared_type& declared, const auto& self) -> bool {
    const auto size_varies = [&](const expr& size) { return varies(size); };
    return std::ranges::any_of(declared.array_sizes, size_varies) || std::ranges::any_of(declared.sizes, size_varies) ||
           std::ranges::any_of(declared.parts, [&](const declared_type& part) { return self(part, self); });
  };
  if (!s.declared.empty() && has_varying_size(s.declared[0], has_varying_size)) {
    throw obstacle{s.at, concat("the size of '", v.name, "' differs between iterations")};
  }
  if (!scope_.varies(&v)) return uniform(s);
  if (v.of.rank() > 1 || v.of.base == base_type::tuple) {
    throw obstacle{s.at, concat('\'', v.name, "' is a different ", v.of.name(), " in each iteration")};
  }
  const bool given = s.args[0].given();
  expr initial = given ? lane(s.args[0]) : unset_value(v.of, s.at);
  if (!s.declared.empty() && !v.of.is_scalar()) {
    const expr& size = (v.of.dims > 0 ? s.declared[0].array_sizes : s.declared[0].sizes)[0];
    initial = make_step(given ? step_kind::sized : step_kind::repeat, v.of, s.at, {std::move(initial), uniform(size)});
  }
  return name_lane(&v, std::move(initial));
}

statement lane_writer::assignment(const statement& s, const expr* term) {
  const expr& target = s.args[0];
  const variable* v = root_of(target).var;
  if (!scope_.varies(v)) return uniform(s);
  if (!target.var && !target.args[0].var) throw obstacle{s.at, "it assigns through several pairs of brackets"};
  if (target.of.rank() > 1) throw obstacle{s.at, concat("it assigns a whole ", target.of.name())};

  const bool accumulates = scope_.use_of(v) == outer_use::accumulated;
  expr place = read_of(accumulates ? v : twins_.at(v), target.at);
  if (!target.var) {
    std::vector<expr> parts = subscripts(indices_of(target));
    parts.insert(parts.begin(), std::move(place));
    place = {.kind = expr_kind::index, .at = target.at, .args = std::move(parts), .of = target.of, .lanes = true};
  }
  expr value = term ? *term : lane(accumulates ? *added_term(s) : s.args[1]);
  if (term && !accumulates) {
    value = make_typed_call("add", real_type, s.at, {lane(target), std::move(value)});
  } else if (!term && accumulates && s.args[1].calls(op::subtract)) {
    const type of = value.of;
    value = make_typed_call("minus", of, s.at, {std::move(value)});
  }
  return {.kind = accumulates ? statement_kind::accumulate : statement_kind::assign,
          .at = s.at,
          .args = {std::move(place), std::move(value)},
          .masked = !accumulates && scope_.is_masked(s)};
}

/// Its iterations must be independent too. It is tried only where it writes places that are checked, which makes them
/// so.
std::optional<statement> lane_writer::flat_loop(const statement& s) {
  std::set<const variable*> own;
  bool fills = false;
  const auto needs_order = [&](const statement& inner) {
    own.insert(inner.var);
    if (inner.kind != statement_kind::assign) return inner.kind == statement_kind::continue_loop;
    const variable* v = root_of(inner.args[0]).var;
    fills |= scope_.use_of(v) == outer_use::checked;
    return !own.contains(v) && scope_.use_of(v) != outer_use::checked && scope_.use_of(v) != outer_use::accumulated;
  };
  const auto is_unfit = [&](const expr& e) {
    return e.has(trait::draws) || scope_.use_of(e.var) == outer_use::own_elements;
  };
  if (is_flat_ || any_statement(s, needs_order) || !fills || any_expression(s, is_unfit)) return std::nullopt;

  const lane_scope scope = scope_.flattened(s);
  lane_writer flat(state_, scope);
  flat.twins_ = twins_;
  flat.is_flat_ = true;
  flat.has_drawn_ = has_drawn_;
  std::vector<statement> body;
  any_expression(s.body[0], [&](const expr& e) {
    const auto twin = twins_.find(e.var);
    if (twin == twins_.end() || twin->second->kept_as == storage::output || !own.insert(e.var).second) return false;
    // In C++ a name is in scope within its own first value.
    variable& wide = state_.form.variables.emplace_back(*state_.form.add_variable("wide", e.of, e.at));
    wide.kept_as = storage::lane;
    flat.twins_[e.var] = &wide;
    const expr value = make_step(step_kind::widen, e.of, e.at, {read_of(twin->second, e.at)});
    body.push_back({.kind = statement_kind::let, .at = e.at, .name = wide.name, .args = {value}, .var = &wide});
    return false;
  });
  body.push_back(flat.name_lane(s.var, make_step(step_kind::counter, int_type, s.at, {make_int(s.at, 0)})));
  try {
    body.push_back(flat.rewrite(s.body[0]));
  } catch (const obstacle&) {
    return std::nullopt;
  }
  notes.emplace_back(s.at, "one pass for all iterations of the loop around it, if it is long");
  return statement{
      statement_kind::flat_loop, s.at, {}, {lane(s.args[0]), lane(s.args[1])}, {make_block(s.at, std::move(body))}};
}

statement lane_writer::inner_loop(const statement& s) {
  const bool changes_bound = any_statement(s, [&](const statement& inner) {
    return inner.kind == statement_kind::assign &&
           any_part(s.args[1], [&](const expr& e) { return e.var == root_of(inner.args[0]).var; });
  });
  if (changes_bound || any_part(s.args[1], has_effect)) {
    throw obstacle{s.at, "the bound of an inner loop has an effect, or changes while it runs"};
  }
  statement result{statement_kind::unrolled_loop, s.at, s.name, {lane(s.args[0]), lane(s.args[1])}, {}, {}, s.var};
  for (const expr& bound : s.args) check_steering(bound);
  ++inner_loops_;
  result.body.push_back(rewrite(s.body[0]));
  --inner_loops_;
  std::optional<statement> choice = running_loop(s);
  if (!choice) choice = flat_loop(s);
  notes.emplace_back(s.at, "unrolled into the pass around it, if it is short");
  if (!choice) return result;
  choice->body.push_back(make_block(s.at, {std::move(result)}));
  return std::move(*choice);
}

statement lane_writer::rewrite(const statement& s) {
  statement result{s.kind, s.at};
  switch (s.kind) {
    case statement_kind::declare:
    case statement_kind::let: return declaration(s);
    case statement_kind::assign: return assignment(s);
    case statement_kind::for_range: return inner_loop(s);
    case statement_kind::call: result.args.push_back(user_call(s.args[0])); return result;
    // The scalar loop will run in its place, and word the message.
    case statement_kind::reject:
    case statement_kind::fatal_error: return {statement_kind::reject, s.at};
    case statement_kind::continue_loop:
      if (inner_loops_ > 0) throw obstacle{s.at, "an inner loop has a 'continue'"};
      return result;
    case statement_kind::block: return make_block(s.at, rewrite(pointers_to(s.body)));
    case statement_kind::return_value:
      if (!in_function_) throw obstacle{s.at, "it may return before its last iteration"};
      [[fallthrough]];
    case statement_kind::jacobian_add:
    case statement_kind::target_add:
    case statement_kind::if_else:
      result.args.push_back(lane(s.args[0]));
      for (const statement& branch : s.body) result.body.push_back(rewrite(branch));
      return result;
    case statement_kind::break_loop: throw obstacle{s.at, "it has a 'break'"};
    case statement_kind::print: throw obstacle{s.at, "it prints"};
    case statement_kind::profile: throw obstacle{s.at, "it holds a profile block"};
    default: throw obstacle{s.at, "it holds a while loop"};
  }
}

}  // namespace stan_math_like::detail::compiler
