// Writes a `for` loop lifted, with the scalar loop behind it; and the statements inside a lifted loop.
//
// An attempt is written into a frame of its own, and dropped if an `obstacle` is thrown. Start at `emit_loop`.
#include <algorithm>

#include "tools/compiler/emitter.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Each place is tried with a pass over the whole body.
constexpr std::size_t most_splits_tried = 8;
/// An attempt may read the whole block around the loop.
constexpr int most_attempts = 500;

bool may_leave(const statement& s) {
  return any_statement(s, [](const statement& inner) {
    return inner.kind == statement_kind::return_value || inner.kind == statement_kind::continue_loop;
  });
}

bool acts(const statement& s) { return s.kind != statement_kind::declare && s.kind != statement_kind::let; }

/// The loop with only the statements from `first` up to `last`.
statement part_of_loop(const statement& loop, std::size_t first, std::size_t last) {
  const std::vector<statement>& body = loop.body[0].body;
  statement part{loop.kind, loop.at, loop.name, loop.args, {}, {}, loop.var};
  part.body.push_back(make_block(loop.at, {body.begin() + first, body.begin() + last}));
  return part;
}

}  // namespace

std::string emitter::describe(const obstacle& cause, location loop) const {
  const std::string file = cause.at.file == loop.file ? "" : program_.files[cause.at.file].name + ", ";
  return concat(cause.reason, " (", file, "line ", cause.at.line, ')');
}

void emitter::note_loop(location at, note_kind kind, std::string text) {
  if (frame_.fallbacks == 0 && kind == note_kind::fused) fused_loops_.emplace(at.file, at.offset);
  if (frame_.fallbacks == 0) notes_.add(at, kind, std::move(text));
}

void emitter::emit_loop(const statement& s) {
  if (!settings_.lift || !frame_.may_lift) return emit_scalar_loop(s);
  if (s.var->block == block_kind::generated_quantities && !frame_.loops.empty()) {
    note_loop(s.at, note_kind::scalar, "it is an inner loop of generated quantities");
    return emit_scalar_loop(s);
  }
  const auto emit_fallback = [&](bool may_lift) {
    frame_.may_lift = may_lift;
    ++frame_.fallbacks;
    emit_stand_in(s);
    --frame_.fallbacks;
    frame_.may_lift = true;
    close();
  };
  const char* proviso = frame_.loops.empty() ? "" : ", if they are at least 128";
  const statement* inner = grid_partner(s);
  if (inner && !try_lift({&s, inner})) {
    note_loop(s.at, note_kind::fused,
              concat("one pass over all pairs of '", s.name, "' and '", inner->name, '\'', proviso));
    return emit_fallback(false);
  }
  const std::optional<obstacle> cause = try_lift({&s});
  if (!cause) {
    note_loop(s.at, note_kind::fused, concat("one pass over all iterations", proviso));
    // The inner loops may be the long ones.
    emit_fallback(true);
  } else if (!try_split(s, *cause)) {
    note_loop(s.at, note_kind::scalar, describe(*cause, s.at));
    emit_scalar_loop(s);
  }
}

/// The scalar loop behind a lifted one, which therefore has no `return`.
void emitter::emit_stand_in(const statement& s) {
  if (!frame_.loops.empty()) return emit_scalar_loop(s);
  open("lanes::run_unlifted([&]");
  frame_.runs_little = true;
  emit_scalar_loop(s);
  frame_.runs_little = false;
  close(");");
}

/// Leaves the block of the scalar loop open, unless it fails.
std::optional<obstacle> emitter::try_lift(const std::vector<const statement*>& loops) {
  if (++attempts_ > most_attempts) return obstacle{loops[0]->at, "the program has too many loops"};
  std::string before = std::exchange(frame_.text, {});
  const frame outer = frame_;
  try {
    const lane_scope scope(loops, *frame_.statements);
    open_lifted_loop(loops, scope);
    frame_.lanes = &scope;
    emit_lanes(scope.body());
    frame_.lanes = nullptr;
  } catch (const obstacle& cause) {
    frame_ = outer;
    frame_.text = std::move(before);
    return cause;
  }
  next_branch("))");
  ++loops_lifted_;
  frame_.text = std::move(before) + frame_.text;
  for (auto& [at, note] : std::exchange(frame_.inlined, {})) note_loop(at, note_kind::fused, std::move(note));
  return std::nullopt;
}

void emitter::open_lifted_loop(const std::vector<const statement*>& loops, const lane_scope& scope) {
  const std::string site = concat("loop", ++temporaries_);
  // Each pass of a scalar loop around it would need a plan of its own, which only long loops repay.
  line(concat("static thread_local lanes::site ", site, frame_.loops.empty() ? ";" : "{.repeated = true};"));
  std::string bounds = concat('{', value(loops[0]->args[0]), ", ", value(loops[0]->args[1]), '}');
  if (loops.size() == 2) {
    bounds += concat(", [&] { return lanes::bounds{", value(loops[1]->args[0]), ", ", value(loops[1]->args[1]), "}; }");
  }
  open(concat("if (!lanes::run(", site, ", ", bounds, ", [&]"));
  for (std::size_t i = 0; i < loops.size(); ++i) {
    line(concat("const lane ", lane_name(*loops[i]->var), " = lanes::counter(", i, ");"));
  }
  for (const auto& [v, use] : scope.written()) {
    const std::string name = lane_name(*v);
    if (use == outer_use::own_elements) line(concat("auto& ", name, " = lanes::write_to(", cpp_name(*v), ");"));
    if (use != outer_use::scratch) continue;
    line(v->of.is_scalar() ? concat("lane ", name, ';')
                           : concat("lane& ", name, " = lanes::scratch(", cpp_name(*v), ");"));
  }
}

/// Runs the first statements in a scalar loop, and then the rest in a lifted one.
bool emitter::try_split(const statement& s, const obstacle& cause) {
  const std::vector<statement>& body = s.body[0].body;
  const std::size_t first = std::max<std::size_t>(1, body.size() - std::min(body.size(), most_splits_tried));
  for (std::size_t split = first; split < body.size() && frame_.loops.empty(); ++split) {
    if (std::none_of(body.begin() + split, body.end(), acts) || !can_split(s, split)) continue;
    const statement head = part_of_loop(s, 0, split), tail = part_of_loop(s, split, body.size());
    const std::size_t length_before = frame_.text.size();
    open(concat("if (!lanes::run_split({", value(s.args[0]), ", ", value(s.args[1]), "}, [&]"));
    frame_.may_lift = false;
    emit_scalar_loop(head);
    if (try_lift({&tail})) {
      frame_.text.resize(length_before);
      --frame_.indent;
      frame_.may_lift = true;
      continue;
    }
    emit_stand_in(tail);
    close();
    next_branch("))");
    emit_stand_in(s);
    close();
    frame_.may_lift = true;
    notes_.add(s.at, note_kind::scalar, describe(cause, s.at));
    notes_.add(body[split].at, note_kind::fused, "the rest of the loop's body, split off into one pass");
    return true;
  }
  return false;
}

void emitter::emit_lanes(const std::vector<statement>& statements) {
  std::vector<const statement*> list;
  list.reserve(statements.size());
  for (const statement& s : statements) list.push_back(&s);
  emit_lanes(list);
}

void emitter::emit_lanes(const std::vector<const statement*>& statements) {
  int guards = 0;
  for (const statement* s : statements) {
    emit_lanes(*s);
    if (s == statements.back() || !may_leave(*s)) continue;
    if (++guards > max_nesting) throw obstacle{s->at, "it has too many ways out"};
    open("if (lanes::any_left())");
  }
  for (; guards > 0; --guards) close();
}

void emitter::emit_lane_declaration(const statement& s) {
  const variable& v = *s.var;
  const std::vector<leaf> parts = s.kind == statement_kind::declare ? leaves(s) : std::vector<leaf>{};
  for (const leaf& part : parts) {
    if (std::any_of(part.sizes.begin(), part.sizes.end(), [&](const expr* size) { return varies(*size); })) {
      throw obstacle{s.at, concat("the size of '", v.name, "' differs between iterations")};
    }
  }
  if (!frame_.lanes->varies(&v)) return emit(s);
  if (v.of.rank() > 1 || v.of.base == base_type::tuple) {
    throw obstacle{s.at, concat('\'', v.name, "' is a different ", v.of.name(), " in each iteration")};
  }
  std::string initial = s.args[0].given() ? lane(s.args[0]) : v.of.holds_ints() ? "unset_int" : "unset_real";
  if (!parts.empty() && !v.of.is_scalar()) {
    initial = call_of(s.args[0].given() ? "lanes::sized" : "lanes::repeat", {initial, value(*parts[0].sizes[0])});
  }
  line(concat("lane ", lane_name(v), " = ", initial, ';'));
}

void emitter::emit_lane_assignment(const statement& s) {
  const expr& target = s.args[0];
  const variable& v = *root_of(target).var;
  if (!frame_.lanes->varies(&v)) return emit(s);
  if (!target.var && !target.args[0].var) throw obstacle{s.at, "it assigns through several pairs of brackets"};
  if (target.of.rank() > 1) throw obstacle{s.at, concat("it assigns a whole ", target.of.name())};

  const std::optional<outer_use> use = frame_.lanes->use_of(&v);
  const std::string name = lane_name(v), indices = lane_subscripts(arguments_of(target, 1));
  if (use == outer_use::accumulated) {
    const std::string term = concat(s.args[1].calls("add") ? "" : "-", "lane(", lane(*added_term(s)), ')');
    return line(concat("lanes::accumulate(", cpp_name(v), ", ", v.of.is_scalar() ? "" : indices + ", ", term, ");"));
  }
  const std::string assigned = lane(s.args[1]);
  if (use == outer_use::own_elements) return line(call_of(name + ".set", {indices, assigned}) + ';');
  if (v.of.is_scalar() && !frame_.lanes->is_masked(s)) return line(concat(name, " = ", assigned, ';'));
  line(concat("lanes::assign(", name, ", ", target.var ? "" : indices + ", ", assigned, ");"));
}

void emitter::emit_lane_branch(const statement& s) {
  const bool masked = varies(s.args[0]);
  open(masked ? concat("lanes::branch(", lane(s.args[0]), ", [&]") : concat("if (", test(s.args[0]), ')'));
  emit_lanes(s.body[0].body);
  if (!s.body[1].body.empty()) {
    next_branch(masked ? ", [&]" : " else");
    emit_lanes(s.body[1].body);
  }
  close(masked ? ");" : "");
}

void emitter::emit_lane_loop(const statement& s) {
  const bool changes_bound = any_statement(s, [&](const statement& inner) {
    return inner.kind == statement_kind::assign &&
           any_part(s.args[1], [&](const expr& e) { return e.var == root_of(inner.args[0]).var; });
  });
  if (changes_bound || any_part(s.args[1], has_effect)) {
    throw obstacle{s.at, "the bound of an inner loop has an effect, or changes while it runs"};
  }
  open(concat("lanes::unroll(", lane(s.args[0]), ", ", lane(s.args[1]), ", [&](const int ", cpp_name(*s.var), ')'));
  frame_.inlined.emplace_back(s.at, "unrolled into the pass around it, if it is short");
  ++frame_.lane_loops;
  emit_lanes(s.body[0].body);
  --frame_.lane_loops;
  close(");");
}

void emitter::emit_lanes(const statement& s) {
  const bool in_function = frame_.called_as && frame_.called_as->lanes;
  switch (s.kind) {
    case statement_kind::declare:
    case statement_kind::let: return emit_lane_declaration(s);
    case statement_kind::assign: return emit_lane_assignment(s);
    case statement_kind::jacobian_add:
    case statement_kind::target_add:
      return line(concat(s.kind == statement_kind::jacobian_add ? "if (c.jacobian) " : "",
                         "lanes::increment(c.target, ", lane(s.args[0]), ");"));
    case statement_kind::call: return line(lane_user_call(s.args[0]) + ';');
    case statement_kind::reject:
    case statement_kind::fatal_error: return line("lanes::reject();");
    case statement_kind::return_value:
      if (!in_function) throw obstacle{s.at, "it may return before its last iteration"};
      return line(concat("call_frame.give(", s.args[0].given() ? lane(s.args[0]) : "0", ");"));
    case statement_kind::continue_loop:
      if (frame_.lane_loops > 0) throw obstacle{s.at, "an inner loop has a 'continue'"};
      return line("lanes::leave();");
    case statement_kind::block:
      open("");
      emit_lanes(s.body);
      return close();
    case statement_kind::if_else: return emit_lane_branch(s);
    case statement_kind::for_range: return emit_lane_loop(s);
    case statement_kind::break_loop: throw obstacle{s.at, "it has a 'break'"};
    case statement_kind::print: throw obstacle{s.at, "it prints"};
    case statement_kind::profile: throw obstacle{s.at, "it holds a profile block"};
    default: throw obstacle{s.at, "it holds a while loop"};
  }
}

}  // namespace stan_math_like::detail::compiler
