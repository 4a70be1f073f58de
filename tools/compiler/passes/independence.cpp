// The dependence analysis behind loop lifting. Where independence is not proven, it throws `obstacle`.
//
// Start at the second constructor of `lane_scope`; `classify` holds the rules.
#include "tools/compiler/passes/independence.hpp"

#include <algorithm>

namespace stan_math_like::detail::compiler {
namespace {

/// Each is judged with a pass over the whole body.
constexpr std::size_t most_outer_variables = 100;

using statement_list = std::vector<const statement*>;

void each_statement(const statement_list& statements, const auto& visit) {
  for (const statement* s : statements) {
    any_statement(*s, [&](const statement& each) {
      visit(each);
      return false;
    });
  }
}

std::vector<const variable*> assigned_in(const statement_list& statements) {
  std::vector<const variable*> result;
  each_statement(statements, [&](const statement& s) {
    if (s.kind != statement_kind::assign) return;
    for (const variable* v : variables_assigned_by(s)) {
      if (std::find(result.begin(), result.end(), v) == result.end()) result.push_back(v);
    }
  });
  return result;
}

bool assigns(const statement& s, const variable* v) {
  return s.kind == statement_kind::assign && root_of(s.args[0]).var == v;
}

/// Each mention of `v`'s elements, with its brackets if it has any.
void add_accesses(const expr& e, const variable* v, std::vector<const expr*>& into) {
  if (measures(e) && e.args[0].var) return;
  const bool indexed = (e.kind == expr_kind::index || e.calls(op::row) || e.calls(op::col)) && e.args[0].var == v;
  if (indexed || e.var == v) into.push_back(&e);
  for (std::size_t i = indexed; i < e.args.size(); ++i) add_accesses(e.args[i], v, into);
}

/// In the statement's own expressions, the target of an assignment first.
std::vector<const expr*> own_accesses(const statement& s, const variable* v) {
  std::vector<const expr*> result;
  for (const expr& e : s.args) add_accesses(e, v, result);
  // A size may name an integer, or an element of an array of them.
  if (!s.declared.empty() && v->of.holds_ints() && result.empty()) {
    any_expression(s, [&](const expr& e) {
      if (e.var == v) result.push_back(&e);
      return false;
    });
  }
  return result;
}

std::vector<const expr*> accesses_in(const statement_list& statements, const variable* v) {
  std::vector<const expr*> result;
  each_statement(statements, [&](const statement& s) {
    for (const expr* access : own_accesses(s, v)) result.push_back(access);
  });
  return result;
}

/// A read of the scalar `v` that may come before any assignment. `assigned` says whether one is certain so far.
const expr* exposed_read(const statement& s, const variable* v, bool& assigned) {
  if (assigned) return nullptr;
  const std::vector<const expr*> accesses = own_accesses(s, v);
  const std::size_t writes = assigns(s, v);
  if (accesses.size() > writes) return accesses[writes];
  assigned = writes > 0;
  if (s.kind == statement_kind::block || s.kind == statement_kind::profile) {
    for (const statement& inner : s.body) {
      if (const expr* read = exposed_read(inner, v, assigned)) return read;
    }
    return nullptr;
  }
  int certain = 0;
  for (const statement& inner : s.body) {
    bool inside = false;
    if (const expr* read = exposed_read(inner, v, inside)) return read;
    certain += inside;
  }
  assigned |= certain == 2;
  return nullptr;
}

/// A read of the scalar `v`, outside `loop`, that might see a value that `loop` left.
const expr* read_elsewhere(const statement& s, const statement& loop, const variable* v) {
  if (&s == &loop) return nullptr;
  const std::vector<const expr*> accesses = own_accesses(s, v);
  if (accesses.size() > std::size_t{assigns(s, v)}) return accesses.back();
  bool assigned = false;
  const bool holds_loop = any_statement(s, [&](const statement& inner) { return &inner == &loop; });
  if (!holds_loop) return exposed_read(s, v, assigned);
  for (const statement& inner : s.body) {
    if (const expr* read = read_elsewhere(inner, loop, v)) return read;
  }
  return nullptr;
}

bool is_only_accumulated(const statement_list& body, const variable* v) {
  bool only = true;
  each_statement(
      body, [&](const statement& s) { only &= own_accesses(s, v).size() == (assigns(s, v) && added_term(s) ? 2 : 0); });
  return only;
}

bool is_written_first(const statement_list& body, const variable* v) {
  std::optional<bool> written;
  each_statement(body, [&](const statement& s) {
    const std::size_t count = own_accesses(s, v).size();
    if (!written && count > 0) written = count == 1 && assigns(s, v);
  });
  return written.value_or(false);
}

/// For `counter`, `counter + 2` and `counter - 2`: the number added.
std::optional<long> shift_from(const variable* counter, const expr& index) {
  if (index.var == counter) return 0;
  if (!index.calls(op::add) && !index.calls(op::subtract)) return std::nullopt;
  if (index.args[0].var != counter || index.args[1].kind != expr_kind::integer) return std::nullopt;
  return index.calls(op::add) ? index.args[1].number : -index.args[1].number;
}

/// Whether no later iteration writes an element that `read` sees.
bool is_final_at(const expr& read, const expr& write, const variable* counter) {
  const std::vector<const expr*> seen = indices_of(read), written = indices_of(write);
  for (std::size_t i = 0; i < std::min(seen.size(), written.size()); ++i) {
    const auto read_shift = shift_from(counter, *seen[i]), write_shift = shift_from(counter, *written[i]);
    if (read_shift && write_shift && *read_shift <= *write_shift) return true;
  }
  return false;
}

}  // namespace

statement_list pointers_to(const std::vector<statement>& statements) {
  statement_list result;
  result.reserve(statements.size());
  for (const statement& s : statements) result.push_back(&s);
  return result;
}

std::vector<const expr*> indices_of(const expr& access) {
  static const expr all_rows{expr_kind::range, {}, {}, {expr{}, expr{}}};
  std::vector<const expr*> result;
  if (access.calls(op::col)) result.push_back(&all_rows);
  for (std::size_t i = 1; i < access.args.size(); ++i) result.push_back(&access.args[i]);
  return result;
}

const expr* added_term(const statement& s) {
  if (s.kind != statement_kind::assign) return nullptr;
  const expr& value = s.args[1];
  const bool adds = (value.calls(op::add) || value.calls(op::subtract)) && same_expression(value.args[0], s.args[0]);
  return adds ? &value.args[1] : nullptr;
}

lane_scope::lane_scope(const function& callee, const std::vector<bool>& lane_arguments)
    : body_(pointers_to(callee.body.body)) {
  for (std::size_t i = 0; i < lane_arguments.size(); ++i) {
    if (lane_arguments[i]) varying_.insert(&callee.arguments[i]);
  }
  spread();
}

lane_scope::lane_scope(std::vector<const statement*> loops, const std::vector<statement>& surroundings)
    : loops_(std::move(loops)) {
  for (const statement* loop : loops_) {
    varying_.insert(loop->var);
    inner_[loop->var] = 0;
    if (!body_.empty()) body_.pop_back();
    for (const statement& s : loop->body[0].body) body_.push_back(&s);
  }
  each_statement(body_, [&](const statement& s) {
    if (s.var) inner_[s.var] = 0;
    if (s.var && s.kind != statement_kind::for_range && s.args[0].given()) fixed_[s.var] = s.args.data();
  });
  std::vector<const variable*> outer;
  for (const variable* v : assigned_in(body_)) {
    fixed_.erase(v);
    if (inner_.contains(v)) continue;
    outer.push_back(v);
    varying_.insert(v);
  }
  spread();

  // Stan evaluates the upper bound before every iteration.
  for (const statement* loop : loops_) {
    if (varies(loop->args[1]) || any_part(loop->args[0], has_effect) ||
        (loop != loops_[0] && !(is_invariant(loop->args[0]) && is_invariant(loop->args[1])))) {
      throw obstacle{loop->at, "its bounds have an effect, or change while it runs"};
    }
  }
  if (outer.size() > most_outer_variables) throw obstacle{loops_[0]->at, "it assigns to too many variables"};
  for (const variable* v : outer) classify(v, surroundings);
}

lane_scope lane_scope::flattened(const statement& inner) const {
  lane_scope result = *this;
  result.varying_.insert(inner.var);
  result.spread();
  return result;
}

bool lane_scope::varies(const expr& e) const {
  if (measures(e)) return any_part(e, has_effect);
  if (has_effect(e) || (e.var && varies(e.var))) return true;
  return std::any_of(e.args.begin(), e.args.end(), [&](const expr& part) { return varies(part); });
}

std::optional<outer_use> lane_scope::use_of(const variable* v) const {
  for (const outer_variable& each : written_) {
    if (each.var == v) return each.use;
  }
  return std::nullopt;
}

void lane_scope::spread() {
  std::size_t before = 0;
  do {
    before = varying_.size();
    masked_.clear();
    for (const statement* s : body_) spread(*s, 0);
  } while (varying_.size() != before);
}

void lane_scope::spread(const statement& s, int branches) {
  const bool varying = std::any_of(s.args.begin(), s.args.end(), [&](const expr& e) { return varies(e); });
  if (s.var) inner_[s.var] = branches + (s.kind == statement_kind::for_range && varying);
  if (s.var && s.kind != statement_kind::for_range && varying) varying_.insert(s.var);
  if (s.kind == statement_kind::assign) {
    const variable* v = root_of(s.args[0]).var;
    if (!v) throw obstacle{s.at, "it unpacks a tuple"};
    const auto declared = inner_.find(v);
    if (declared == inner_.end() || declared->second < branches) masked_.insert(&s);
    if (varying || is_masked(s)) varying_.insert(v);
  }
  for (const statement& inner : s.body) spread(inner, branches + varying);
}

bool lane_scope::is_invariant(const expr& e) const {
  return !varies(e) && !any_part(e, [&](const expr& part) { return inner_.contains(part.var); });
}

/// The loop's variable, if `e` is that plus or minus something that never changes: so no two iterations agree on it.
const variable* lane_scope::counter_of(const expr& e) const {
  const expr* at = &e;
  while (true) {
    if (std::any_of(loops_.begin(), loops_.end(), [&](const statement* loop) { return loop->var == at->var; })) {
      return at->var;
    }
    if (const auto found = fixed_.find(at->var); found != fixed_.end()) {
      at = found->second;
    } else if ((at->calls(op::add) || at->calls(op::subtract)) && is_invariant(at->args[1])) {
      at = at->args.data();
    } else if ((at->calls(op::add) || at->calls(op::subtract)) && is_invariant(at->args[0])) {
      at = &at->args[1];
    } else {
      return nullptr;
    }
  }
}

/// Whether all accesses have the same varying indices, and these tell every iteration from every other. A read of one
/// element may have one more, since it can choose among the iteration's own elements.
bool lane_scope::has_own_elements(const variable* v) const {
  std::set<const expr*> writes;
  each_statement(body_, [&](const statement& s) {
    if (assigns(s, v)) writes.insert(s.args.data());
  });
  const auto varying_indices = [&](const expr* access) {
    std::vector<const expr*> indices = indices_of(*access);
    std::replace_if(
        indices.begin(), indices.end(), [&](const expr* index) { return !varies(*index); }, nullptr);
    if (const expr* extra = choosing_index(*access); extra && !writes.contains(access)) {
      std::replace(indices.begin(), indices.end(), extra, static_cast<const expr*>(nullptr));
    }
    indices.resize(v->of.rank());
    return indices;
  };
  const std::vector<const expr*> accesses = accesses_in(body_, v);
  const std::vector<const expr*> first = varying_indices(accesses[0]);
  std::set<const variable*> counters;
  for (const expr* index : first) {
    if (index) counters.insert(counter_of(*index));
  }
  if (counters.contains(nullptr) || counters.size() != loops_.size()) return false;
  return std::all_of(accesses.begin(), accesses.end(), [&](const expr* access) {
    return std::equal(first.begin(), first.end(), varying_indices(access).begin(),
                      [](const expr* a, const expr* b) { return a && b ? same_expression(*a, *b) : a == b; });
  });
}

bool lane_scope::follows(const expr& e, const variable* counter) const {
  return any_part(e, [&](const expr& part) {
    const auto named = fixed_.find(part.var);
    return part.var == counter || (named != fixed_.end() && follows(*named->second, counter));
  });
}

/// Whether independence is likely enough to be checked: the places written differ between iterations, as far as the
/// text shows, and each read is of a place that is written. A recurrence fails this.
bool lane_scope::may_have_own_elements(const variable* v) const {
  std::vector<const expr*> writes;
  std::vector<const variable*> in_own_range;
  each_statement(body_, [&](const statement& s) {
    if (assigns(s, v)) writes.push_back(s.args.data());
    if (s.kind == statement_kind::for_range && varies(s.args[0]) && varies(s.args[1])) in_own_range.push_back(s.var);
  });
  const auto moves = [&](const expr* index) {
    return varies(*index) || std::ranges::any_of(in_own_range, [&](const variable* t) { return follows(*index, t); });
  };
  const auto is_within = [&](const std::vector<const expr*>& read, const std::vector<const expr*>& written) {
    for (std::size_t i = 0; i < read.size(); ++i) {
      if (moves(read[i]) && (i >= written.size() || !same_expression(*read[i], *written[i]))) return false;
    }
    return true;
  };
  return std::ranges::all_of(accesses_in(body_, v), [&](const expr* access) {
    const std::vector<const expr*> indices = indices_of(*access);
    const auto tells_apart = [&](const statement* loop) { return follows(*access, loop->var); };
    return std::ranges::any_of(indices, moves) && (loops_.size() == 1 || std::ranges::all_of(loops_, tells_apart)) &&
           std::ranges::any_of(writes, [&](const expr* write) { return is_within(indices, indices_of(*write)); });
  });
}

const expr* lane_scope::choosing_index(const expr& access) const {
  for (const expr* index : indices_of(access)) {
    if (access.of.is_scalar() && varies(*index) && !counter_of(*index)) return index;
  }
  return nullptr;
}

void lane_scope::classify(const variable* v, const std::vector<statement>& surroundings) {
  const std::vector<const expr*> accesses = accesses_in(body_, v);
  const auto refuse = [&](const expr* access, std::string_view reason) {
    throw obstacle{access->at, concat('\'', v->name, "' ", reason)};
  };
  constexpr std::string_view carried = "carries a value from one iteration to the next";
  if (v->of.base == base_type::tuple) refuse(accesses[0], "is a tuple");
  if (has_own_elements(v)) return written_.push_back({v, outer_use::own_elements});
  if (is_only_accumulated(body_, v)) return written_.push_back({v, outer_use::accumulated});

  if (v->of.is_scalar()) {
    bool assigned = false;
    for (const statement* s : body_) {
      if (const expr* read = exposed_read(*s, v, assigned)) refuse(read, carried);
    }
    constexpr std::string_view outlives = "keeps the last iteration's value for later";
    if (v->role != variable_role::local) refuse(accesses[0], outlives);
    for (const statement& s : surroundings) {
      if (const expr* read = read_elsewhere(s, *loops_[0], v)) refuse(read, outlives);
    }
    return written_.push_back({v, outer_use::scratch});
  }

  if (may_have_own_elements(v)) return written_.push_back({v, outer_use::checked});
  const expr* scattered = nullptr;
  std::size_t writes = 0;
  each_statement(body_, [&](const statement& s) {
    if (!assigns(s, v)) return;
    ++writes;
    for (const expr* index : indices_of(s.args[0])) scattered = varies(*index) ? s.args.data() : scattered;
  });
  if (!scattered && v->of.rank() == 1 && is_written_first(body_, v)) return written_.push_back({v, outer_use::scratch});
  if (writes == accesses.size()) refuse(accesses[0], "may have the same element written by several iterations");
  const auto other = std::find_if(accesses.begin(), accesses.end(),
                                  [&](const expr* access) { return !same_expression(*access, *accesses[0]); });
  refuse(other == accesses.end() ? accesses[0] : *other, carried);
}

const statement* grid_partner(const statement& outer) {
  const std::vector<statement>& body = outer.body[0].body;
  if (body.empty() || body.back().kind != statement_kind::for_range) return nullptr;
  // What comes before the inner loop will run for each cell, so it must only name values that then stay as they are.
  const std::vector<const variable*> assigned = assigned_in({&body.back()});
  const auto changes = [&](const variable* v) {
    return std::find(assigned.begin(), assigned.end(), v) != assigned.end();
  };
  const bool only_names = std::all_of(body.begin(), body.end() - 1, [&](const statement& s) {
    return s.kind == statement_kind::declare && !changes(s.var) &&
           !any_expression(s, [&](const expr& e) { return has_effect(e) || changes(e.var); });
  });
  return only_names ? &body.back() : nullptr;
}

bool can_split(const statement& loop, std::size_t split) {
  const statement_list all = pointers_to(loop.body[0].body);
  const statement_list head(all.begin(), all.begin() + split), tail(all.begin() + split, all.end());
  const auto jumps_or_prints = [](const statement& s) {
    return s.kind == statement_kind::break_loop || s.kind == statement_kind::continue_loop ||
           s.kind == statement_kind::return_value || s.kind == statement_kind::print;
  };
  const auto sees_order = [](const expr& e) { return has_effect(e) && !(e.has(trait::draws) && e.builtin); };
  if (any_statement(loop, jumps_or_prints) || any_expression(loop, sees_order)) return false;

  // A split would change the order of their draws, and whether it is made depends on the device.
  const auto draws = [](const statement* s) { return draws_in(*s); };
  if (std::ranges::any_of(head, draws) && std::ranges::any_of(tail, draws)) return false;

  const auto mentioned = [](const statement_list& part, const variable* v) {
    return std::any_of(part.begin(), part.end(), [&](const statement* s) {
      return any_expression(*s, [&](const expr& e) { return e.var == v; });
    });
  };
  const std::vector<const variable*> changed = assigned_in(all);
  const auto unsteady = [&](const expr& e) {
    return has_effect(e) || std::find(changed.begin(), changed.end(), e.var) != changed.end();
  };
  if (any_part(loop.args[0], unsteady) || any_part(loop.args[1], unsteady)) return false;
  for (const statement* s : head) {
    if (s->var && mentioned(tail, s->var)) return false;
  }
  for (const variable* v : assigned_in(tail)) {
    if (mentioned(head, v)) return false;
  }
  bool settled = true;
  each_statement(head, [&](const statement& s) {
    if (s.kind != statement_kind::assign) return;
    for (const variable* v : variables_assigned_by(s)) {
      for (const expr* read : accesses_in(tail, v)) {
        settled &=
            s.args[0].kind == expr_kind::index && s.args[0].args[0].var && is_final_at(*read, s.args[0], loop.var);
      }
    }
  });
  return settled;
}

}  // namespace stan_math_like::detail::compiler
