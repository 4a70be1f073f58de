// Rewrites `~`, `for (x in xs)` and old function names into plainer Stan, before it is checked.
#include <algorithm>
#include <utility>

#include "tools/compiler/form/usage.hpp"
#include "tools/compiler/front/checker.hpp"

namespace stan_math_like::detail::compiler {
namespace {

bool is_increment(const statement& s, const variable* counter) {
  if (s.kind != statement_kind::assign || s.args[0].var != counter || !s.args[1].calls(op::add)) return false;
  const std::vector<expr>& terms = s.args[1].args;
  return terms[0].var == counter && terms[1].kind == expr_kind::integer && terms[1].number == 1;
}

/// Whether `loop` runs `counter` up to a bound, one step at the end of each iteration.
bool counts_with(const statement& loop, const variable* counter) {
  const auto is_counter = [&](const expr& e) { return e.var == counter; };
  if (loop.kind != statement_kind::while_loop || !loop.args[0].calls(op::logical_lte)) return false;
  const std::vector<expr>& sides = loop.args[0].args;
  const std::vector<statement>& body = loop.body[0].body;
  if (!is_counter(sides[0]) || any_part(sides[1], is_counter) || body.empty()) return false;
  return is_increment(body.back(), counter) && !any_statement(loop, [&](const statement& s) {
           const bool writes = s.kind == statement_kind::assign && (is_counter(s.args[0]) || s.args[0].of.is_tuple());
           return s.kind == statement_kind::continue_loop || (writes && &s != &body.back());
         });
}

}  // namespace

void rewrite_counted_loops(std::vector<statement>& block) {
  for (std::size_t i = 0; i + 1 < block.size(); ++i) {
    statement &start = block[i], &loop = block[i + 1];
    if (start.kind != statement_kind::declare || !start.args[0].of.is_int() || !counts_with(loop, start.var)) continue;
    const auto mentions_counter = [&](const statement& s) {
      return any_expression(s, [&](const expr& e) { return e.var == start.var; });
    };
    if (std::any_of(block.begin() + i + 2, block.end(), mentions_counter)) continue;
    loop.body[0].body.pop_back();
    loop = {statement_kind::for_range, loop.at, start.name, {start.args[0], loop.args[0].args[1]},
            std::move(loop.body),      {},      start.var};
    block.erase(block.begin() + i);
  }
}

void checker::modernize(expr& call) {
  const std::string old_name = call.name;
  if (is_old_conditional(old_name) && call.args.size() == 3) {
    warn_of_refusal(files_, call.at, "if_else is old syntax; write 'test ? a : b'");
    call.kind = expr_kind::conditional;
    return;
  }
  for (const std::string& name : modern_names(old_name)) {
    if (!is_function(name)) continue;
    call.name = name;
    call.bar |= call.has(trait::takes_bar);
    const std::string advice = concat(old_name, " is an old name; write ", name);
    return has_usage(old_name, usage::still_accepted) ? files_.warn(call.at, advice)
                                                      : warn_of_refusal(files_, call.at, advice);
  }
}

/// A compound assignment mentions its target twice, but an index that may have an effect must run once.
void checker::name_indices(expr& target, std::vector<statement>& into) {
  if (target.kind != expr_kind::index && target.kind != expr_kind::tuple_part) return;
  name_indices(target.args[0], into);
  const auto name = [&](expr& index) {
    const auto may_have_effect = [&](const expr& e) {
      return has_effect(e) || (e.kind == expr_kind::call && e.symbol.empty() && functions_.contains(e.name));
    };
    if (!any_part(index, may_have_effect)) return;
    into.push_back({statement_kind::let, index.at, fresh_name("index"), {index}});
    index = make_name(index.at, into.back().name);
  };
  for (std::size_t i = 1; i < target.args.size(); ++i) {
    if (target.args[i].kind != expr_kind::range) {
      name(target.args[i]);
    } else {
      for (expr& bound : target.args[i].args) name(bound);
    }
  }
}

void checker::rewrite_tilde(statement& s) {
  expr& density = s.args[0];
  const std::string family = density.name;
  expr variate = density.args[0];
  check(variate);
  const bool discrete = !variate.of.holds_reals() && is_function(family + "_lpmf");
  if (discrete || is_function(family + "_lpdf") || is_function(family + "_lpmf")) {
    density.name += discrete || !is_function(family + "_lpdf") ? "_lpmf" : "_lpdf";
    density.bar = true;
    density.unnormalized = may_add_to_target();
  } else if (functions_.contains(family + "_log")) {
    warn_of_refusal(files_, density.at, "a density that ends in _log is old syntax; end it in _lpdf or _lpmf");
    density.name += "_log";
  } else {
    std::vector<std::string> families;
    for (const std::string& name : function_names()) {
      if ((traits_of_suffix(name) & trait::density) != 0) families.push_back(name.substr(0, name.rfind('_')));
    }
    files_.fail(density.at, concat("there is no distribution '", family, '\''),
                (traits_of_suffix(family) & trait::takes_bar) != 0 ? "After '~', leave out the suffix."
                                                                   : suggestion(family, families));
  }

  statement term{statement_kind::target_add, s.at, {}, {density}};
  if (s.args.size() == 1 || (!s.args[1].given() && !s.args[2].given())) {
    s = std::move(term);
    return;
  }
  expr checked = density;
  check(checked);
  s = make_block(s.at, {term, truncation(s, family, checked)});
}

void checker::rewrite_for_each(statement& s) {
  const location at = s.at;
  expr container = s.args[0];
  check(container);
  if (container.of.rank() == 0) {
    files_.fail(container.at, concat("a loop runs over a range or a container, but this is ", container.of.name()));
  }
  // As in CmdStan, a variable is read as the loop goes, and a matrix by two loops, the outer one over its rows.
  std::vector<statement> steps;
  expr sequence = s.args[0];
  if (!container.var) {
    steps.push_back({statement_kind::let, at, fresh_name("sequence"), {sequence}});
    sequence = make_name(at, steps[0].name);
  }
  const bool matrix = container.of.real_part().is_matrix();
  const std::string index = fresh_name("i"), column = fresh_name("j");
  expr element = element_of(sequence, index);
  std::vector<statement> body = std::move(s.body[0].body);
  body.insert(body.begin(), {statement_kind::let, at, s.name, {matrix ? element_of(element, column) : element}});
  if (matrix) {
    statement along_row = count_up(at, column, library_call("cols", {sequence}, at), std::exchange(body, {}));
    body.push_back(std::move(along_row));
  }
  steps.push_back(count_up(at, index, library_call(matrix ? "rows" : "size", {sequence}, at), std::move(body)));
  s = make_block(at, std::move(steps));
}

}  // namespace stan_math_like::detail::compiler
