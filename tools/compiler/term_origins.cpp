#include "tools/compiler/term_origins.hpp"

namespace stan_math_like::detail::compiler {

term_origins::term_origins(const program& parsed, const program& checked) {
  using enum block_kind;
  for (const block_kind block : {data, transformed_data, parameters}) {
    for (const statement& s : checked[block]) {
      if (s.kind != statement_kind::declare) continue;
      const origin::set as_data = origin::data | (s.var->of.is_scalar() ? 0U : origin::rows);
      variables_[s.name] = block == parameters ? origin::parameters : as_data;
      blocks_[s.name] = block;
    }
  }
  for (const block_kind block : {transformed_parameters, model}) {
    for (const statement& s : checked[block]) {
      any_expression(s, [&](const expr& e) {
        if (e.kind == expr_kind::call && e.has(trait::takes_bar))
          densities_.emplace(std::pair(e.at.file, e.at.offset), &e);
        return false;
      });
    }
  }
  for (bool grows = true; std::exchange(grows, false);) {
    for (const block_kind block : {transformed_parameters, model}) {
      for (const statement& s : parsed[block]) grows |= spread(s, 0);
    }
  }
}

const expr* term_origins::checked_density(const expr& e) const {
  const auto found = densities_.find({e.at.file, e.at.offset});
  return e.kind == expr_kind::call && e.symbol.empty() && found != densities_.end() ? found->second : nullptr;
}

origin::set term_origins::of(const expr& e) const {
  if (e.kind == expr_kind::variable) return variables_.contains(e.name) ? variables_.at(e.name) : 0;
  if (checked_density(e)) return of_density(e);
  const library_function* const builtin = e.kind == expr_kind::call ? find_function(e.name) : nullptr;
  if (builtin && (builtin->traits & trait::reads_sizes_only) != 0) return 0;
  origin::set all = 0;
  for (const expr& part : e.args) all |= of(part);
  return all;
}

origin::set term_origins::of_density(const expr& call) const {
  const origin::set variate = of(call.args[0]);
  origin::set all = 0;
  for (const expr& argument : call.args) all |= of(argument);
  if ((all & origin::parameters) == 0 && (variate & origin::rows) == 0) return 0;
  if ((variate & origin::parameters) == 0) return all | (variate == 0 ? origin::normaliser : origin::likelihood);
  const expr& root = root_of(call.args[0]);
  const auto declared = root.kind == expr_kind::variable ? blocks_.find(root.name) : blocks_.end();
  const bool is_parameter = declared != blocks_.end() && declared->second == block_kind::parameters;
  return origin::parameters | (is_parameter || (variate & origin::data) == 0 ? origin::prior : origin::unclear);
}

origin::set term_origins::of_term(const statement& s) const {
  return s.kind == statement_kind::tilde ? of_density(s.args[0]) : of(s.args[0]);
}

origin::set term_origins::of_control(const statement& s) const {
  origin::set all = 0;
  for (const expr& e : s.args) all |= s.body.empty() ? 0 : of(e);
  return all & origin::values;
}

bool term_origins::add_to(const expr& target, origin::set more) {
  bool grows = false;
  if (target.kind == expr_kind::tuple_literal) {
    for (const expr& part : target.args) grows |= add_to(part, more);
    return grows;
  }
  origin::set& known = variables_[root_of(target).name];
  const origin::set before = known;
  known |= more | (of(target) & origin::values);
  return known != before;
}

/// Returns whether a variable has gained an origin. A size alone, as in `for (n in 1:N)`, makes nothing data.
bool term_origins::spread(const statement& s, origin::set control) {
  bool grows = false;
  if (s.kind == statement_kind::assign) grows = add_to(s.args[0], of(s.args[1]) | control);
  if (s.kind == statement_kind::declare || s.kind == statement_kind::for_each) {
    grows = add_to(make_name(s.at, s.name), of(s.args[0]));
  }
  const origin::set own = of_control(s);
  control |= (own & origin::rows) != 0 ? own : own & origin::parameters;
  for (const statement& inner : s.body) grows |= spread(inner, control);
  return grows;
}

}  // namespace stan_math_like::detail::compiler
