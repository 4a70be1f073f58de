// Applies the rules of form/complex_rows.hpp.
//
// A real that was promoted has no imaginary part, so a product with it costs half.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tools/compiler/passes/complex_splitter.hpp"

namespace stan_math_like::detail::compiler {
namespace {

std::vector<type> operand_types(const std::vector<expr>& operands) {
  std::vector<type> types(operands.size());
  std::ranges::transform(operands, types.begin(), &expr::of);
  return types;
}

/// Takes an omitted operand for zero.
expr negated(expr x) {
  const location at = x.at;
  return x.given() ? call_on_reals(find_helper("minus"), {std::move(x)}, at) : std::move(x);
}

}  // namespace

expr call_on_reals(const library_function& f, std::vector<expr> operands, location at) {
  const std::optional<call_types> match = match_call(f, operand_types(operands));
  if (!match || match->promotions != 0) throw std::logic_error(concat("a complex rule misuses '", f.name, '\''));
  return {.kind = expr_kind::call,
          .at = at,
          .name = f.name,
          .args = std::move(operands),
          .of = match->result,
          .builtin = &f};
}

const complex_overload* complex_overload_for(const expr& call) {
  if (call.kind != expr_kind::call || !call.builtin || call.passes_function()) return nullptr;
  const bool takes_complex = std::ranges::any_of(call.args, &type::has_complex_base, &expr::of);
  if (!takes_complex && !call.of.holds_complex()) return nullptr;
  for (const complex_overload& each : complex_overloads_of(*call.builtin)) {
    const std::optional<call_types> match = match_signature(each.types, operand_types(call.args));
    if (match && match->promotions == 0) return &each;
  }
  // Its signature takes any type.
  static const complex_overload moves{{}, by_parts::linear, {}, 0}, counts{{}, by_parts::of_real_part, {}, 0};
  return !takes_complex ? nullptr : call.has(trait::reads_sizes_only) ? &counts : &moves;
}

struct complex_splitter::call_parts {
  /// With its operands moved away.
  const expr& written;
  std::string helper;
  std::vector<complex_parts> operands = {};
  std::vector<bool> is_complex = {};
  bool signs_zeros = false;

  expr helper_of(std::vector<expr> reals, std::string_view suffix = "") const {
    return call_on_reals(find_helper(concat(helper, suffix)), std::move(reals), written.at);
  }
  expr own_of(std::vector<expr> reals) const { return call_on_reals(*written.builtin, std::move(reals), written.at); }

  /// Takes an omitted operand for zero.
  expr combined(bool subtracts, expr a, expr b) const {
    if (!b.given()) return a;
    if (subtracts && (signs_zeros || !a.given())) b = negated(std::move(b));
    if (!a.given()) return b;
    const library_function& f = find_helper(signs_zeros ? "signed_sum" : subtracts ? "subtract" : "add");
    return call_on_reals(f, {std::move(a), std::move(b)}, written.at);
  }
};

/// CmdStan gives a real operand an imaginary part, unless it is the right one of two scalars.
void complex_splitter::keep_signs_of_zeros(call_parts& call) {
  call.signs_zeros = true;
  call.operands[0] = filled(std::move(call.operands[0]));
  if (call.written.of.rank() > 0) call.operands[1] = filled(std::move(call.operands[1]));
}

complex_parts complex_splitter::linear(call_parts& call) {
  std::vector<expr> re, im;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    complex_parts z = call.is_complex[i] ? filled(std::move(call.operands[i])) : shared(std::move(call.operands[i]));
    im.push_back(call.is_complex[i] ? std::move(z.im) : z.re);
    re.push_back(std::move(z.re));
  }
  return {call.own_of(std::move(re)), call.own_of(std::move(im))};
}

complex_parts complex_splitter::sum(call_parts& call) {
  complex_parts &z = call.operands[0], &w = call.operands[1];
  // A part that stands alone must have the result's shape.
  const expr& alone = z.im.given() ? z.im : w.im;
  if (z.im.given() != w.im.given() && alone.of != call.written.of.real_part()) return linear(call);
  const bool subtracts = call.written.calls(op::subtract);
  return {call.combined(subtracts, std::move(z.re), std::move(w.re)),
          call.combined(subtracts, std::move(z.im), std::move(w.im))};
}

complex_parts complex_splitter::product(call_parts& call, bool conjugates) {
  const complex_parts z = shared(std::move(call.operands[0])), w = shared(std::move(call.operands[1]));
  const auto term = [&](const expr& a, const expr& b) { return a.given() && b.given() ? call.own_of({a, b}) : expr{}; };
  return {call.combined(!conjugates, term(z.re, w.re), term(z.im, w.im)),
          call.combined(conjugates, term(z.re, w.im), term(z.im, w.re))};
}

complex_parts complex_splitter::rows(call_parts& call) {
  std::vector<expr> reals;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const complex_parts z = shared(std::move(call.operands[i]));
    reals.push_back(z.re);
    if (call.is_complex[i]) reals.push_back(z.im.given() ? z.im : real_zero(z.re.at));
  }
  return {call.helper_of(reals, "_real"), call.helper_of(reals, "_imag")};
}

complex_parts complex_splitter::result_from(const expr& tuple, const type& of, std::size_t& next) {
  if (of.has_complex_base()) return {tuple_part_of(tuple, next++), tuple_part_of(tuple, next++)};
  if (!of.is_tuple()) return {tuple_part_of(tuple, next++)};
  expr result{.kind = expr_kind::tuple_literal, .at = tuple.at, .of = packed_type(of)};
  for (const type& part : of.parts) {
    complex_parts z = result_from(tuple, part, next);
    result.args.push_back(part.has_complex_base() ? packed(std::move(z)) : std::move(z.re));
  }
  return {std::move(result)};
}

complex_parts complex_splitter::routine(call_parts& call, int skipped) {
  std::vector<expr> reals;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    complex_parts z = call.is_complex[i] ? filled(std::move(call.operands[i])) : std::move(call.operands[i]);
    reals.push_back(std::move(z.re));
    if (z.im.given()) reals.push_back(std::move(z.im));
  }
  std::size_t next = skipped;
  return result_from(named(call.helper_of(std::move(reals))), call.written.of, next);
}

complex_parts complex_splitter::joined(call_parts& call) {
  const location at = call.written.at;
  call.operands.resize(2, {real_zero(at)});
  expr re = std::move(call.operands[0].re), im = std::move(call.operands[1].re);
  if (re.of.is_scalar() && im.of.is_scalar()) return {std::move(re), std::move(im)};
  if (re.of.is_scalar()) {
    im = shared(std::move(im));
    return {call_on_reals(find_helper("filled_like"), {im, std::move(re)}, at), im};
  }
  re = shared(std::move(re));
  if (im.of.is_scalar()) return {re, call_on_reals(find_helper("filled_like"), {re, std::move(im)}, at)};
  return {re, named(call_on_reals(find_helper("sized_like"), {std::move(im), re}, at))};
}

complex_parts complex_splitter::apply(const complex_overload& how, expr written, bool accumulates) {
  const bool by_elements =
      how.rule == by_parts::sum ||
      (how.rule == by_parts::product &&
       (written.builtin->is_elementwise(2) || written.args[0].of.rank() == 0 || written.args[1].of.rank() == 0));
  call_parts call{written, how.helper};
  for (expr& operand : written.args) {
    call.is_complex.push_back(operand.of.has_complex_base());
    call.operands.push_back(split(std::move(operand)));
  }
  if (how.rule == by_parts::join) return joined(call);
  if (meets_cuts_ && by_elements && !accumulates) keep_signs_of_zeros(call);
  complex_parts &z = call.operands.front(), &w = call.operands.back();
  switch (how.rule) {
    case by_parts::linear: return linear(call);
    case by_parts::sum: return sum(call);
    case by_parts::product: return product(call, false);
    case by_parts::inner_product: return product(call, true);
    case by_parts::rows: return rows(call);
    case by_parts::routine: return routine(call, how.skipped);
    case by_parts::quotient:
      if (w.im.given()) return rows(call);
      call.is_complex[1] = false;
      return linear(call);
    case by_parts::squares:
      return {call.combined(false, call.helper_of({std::move(z.re)}),
                            z.im.given() ? call.helper_of({std::move(z.im)}) : expr{})};
    case by_parts::of_both_parts:
      return {call.helper_of({std::move(z.re), z.im.given() ? std::move(z.im) : real_zero(written.at)})};
    case by_parts::comparison: {
      z = shared(filled(std::move(z)));
      w = shared(filled(std::move(w)));
      const bool both = find_helper(how.helper).role == op::logical_and;
      return {{.kind = both ? expr_kind::logical_and : expr_kind::logical_or,
               .at = written.at,
               .args = {call.own_of({z.re, w.re}), call.own_of({z.im, w.im})},
               .of = int_type}};
    }
    case by_parts::conjugate: return {std::move(z.re), negated(std::move(z.im))};
    case by_parts::imaginary_part:
      z = filled(std::move(z));
      discard(std::move(z.re));
      return {std::move(z.im)};
    default:
      discard(std::move(z.im));
      return {how.rule == by_parts::real_part ? std::move(z.re) : call.own_of({std::move(z.re)})};
  }
}

}  // namespace stan_math_like::detail::compiler
