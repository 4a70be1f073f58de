#include "tools/compiler/passes/summands.hpp"

#include <algorithm>
#include <span>

#include "tools/compiler/passes/independence.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// As many elements as an iteration works on by itself.
constexpr std::int64_t longest_short_slice = 16;
/// Each may double the size of the result.
constexpr int most_summed_statements = 12, most_cuts = 3;

bool mentions(const expr& e, const variable* v) {
  return any_part(e, [&](const expr& part) { return part.var == v; });
}

expr retyped(expr e, const type& of, std::vector<expr> operands) {
  e.of = of;
  e.args = std::move(operands);
  return e;
}

/// Finds the element, at one position, of containers that are all made of slices.
class slice_reader {
 public:
  slice_reader(const variable* position, const steadiness_test& is_steady)
      : position_(position), is_steady_(is_steady) {}

  /// A scalar stands for itself. The element of a matrix is its row.
  std::optional<expr> element(const expr& e) {
    if (e.of.is_scalar()) return is_steady_(e) ? std::optional(e) : std::nullopt;
    if (e.kind == expr_kind::index) return indexed(e);
    if (e.of.rank() != 1) return std::nullopt;
    if (e.calls(op::head) || e.calls(op::tail) || e.calls(op::segment)) return stretch(e);
    if (e.builtin && e.builtin->lifted == on_lanes::identity)
      return e.args[0].of.rank() == 1 ? as_type(element(e.args[0]), e.of.element()) : std::nullopt;
    if (e.calls(op::multiply) && e.args[0].of.is_matrix()) {
      const std::optional<expr> row = is_steady_(e.args[1]) ? element(e.args[0]) : std::nullopt;
      return row ? std::optional(retyped(e, real_type, {*row, e.args[1]})) : std::nullopt;
    }
    const bool scales = e.calls(op::multiply) && (e.args[0].of.is_scalar() || e.args[1].of.is_scalar());
    if (!scales && !e.is_elementwise() && e.kind != expr_kind::promote) return std::nullopt;
    return on_elements(e, e.of.element());
  }

  std::optional<expr> on_elements(const expr& e, const type& of) {
    std::vector<expr> operands;
    for (const expr& operand : e.args) {
      std::optional<expr> one = element(operand);
      if (!one || !one->of.is_scalar()) return std::nullopt;
      operands.push_back(std::move(*one));
    }
    return retyped(e, of, std::move(operands));
  }

  /// Of the first slice, by whose indices the position counts.
  std::optional<linear_form> first, count;
  std::vector<expr> margins;

 private:
  static std::optional<expr> as_type(std::optional<expr> e, const type& of) {
    return e && e->of == of ? std::move(e) : std::nullopt;
  }

  static linear_form size_of(const expr& x) {
    return linear_form(make_typed_call(x.of.is_matrix() ? "rows" : "size", int_type, x.at, {x}));
  }

  std::optional<expr> index_into(const linear_form& own_first, const linear_form& own_count, location at) {
    if (!first) std::tie(first, count) = std::tie(own_first, own_count);
    const linear_form shift = own_first.minus(*first), excess = own_count.minus(*count);
    if (!is_steady_(shift.spelt(at)) || !is_steady_(excess.spelt(at))) return std::nullopt;
    if (!excess.is_constant()) {
      margins.insert(margins.end(), {excess.spelt(at), linear_form().minus(excess).spelt(at)});
    } else if (excess.constant != 0) {
      return std::nullopt;
    }
    return linear_form(read_of(position_, at)).plus(shift).spelt(at);
  }

  std::optional<expr> stretch(const expr& e) {
    if (!is_steady_(e.args[0])) return std::nullopt;
    const linear_form own_count(e.args.back()), one(1);
    const linear_form own_first = e.calls(op::head)   ? one
                                  : e.calls(op::tail) ? size_of(e.args[0]).minus(own_count).plus(one)
                                                      : linear_form(e.args[1]);
    margins.push_back(e.args.back());
    const std::optional<expr> index = index_into(own_first, own_count, e.at);
    if (!index) return std::nullopt;
    return expr{.kind = expr_kind::index, .at = e.at, .args = {e.args[0], *index}, .of = e.of.element()};
  }

  std::optional<expr> in_range(const expr& range, const expr* whole) {
    if (!range.args[1].given() && whole == nullptr) return std::nullopt;
    const linear_form one(1), own_first = range.args[0].given() ? linear_form(range.args[0]) : one;
    const linear_form own_last = range.args[1].given() ? linear_form(range.args[1]) : size_of(*whole);
    const linear_form own_count = own_last.minus(own_first).plus(one);
    if (!range.args[1].given()) margins.push_back(own_count.spelt(range.at));
    return index_into(own_first, own_count, range.at);
  }

  std::optional<expr> indexed(const expr& e) {
    const auto is_single = [](const expr& index) { return index.kind != expr_kind::range && index.of.is_int(); };
    const auto slice = std::find_if_not(e.args.begin() + 1, e.args.end(), is_single);
    if (slice == e.args.end() || e.args[0].ragged || !std::all_of(e.args.begin(), slice, is_steady_) ||
        !std::all_of(slice + 1, e.args.end(), is_steady_)) {
      return std::nullopt;
    }
    const std::optional<expr> index = slice->kind == expr_kind::range
                                          ? in_range(*slice, slice == e.args.begin() + 1 ? e.args.data() : nullptr)
                                          : element(*slice);
    if (!index) return std::nullopt;
    expr result = retyped(e, e.of.element(), e.args);
    result.args[slice - e.args.begin()] = *index;
    return result;
  }

  const variable* position_;
  const steadiness_test& is_steady_;
};

std::optional<expr> term_of_reduction(const expr& call, slice_reader& slices) {
  if (call.calls_family()) {
    const bool adds_up = !call.has(trait::draws) && call.builtin->part_of_family != "cdf";
    return adds_up ? slices.on_elements(call, real_type) : std::nullopt;
  }
  if (std::ranges::any_of(call.args, [](const expr& operand) { return operand.of.rank() != 1; })) return std::nullopt;
  const bool multiplies = call.calls(op::dot_product) || call.calls(op::multiply);
  const bool takes_one = call.args.size() == 1 && (call.calls(op::sum) || call.calls(op::mean) ||
                                                   call.calls(op::prod) || call.calls(op::log_sum_exp));
  if (!multiplies && !takes_one && !call.calls(op::dot_self)) return std::nullopt;
  std::optional<expr> each = slices.on_elements(call, call.of);
  if (!each) return std::nullopt;
  if (takes_one) return std::move(each->args[0]);
  return make_typed_call(multiplies ? "multiply" : "square", real_type, call.at, std::move(each->args));
}

bool always_reads(const expr& e, const variable* v) {
  const bool chooses =
      e.kind == expr_kind::conditional || e.kind == expr_kind::logical_and || e.kind == expr_kind::logical_or;
  if (chooses)
    return always_reads(e.args[0], v) ||
           (e.args.size() == 3 && always_reads(e.args[1], v) && always_reads(e.args[2], v));
  return e.var == v || std::ranges::any_of(e.args, [&](const expr& part) { return always_reads(part, v); });
}

void replace_in(expr& e, const expr& old, const expr& replacement) {
  if (same_expression(e, old)) return void(e = replacement);
  for (expr& part : e.args) replace_in(part, old, replacement);
}

/// Gives what statements add, as one expression that meets all of their checks.
class body_reader {
 public:
  std::optional<expr> sum_of(std::span<const statement> statements, location at) {
    if (statements.empty()) return expr{.kind = expr_kind::real, .at = at, .name = "0.0", .of = real_type};
    if (++statements_read_ > most_summed_statements) return std::nullopt;
    const statement& s = statements[0];
    std::optional<expr> rest = sum_of(statements.subspan(1), at);
    if (rest && s.kind == statement_kind::declare) {
      if (!s.var->of.is_scalar() || !s.args[0].given() || !always_reads(*rest, s.var)) return std::nullopt;
      for_each_part(*rest, [&](expr& e) {
        if (e.var == s.var) e = s.args[0];
      });
      declared.push_back(s.var);
      return rest;
    }
    std::optional<expr> own = rest ? added_by(s) : std::nullopt;
    if (!own || statements.size() == 1) return own;
    return make_typed_call("add", real_type, s.at, {std::move(*own), std::move(*rest)});
  }

  const statement* sink = nullptr;
  std::vector<const variable*> declared;

 private:
  std::optional<expr> added_by(const statement& s) {
    if (s.kind == statement_kind::block) return sum_of(s.body, s.at);
    if (s.kind == statement_kind::if_else) {
      const std::optional<expr> then = added_by(s.body[0]), otherwise = added_by(s.body[1]);
      if (!then || !otherwise) return std::nullopt;
      return expr{.kind = expr_kind::conditional, .at = s.at, .args = {s.args[0], *then, *otherwise}, .of = real_type};
    }
    const bool is_target = s.kind == statement_kind::target_add;
    const expr* term = is_target ? s.args.data() : added_term(s);
    if (!term || !term->of.is_real() || !s.args[0].of.is_real()) return std::nullopt;
    if (sink && (sink->kind != s.kind || (!is_target && !same_expression(sink->args[0], s.args[0]))))
      return std::nullopt;
    sink = &s;
    return !is_target && s.args[1].calls(op::subtract) ? make_typed_call("minus", real_type, s.at, {*term}) : *term;
  }

  int statements_read_ = 0;
};

/// A test that comes out one way up to the position `last`, and the other way after it.
struct cut {
  expr test, last;
  bool holds_first;
};

std::optional<cut> as_cut(const expr& e, const variable* position) {
  const std::string_view symbol = operator_of(e) ? operator_of(e)->symbol : "";
  if (!is_one_of(symbol, "< <= > >=") || !e.args[0].of.is_int() || !e.args[1].of.is_int()) return std::nullopt;
  const std::size_t lesser = symbol[0] == '<' ? 0 : 1;
  // The test holds where this is not positive.
  linear_form excess =
      linear_form(e.args[lesser]).minus(linear_form(e.args[1 - lesser])).plus(linear_form(symbol.size() == 1 ? 1 : 0));
  const std::int64_t factor = excess.take(position);
  expr last = (factor == 1 ? linear_form().minus(excess) : excess.minus(linear_form(1))).spelt(e.at);
  if ((factor != 1 && factor != -1) || mentions(last, position)) return std::nullopt;
  return cut{e, std::move(last), factor == 1};
}

bool add_steady_parts(const summand& whole, const variable* position, const steadiness_test& is_steady, int cuts_left,
                      std::vector<summand>& into) {
  if (is_steady(whole.term)) return into.push_back(whole), true;
  std::optional<cut> found;
  any_part(whole.term, [&](const expr& e) { return !is_steady(e) && (found = as_cut(e, position)).has_value(); });
  if (!found || cuts_left == 0) return false;
  const location at = found->test.at;
  summand before = whole, after = whole;
  before.last = make_typed_call("min", int_type, at, {whole.last, found->last});
  after.first =
      make_typed_call("max", int_type, at, {whole.first, linear_form(found->last).plus(linear_form(1)).spelt(at)});
  replace_in(before.term, found->test, make_int(at, found->holds_first ? 1 : 0));
  replace_in(after.term, found->test, make_int(at, found->holds_first ? 0 : 1));
  return add_steady_parts(before, position, is_steady, cuts_left - 1, into) &&
         add_steady_parts(after, position, is_steady, cuts_left - 1, into);
}

}  // namespace

std::optional<slice_reduction> as_slice_reduction(const expr& call, const variable* position,
                                                  const steadiness_test& is_steady) {
  if (!call.builtin || any_part(call, has_effect)) return std::nullopt;
  slice_reader slices(position, is_steady);
  std::optional<expr> term = term_of_reduction(call, slices);
  if (!term || !slices.first || !slices.count) return std::nullopt;
  if (slices.count->is_constant() && slices.count->constant <= longest_short_slice) return std::nullopt;
  const linear_form but_one = slices.count->minus(linear_form(1));
  if (call.calls(op::mean)) slices.margins.push_back(but_one.spelt(call.at));
  return slice_reduction{{slices.first->spelt(call.at), slices.first->plus(but_one).spelt(call.at), std::move(*term)},
                         call.calls(op::prod)          ? step_kind::running_product
                         : call.calls(op::log_sum_exp) ? step_kind::running_log_sum_exp
                                                       : step_kind::running_total,
                         std::move(slices.margins)};
}

std::optional<summed_loop> as_summed_loop(const statement& loop, const steadiness_test& is_steady) {
  body_reader body;
  const std::optional<expr> term = any_expression(loop, has_effect) ? std::nullopt : body.sum_of(loop.body, loop.at);
  if (!term || !body.sink) return std::nullopt;
  if (body.sink->kind == statement_kind::assign) {
    const expr& place = body.sink->args[0];
    const auto is_in_place = [&](const variable* v) { return mentions(place, v); };
    if (is_in_place(loop.var) || std::ranges::any_of(body.declared, is_in_place) || mentions(*term, root_of(place).var))
      return std::nullopt;
  }
  summed_loop result{body.sink, {}};
  if (!add_steady_parts({loop.args[0], loop.args[1], *term}, loop.var, is_steady, most_cuts, result.parts))
    return std::nullopt;
  const bool differs = result.parts.size() > 1 || !is_steady(loop.args[0]) || !is_steady(loop.args[1]);
  return differs ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace stan_math_like::detail::compiler
