#include "tools/compiler/pedantic/value_flow.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace stan_math_like::detail::compiler {
namespace {

std::set<const variable*> assigned_within(const statement& outer) {
  std::set<const variable*> result;
  any_statement(outer, [&](const statement& s) {
    if (s.kind != statement_kind::assign) return false;
    for (const variable* v : variables_assigned_by(s)) result.insert(v);
    return false;
  });
  return result;
}

}  // namespace

const statement* truncated_term(const statement& s) {
  const bool made = s.kind == statement_kind::block && s.body.size() == 2 &&
                    s.body[0].kind == statement_kind::target_add && s.body[0].at.file == s.at.file &&
                    s.body[0].at.offset == s.at.offset;
  return made ? s.body.data() : nullptr;
}

value_flow::value_flow(const program& checked) : nodes_(1) {
  for (const function& f : checked.functions) {
    for (const variable& argument : f.arguments) latest_[&argument] = arguments_[&argument] = add({});
  }
  for (const function& f : checked.functions) walk(f.body);

  in_data_ = true;
  for (const block_kind block : {block_kind::data, block_kind::transformed_data, block_kind::parameters}) {
    in_density_ = block == block_kind::parameters;
    for (const statement& s : checked[block]) walk(s);
    for (const statement& s : checked[block]) {
      if (s.kind != statement_kind::declare || nodes_[value_of(s.var)].constant) continue;
      latest_[s.var] = add({.source = s.var, .copy_of = in_density_ ? s.var : nullptr});
    }
  }
  // A bound can name only an earlier parameter, and all of them have their nodes by now.
  for (const statement& s : checked[block_kind::parameters]) {
    const declared_type& declared = s.declared[0];
    for (const expr* bound : {&declared.lower, &declared.upper, &declared.offset, &declared.multiplier}) {
      other_uses_.push_back(node_for(*bound));
    }
  }
  in_data_ = false;
  for (const block_kind block : {block_kind::transformed_parameters, block_kind::model}) {
    for (const statement& s : checked[block]) walk(s);
  }
  spread_parameters();
}

int value_flow::add(node made) {
  nodes_.push_back(std::move(made));
  return static_cast<int>(nodes_.size()) - 1;
}

int value_flow::value_of(const variable* v) { return latest_[v]; }

void value_flow::read(const expr& e, std::vector<int>& into) {
  if (measures(e)) return;
  if (e.var) into.push_back(reads_[&e] = value_of(e.var));
  const std::size_t first = into.size();
  for (std::size_t i = 0; i < e.args.size(); ++i) {
    const std::size_t own = into.size();
    read(e.args[i], into);
    if (!e.callee) continue;
    std::vector<int>& given = nodes_[arguments_.at(&e.callee->arguments[i])].from;
    given.insert(given.end(), into.begin() + own, into.end());
  }
  if (!in_density_ || !e.has(trait::adds_to_target | trait::adds_to_jacobian)) return;
  node effect{{into.begin() + first, into.end()}};
  effect.from.push_back(guard_);
  (e.has(trait::adds_to_target) ? terms_ : other_uses_).push_back(add(std::move(effect)));
}

int value_flow::node_for(const expr& e) {
  node made{{guard_}};
  read(e, made.from);
  made.copy_of = parameter_in(e);
  made.constant = constant_in(e);
  return add(std::move(made));
}

void value_flow::add_terms(const expr& sum) {
  if (sum.calls(op::add)) {
    for (const expr& term : sum.args) add_terms(term);
    return;
  }
  const int term = node_for(sum);
  if (in_density_) terms_.push_back(term);
}

void value_flow::assign(const expr& target, int value, bool whole) {
  if (target.kind == expr_kind::tuple_literal) {
    for (const expr& part : target.args) assign(part, value, false);
  } else if (target.var) {
    latest_[target.var] = whole ? value : add({{value}});
  } else {
    latest_[root_of(target).var] = add({{value, node_for(target)}});
  }
}

void value_flow::walk_control(const statement& s) {
  if (!in_data_) controls_.push_back(&s);
  std::map<const variable*, int> other;
  for (const variable* v : assigned_within(s)) {
    if (is_loop(s)) latest_[v] = add({{value_of(v)}});
    other[v] = value_of(v);
  }
  const int outer = guard_;
  for (const expr& test : s.args) guard_ = add({{node_for(test)}});
  if (s.var) latest_[s.var] = guard_;
  walk(s.body[0]);
  for (auto& [v, value] : other) {
    std::swap(value, latest_[v]);
    if (is_loop(s)) nodes_[latest_[v]].from.push_back(value);
  }
  if (!is_loop(s)) {
    walk(s.body[1]);
    for (const auto& [v, value] : other) latest_[v] = add({{value, value_of(v)}});
  }
  guard_ = outer;
}

/// The truncation is part of the same term, and its branches are not the user's.
void value_flow::walk_truncated(const statement& s) {
  const int term = node_for(s.body[0].args[0]);
  if (!in_density_) return;
  terms_.push_back(term);
  any_expression(s.body[1], [&](const expr& e) {
    if (e.var) nodes_[term].from.push_back(value_of(e.var));
    return false;
  });
}

void value_flow::walk(const statement& s) {
  switch (s.kind) {
    case statement_kind::declare:
    case statement_kind::let: latest_[s.var] = s.args[0].given() ? node_for(s.args[0]) : 0; return;
    case statement_kind::assign: return assign(s.args[0], node_for(s.args[1]), true);
    case statement_kind::target_add: return add_terms(s.args[0]);
    case statement_kind::if_else:
    case statement_kind::while_loop:
    case statement_kind::for_range: return walk_control(s);
    default: break;
  }
  if (truncated_term(s)) return walk_truncated(s);
  const bool stops = s.kind == statement_kind::reject || s.kind == statement_kind::fatal_error;
  if (stops && in_density_) other_uses_.push_back(guard_);
  for (const expr& e : s.args) {
    const int value = node_for(e);
    if (s.kind == statement_kind::jacobian_add && in_density_) other_uses_.push_back(value);
  }
  for (const statement& inner : s.body) walk(inner);
}

void value_flow::spread_parameters() {
  std::vector<std::vector<int>> readers(nodes_.size());
  std::vector<int> reached;
  for (int i = 0; i < static_cast<int>(nodes_.size()); ++i) {
    for (const int each : nodes_[i].from) readers[each].push_back(i);
    if (!nodes_[i].source || !nodes_[i].copy_of) continue;
    nodes_[i].behind = nodes_[i].source;
    reached.push_back(i);
  }
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const int reader : readers[reached[next]]) {
      if (nodes_[reader].behind) continue;
      nodes_[reader].behind = nodes_[reached[next]].behind;
      reached.push_back(reader);
    }
  }
}

const variable* value_flow::parameter_behind(const expr& e) const {
  if (const auto found = reads_.find(&e); found != reads_.end()) return nodes_[found->second].behind;
  for (const expr& part : e.args) {
    if (const variable* found = parameter_behind(part)) return found;
  }
  return nullptr;
}

const variable* value_flow::parameter_in(const expr& e) const {
  const auto found = reads_.find(&e);
  return found == reads_.end() ? nullptr : nodes_[found->second].copy_of;
}

std::optional<double> value_flow::constant_in(const expr& e) const {
  if (const auto found = reads_.find(&e); found != reads_.end()) return nodes_[found->second].constant;
  if (!e.of.is_scalar()) return {};
  if (e.kind == expr_kind::integer) return e.number;
  if (e.kind == expr_kind::real) {
    double value = 0;
    std::from_chars(e.name.data(), e.name.data() + e.name.size(), value);
    return value;
  }
  if (e.kind == expr_kind::promote || e.calls(op::plus)) return constant_in(e.args[0]);
  if (!e.builtin || e.args.empty() || e.args.size() > 2) return {};
  const std::optional<double> a = constant_in(e.args[0]);
  if (a && e.calls(op::minus)) return -*a;
  const std::optional<double> b = a && e.args.size() == 2 ? constant_in(e.args[1]) : std::nullopt;
  if (!a || !b) return {};
  switch (e.builtin->role) {
    case op::add: return *a + *b;
    case op::subtract: return *a - *b;
    case op::multiply: return *a * *b;
    case op::divide: return e.of.is_int() ? std::trunc(*a / *b) : *a / *b;
    default: return {};
  }
}

std::vector<const variable*> value_flow::sources_of(std::vector<int> open, std::vector<int>& seen, int visit,
                                                    std::size_t& steps) const {
  std::vector<const variable*> result;
  for (; !open.empty(); ++steps) {
    const int next = open.back();
    open.pop_back();
    if (std::exchange(seen[next], visit) == visit) continue;
    if (nodes_[next].source) result.push_back(nodes_[next].source);
    open.insert(open.end(), nodes_[next].from.begin(), nodes_[next].from.end());
  }
  return result;
}

std::optional<std::vector<std::vector<const variable*>>> value_flow::factors(std::size_t most_steps) const {
  std::vector<int> seen(nodes_.size(), -1);
  std::vector<std::vector<const variable*>> result;
  result.reserve(terms_.size());
  std::size_t steps = 0;
  for (const int term : terms_) {
    result.push_back(sources_of({term}, seen, term, steps));
    if (steps > most_steps) return {};
  }
  return result;
}

std::set<const variable*> value_flow::used() const {
  std::vector<int> seen(nodes_.size()), open = terms_;
  open.insert(open.end(), other_uses_.begin(), other_uses_.end());
  std::size_t steps = 0;
  const std::vector<const variable*> found = sources_of(std::move(open), seen, 1, steps);
  return {found.begin(), found.end()};
}

}  // namespace stan_math_like::detail::compiler
