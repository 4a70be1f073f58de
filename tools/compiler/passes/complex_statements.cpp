// Splits the functions, declarations and statements that hold complex numbers.
#include <algorithm>
#include <utility>

#include "stan_math_like/support/complex_names.hpp"
#include "tools/compiler/passes/complex_splitter.hpp"
#include "tools/compiler/passes/passes.hpp"

namespace stan_math_like::detail::compiler {
namespace {

declared_type real_part_of(declared_type declared) {
  declared.keyword = declared.unsized().real_part().with_dims(0).name();
  return declared;
}

void pack_declared(declared_type& declared) {
  for (declared_type& part : declared.parts) pack_declared(part);
  if (!declared.unsized().has_complex_base()) return;
  declared_type pair{};
  pair.keyword = "tuple";
  pair.parts.assign(2, real_part_of(declared));
  pair.is_pair = true;
  declared = std::move(pair);
}

/// Stan prints a complex number as it would a tuple of two reals. The leaves are those of the packed type.
type printed_type(const type& of) {
  if (of.has_complex_base()) return {base_type::tuple, of.rank(), {real_type, real_type}};
  type result = of;
  for (type& part : result.parts) part = printed_type(part);
  return result;
}

}  // namespace

complex_splitter::complex_splitter(program& form) : form_(form) {
  const std::size_t written = form.functions.size();
  for_each_body(form, [&](std::vector<statement>& statements, const function* /*owner*/) {
    for (statement& s : statements) {
      for_each_expression(s, [&](const expr& e) {
        if (e.kind == expr_kind::function_name) passed_.insert(e.callee);
        if (const complex_overload* const how = complex_overload_for(e)) meets_cuts_ |= how->has_cut;
      });
    }
  });
  for (function& f : form.functions) split_arguments(f);
  for (std::size_t i = 0; i < written; ++i) rewrite(form.functions[i].body.body);
  for (std::vector<statement>& block : form.blocks) rewrite(block);
}

variable complex_splitter::part_variable(const variable& whole, int part) const {
  variable result = whole;
  result.name += complex_suffixes[part];
  result.of = whole.of.real_part();
  return result;
}

void complex_splitter::split_arguments(function& f) {
  if (!f.passes_complex()) return;
  f.result = packed_type(f.result);
  const std::vector<variable>& former = former_arguments_.emplace_back(std::exchange(f.arguments, {}));
  f.arguments.reserve(2 * former.size());
  const auto add = [&](variable v) { return read_of(&f.arguments.emplace_back(std::move(v)), f.at); };
  for (const variable& v : former) {
    if (v.of.has_complex_base() && !passed_.contains(&f)) {
      replaced_[&v] = {add(part_variable(v, 0)), add(part_variable(v, 1))};
      continue;
    }
    variable whole = v;
    whole.of = packed_type(v.of);
    replaced_[&v] = v.of.has_complex_base() ? unpacked(add(whole)) : complex_parts{add(whole)};
  }
}

void complex_splitter::rewrite(std::vector<statement>& statements) {
  std::vector<statement>* const outer = into_;
  rewrite_each(statements, [&](statement& s, std::vector<statement>& into) {
    into_ = &into;
    rewrite(std::move(s));
  });
  into_ = outer;
}

/// A back end evaluates the sizes and bounds of a block's variables away from their declaration.
void complex_splitter::rewrite_sizes(declared_type& declared, bool block_level) {
  const bool doubles = declared.unsized().holds_complex();
  for (std::vector<expr>* sizes : {&declared.array_sizes, &declared.sizes}) {
    for (expr& size : *sizes) {
      size = block_level ? isolated(std::move(size)) : lowered(std::move(size));
      if (doubles && !block_level) size = shared(std::move(size));
    }
  }
  for (expr* bound : {&declared.lower, &declared.upper, &declared.offset, &declared.multiplier}) {
    *bound = isolated(std::move(*bound));
  }
  for (declared_type& part : declared.parts) rewrite_sizes(part, block_level);
}

void complex_splitter::rewrite_declaration(statement s) {
  const variable& written = *s.var;
  const bool block_level = written.role == variable_role::block_level;
  for (declared_type& declared : s.declared) rewrite_sizes(declared, block_level);
  const auto add = [&](statement declaration, variable v, expr value) {
    v.written = &written;
    declaration.var = &form_.variables.emplace_back(std::move(v));
    declaration.args = {std::move(value)};
    // Data files and draws go by this name.
    if (block_level) declaration.name = declaration.var->name;
    into_->push_back(std::move(declaration));
    return read_of(into_->back().var, written.at);
  };
  expr value = std::exchange(s.args[0], {});
  if (written.of.has_complex_base()) {
    complex_parts first = value.given() ? filled(split(std::move(value))) : complex_parts{};
    for (declared_type& declared : s.declared) declared = real_part_of(declared);
    replaced_[&written] = {add(s, part_variable(written, 0), std::move(first.re)),
                           add(s, part_variable(written, 1), std::move(first.im))};
    return;
  }
  s.args[0] = lowered(std::move(value));
  if (!written.of.holds_complex()) return into_->push_back(std::move(s));
  for (declared_type& declared : s.declared) pack_declared(declared);
  variable whole = written;
  whole.of = packed_type(written.of);
  replaced_[&written] = {add(s, std::move(whole), s.args[0])};
}

void complex_splitter::rewrite_assignment(statement s) {
  const complex_overload* const how = complex_overload_for(s.args[1]);
  const bool accumulates =
      loops_ > 0 && how && how->rule == by_parts::sum && same_expression(s.args[1].args[0], s.args[0]);
  complex_parts value = filled(accumulates ? apply(*how, std::move(s.args[1]), true) : split(std::move(s.args[1])));
  complex_parts target = split(std::move(s.args[0]));
  const variable* const written_first = root_of(target.re).var;
  if (any_part(value.im, [&](const expr& e) { return e.var == written_first; })) value.im = named(std::move(value.im));
  into_->push_back({s.kind, s.at, {}, {std::move(target.re), std::move(value.re)}});
  into_->push_back({s.kind, s.at, {}, {std::move(target.im), std::move(value.im)}});
}

expr complex_splitter::printable(expr e) {
  if (!e.of.holds_complex()) return lowered(std::move(e));
  expr result{.kind = expr_kind::tuple_literal, .at = e.at, .of = printed_type(e.of)};
  const expr value = named(lowered(std::move(e)));
  for (std::size_t i = 0; i < value.of.parts.size(); ++i) result.args.push_back(tuple_part_of(value, i));
  return result;
}

void complex_splitter::rewrite(statement s) {
  using enum statement_kind;
  if (s.kind == declare || s.kind == let) return rewrite_declaration(std::move(s));
  if (s.kind == assign && s.args[0].of.has_complex_base()) return rewrite_assignment(std::move(s));
  const bool is_message = s.kind == print || s.kind == reject || s.kind == fatal_error;
  for (expr& e : s.args) {
    const bool repeats = is_loop(s) && &e == &s.args.back();
    e = is_message ? printable(std::move(e)) : repeats ? isolated(std::move(e)) : lowered(std::move(e));
  }
  loops_ += is_loop(s);
  rewrite(s.body);
  loops_ -= is_loop(s);
  into_->push_back(std::move(s));
}

void split_complex_numbers(program& checked) { const complex_splitter splitter(checked); }

}  // namespace stan_math_like::detail::compiler
