// Splits expressions, but for calls of the library's functions of complex numbers.
#include <algorithm>
#include <utility>

#include "tools/compiler/passes/complex_splitter.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// A second evaluation has no effect, and costs no more than a read or a view.
bool is_cheap(const expr& e) {
  using enum expr_kind;
  const bool cheap_call =
      e.calls(op::minus) || e.calls(op::transpose) || (e.of.is_int() && (operator_of(e) || measures(e)));
  const bool cheap = e.kind == call
                         ? cheap_call
                         : e.kind == omitted || e.kind == integer || e.kind == real || e.kind == variable ||
                               e.kind == index || e.kind == range || e.kind == tuple_part || e.kind == promote;
  return cheap && std::ranges::all_of(e.args, is_cheap);
}

expr promoted_to(const type& wanted, expr e) {
  if (e.of == wanted) return e;
  expr result{.kind = expr_kind::promote, .at = e.at, .of = wanted};
  result.args.push_back(std::move(e));
  return result;
}

type part_type(const type& tuple, std::size_t i) { return tuple.parts[i].with_dims(tuple.parts[i].dims + tuple.dims); }

/// A node like `e` for one of its parts, with no operands yet.
expr like_real_part(const expr& e) { return {.kind = e.kind, .at = e.at, .of = e.of.real_part()}; }

/// The suffix that tells passes and back ends what the statement does.
const char* suffix_for(const statement& body) {
  const auto has = [&](trait::set traits) {
    return any_expression(body, [&](const expr& e) { return e.has(traits); });
  };
  if (has(trait::draws)) return "_rng";
  const bool reads_target = any_expression(body, [](const expr& e) { return e.kind == expr_kind::target; });
  return reads_target || has(trait::adds_to_target) ? "_lp" : has(trait::adds_to_jacobian) ? "_jacobian" : "";
}

}  // namespace

type packed_type(const type& of) {
  if (of.has_complex_base()) return {base_type::tuple, 0, {of.real_part(), of.real_part()}};
  type result = of;
  for (type& part : result.parts) part = packed_type(part);
  return result;
}

expr tuple_part_of(const expr& tuple, std::size_t i) {
  return {.kind = expr_kind::tuple_part,
          .at = tuple.at,
          .args = {tuple},
          .number = static_cast<int>(i) + 1,
          .of = part_type(tuple.of, i)};
}

expr real_zero(location at) { return {.kind = expr_kind::real, .at = at, .name = "0.0", .of = real_type}; }

expr complex_splitter::named(expr e) {
  const location at = e.at;
  const bool varies =
      any_part(e, [](const expr& part) { return (part.var && !part.var->data_only) || has_effect(part); });
  const variable& v = form_.variables.emplace_back(variable{concat("part", form_.variables.size(), "__"), e.of, at,
                                                            block_kind::functions, variable_role::temporary,
                                                            !varies || !e.of.holds_reals()});
  into_->push_back({.kind = statement_kind::let, .at = at, .name = v.name, .var = &v});
  into_->back().args.push_back(std::move(e));
  return read_of(&v, at);
}

expr complex_splitter::shared(expr e) { return is_cheap(e) ? std::move(e) : named(std::move(e)); }
complex_parts complex_splitter::shared(complex_parts z) { return {shared(std::move(z.re)), shared(std::move(z.im))}; }

void complex_splitter::discard(expr e) {
  if (any_part(e, [](const expr& part) { return part.callee || has_effect(part); })) named(std::move(e));
}

complex_parts complex_splitter::filled(complex_parts z) {
  if (z.im.given()) return z;
  const location at = z.re.at;
  if (z.re.of.is_scalar()) return {std::move(z.re), real_zero(at)};
  const expr re = shared(std::move(z.re));
  return {re, call_on_reals(find_helper("filled_like"), {re, real_zero(at)}, at)};
}

expr complex_splitter::packed(complex_parts z) {
  z = filled(std::move(z));
  expr pair{.kind = expr_kind::tuple_literal, .at = z.re.at, .of = {base_type::tuple, 0, {z.re.of, z.im.of}}};
  pair.args.push_back(std::move(z.re));
  pair.args.push_back(std::move(z.im));
  return pair;
}

complex_parts complex_splitter::unpacked(expr pair) {
  pair = shared(std::move(pair));
  return {tuple_part_of(pair, 0), tuple_part_of(pair, 1)};
}

complex_parts complex_splitter::read(const expr& e) const {
  const auto found = replaced_.find(e.var);
  if (found == replaced_.end()) return {e};
  complex_parts z = found->second;
  for (expr* part : {&z.re, &z.im}) for_each_part(*part, [&](expr& each) { each.at = e.at; });
  return z;
}

/// `x` is cheap, and stands for a value of type `from`.
expr complex_splitter::promoted_tuple(const expr& x, const type& from, const type& to) {
  if (from == to) return x;
  if (!to.holds_complex()) return promoted_to(to, x);
  if (to.has_complex_base()) return packed({promoted_to(to.real_part(), x)});
  expr result{.kind = expr_kind::tuple_literal, .at = x.at, .of = packed_type(to)};
  for (std::size_t i = 0; i < to.parts.size(); ++i) {
    result.args.push_back(promoted_tuple(tuple_part_of(x, i), part_type(from, i), part_type(to, i)));
  }
  return result;
}

complex_parts complex_splitter::promoted(expr e) {
  const type from = e.args[0].of;
  expr x = lowered(std::move(e.args[0]));
  if (e.of.base == base_type::tuple && e.of.holds_complex()) return {promoted_tuple(named(std::move(x)), from, e.of)};
  return {promoted_to(e.of.real_part(), std::move(x))};
}

/// A complex result is packed.
expr complex_splitter::with_lowered_operands(expr e) {
  const bool chooses =
      e.kind == expr_kind::conditional || e.kind == expr_kind::logical_and || e.kind == expr_kind::logical_or;
  const bool splits = e.kind == expr_kind::call && e.callee && !passed_.contains(e.callee);
  for (expr& operand : std::exchange(e.args, {})) {
    if (splits && operand.of.has_complex_base()) {
      complex_parts z = filled(split(std::move(operand)));
      e.args.push_back(std::move(z.re));
      e.args.push_back(std::move(z.im));
    } else {
      e.args.push_back(chooses && !e.args.empty() ? isolated(std::move(operand)) : lowered(std::move(operand)));
    }
  }
  e.of = packed_type(e.of);
  return e;
}

complex_parts complex_splitter::split(expr e) {
  if (e.kind == expr_kind::variable) return read(e);
  if (e.kind == expr_kind::promote) return promoted(std::move(e));
  if (const complex_overload* const how = complex_overload_for(e)) return apply(*how, std::move(e));
  if (!e.of.has_complex_base()) return {with_lowered_operands(std::move(e))};

  complex_parts result{like_real_part(e), like_real_part(e)};
  const auto add_operand = [&](complex_parts z) {
    result.re.args.push_back(std::move(z.re));
    result.im.args.push_back(std::move(z.im));
  };
  const auto add_shared = [&](expr x) {
    if (x.kind == expr_kind::range) {
      for (expr& bound : x.args) bound = shared(std::move(bound));
    }
    x = shared(std::move(x));
    add_operand({x, x});
  };
  if (e.kind == expr_kind::index || e.kind == expr_kind::array_literal || e.kind == expr_kind::row_literal) {
    for (expr& operand : e.args) {
      operand.of.has_complex_base() ? add_operand(filled(split(std::move(operand))))
                                    : add_shared(lowered(std::move(operand)));
    }
    return result;
  }
  expr pair = with_lowered_operands(std::move(e));
  const auto is_literal = [&](std::size_t arm) { return pair.args[arm].kind == expr_kind::tuple_literal; };
  if (pair.kind != expr_kind::conditional || !is_literal(1) || !is_literal(2)) return unpacked(std::move(pair));
  // Arms that need no steps of their own are chosen part by part, which a lifted loop can do.
  add_shared(std::move(pair.args[0]));
  for (const int arm : {1, 2}) add_operand({std::move(pair.args[arm].args[0]), std::move(pair.args[arm].args[1])});
  return result;
}

expr complex_splitter::lowered(expr e) {
  const bool is_complex = e.of.has_complex_base();
  complex_parts z = split(std::move(e));
  return is_complex ? packed(std::move(z)) : std::move(z.re);
}

expr complex_splitter::isolated(expr e) {
  std::vector<statement> steps;
  std::vector<statement>* const outer = std::exchange(into_, &steps);
  e = lowered(std::move(e));
  into_ = outer;
  return steps.empty() ? std::move(e) : outlined(std::move(steps), std::move(e));
}

/// A call of a new function, whose arguments are the variables that it reads.
expr complex_splitter::outlined(std::vector<statement> steps, expr result) {
  const location at = result.at;
  function& f = form_.functions.emplace_back(function{"", at, result.of, {}, true, make_block(at, std::move(steps))});
  f.body.body.push_back({statement_kind::return_value, at});
  f.body.body.back().args.push_back(std::move(result));
  f.name = concat("complex_expression", suffix_for(f.body));

  expr call{.kind = expr_kind::call, .at = at, .name = f.name, .of = f.result, .callee = &f};
  std::set<const variable*> own;
  for (const statement& s : f.body.body) own.insert(s.var);
  std::map<const variable*, std::size_t> places;
  for_each_expression(f.body, [&](const expr& e) {
    f.prints |= e.callee && e.callee->prints;
    f.drops_constants |= e.unnormalized || (e.callee && e.callee->drops_constants);
    if (!e.var || own.contains(e.var) || !places.emplace(e.var, places.size()).second) return;
    call.args.push_back(read_of(e.var, at));
    f.arguments.push_back(
        {e.var->name, e.var->of, at, block_kind::functions, variable_role::argument, e.var->data_only});
  });
  for_each_expression(f.body, [&](expr& e) {
    if (const auto place = places.find(e.var); place != places.end()) e.var = &f.arguments[place->second];
  });
  call.unnormalized = f.drops_constants;
  return call;
}

}  // namespace stan_math_like::detail::compiler
