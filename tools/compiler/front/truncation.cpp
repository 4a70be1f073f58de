// Rewrites the `T[L, U]` of a `~` into plainer Stan, before it is checked.
#include <algorithm>
#include <span>

#include "tools/compiler/front/checker.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Above this log cdf at the lower bound, the interval lies in the right tail, where only the complement has digits.
constexpr const char* right_tail = "1e-5";

statement add_to_target(expr term) { return {statement_kind::target_add, term.at, {}, {std::move(term)}}; }

statement either(expr test, statement then, std::vector<statement> otherwise) {
  const location at = test.at;
  return {statement_kind::if_else,
          at,
          {},
          {std::move(test)},
          {make_block(at, {std::move(then)}), make_block(at, std::move(otherwise))}};
}

/// `x[i:i]` if `x` has an entry for each variate, else all of `x`.
expr own_part(const expr& x, const type& of, const std::string& index, const expr& variates) {
  const location at = x.at;
  const expr length = library_call(of.is_matrix() ? "rows" : "size", {x}, at), i = make_name(at, index);
  const expr part{expr_kind::index, at, {}, {x, {expr_kind::range, at, {}, {i, i}}}};
  return {expr_kind::conditional, at, {}, {library_call("logical_eq", {length, variates}, at), part, x}};
}

/// Minus infinity in each row that is past the bound, and zero in the others, so that a message can name the row.
expr zero_unless_outside(const expr& variates, const expr& bound, bool is_lower) {
  const location at = variates.at;
  const expr excess = library_call("fdim", {is_lower ? bound : variates, is_lower ? variates : bound}, at);
  return library_call("log1m", {library_call("ceil", {library_call("fmin", {excess, make_int(at, 1)}, at)}, at)}, at);
}

/// 1 if a container among the parameters is as long as the variates, and so tells the cdf of each; else their number.
expr copies_of_cdf(const std::vector<expr>& given, const expr& checked, const expr& variates) {
  const location at = checked.at;
  expr copies = variates;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const type& of = checked.args[i + 1].of;
    for (const std::string_view measure : split(of.is_matrix() ? "rows cols" : "size", ' ')) {
      if (of.rank() == 0) continue;
      const expr length = library_call(std::string(measure), {given[i]}, at);
      copies = {expr_kind::conditional,
                at,
                {},
                {library_call("logical_eq", {length, variates}, at), make_int(at, 1), copies}};
    }
  }
  return copies;
}

}  // namespace

/// Subtracts `copies` times the log of the mass between the bounds, for the parameters `given`.
statement checker::subtract_mass(const statement& s, const std::string& family, bool discrete,
                                 const std::vector<expr>& given, const expr& copies) {
  const location at = s.at;
  const expr &lower = s.args[1], &upper = s.args[2];
  const auto tail = [&](const char* suffix, expr bound) {
    if (!is_function(family + suffix)) files_.fail(at, concat("truncation needs the function '", family, suffix, '\''));
    expr call = make_call(at, family + suffix, given);
    call.args.insert(call.args.begin(), std::move(bound));
    return call;
  };
  const auto subtract = [&](const expr& mass) {
    return add_to_target(
        library_call("minus", {copies.given() ? library_call("multiply", {copies, mass}, at) : mass}, at));
  };
  if (!lower.given()) return subtract(tail("_lcdf", upper));
  const expr below = discrete ? library_call("subtract", {lower, make_int(at, 1)}, at) : lower;
  if (!upper.given()) return subtract(tail("_lccdf", below));

  // A lifted loop computes both sides of a choice, so mirroring the interval saves two cdfs in each row.
  if (const library_function* cdf = find_function(family + "_lcdf");
      cdf && (cdf->traits & trait::symmetric) != 0 && !functions_.contains(cdf->name)) {
    const statement centre{statement_kind::let, at, fresh_name("centre"), {given[given.size() - 2]}};
    const expr middle = make_name(at, centre.name), is_right = library_call("logical_gt", {lower, middle}, at);
    const auto mirrored = [&](const expr& if_right, const expr& if_left) {
      return expr{expr_kind::conditional, at, {}, {is_right, library_call("minus", {if_right}, at), if_left}};
    };
    expr to_end = tail("_lcdf", mirrored(lower, upper)), to_start = tail("_lcdf", mirrored(upper, lower));
    to_end.args[given.size() - 1] = to_start.args[given.size() - 1] = mirrored(middle, middle);
    return make_block(at, {centre, subtract(library_call("log_diff_exp", {to_end, to_start}, at))});
  }
  const statement left{statement_kind::let, at, fresh_name("below"), {tail("_lcdf", below)}};
  expr mass = library_call("log_diff_exp", {tail("_lcdf", upper), make_name(at, left.name)}, at);
  std::vector<type> types;
  for (expr argument : left.args[0].args) {
    check(argument);
    types.push_back(argument.of);
  }
  if (can_call(family + "_lccdf", types)) {
    const expr limit = library_call("minus", {{expr_kind::real, at, right_tail}}, at);
    mass = {expr_kind::conditional,
            at,
            {},
            {library_call("logical_gt", {make_name(at, left.name), limit}, at),
             library_call("log_diff_exp", {tail("_lccdf", below), tail("_lccdf", upper)}, at), mass}};
  }
  return make_block(at, {left, subtract(mass)});
}

/// As in Stan, a cdf that is given containers sums over the variates, and one that is given scalars serves them all.
statement checker::renormalize(const statement& s, const std::string& family, const expr& checked) {
  const location at = s.at;
  const bool discrete = checked.has(trait::discrete), many = !checked.args[0].of.is_scalar();
  const expr variates = library_call("size", {s.args[0].args[0]}, at);
  std::vector<expr> given(s.args[0].args.begin() + 1, s.args[0].args.end());
  const auto is_container = [](const expr& e) { return e.of.rank() > 0; };
  if (std::none_of(checked.args.begin() + 1, checked.args.end(), is_container)) {
    return subtract_mass(s, family, discrete, given, many ? variates : expr{});
  }
  if (!s.args[1].given() || !s.args[2].given()) {
    return subtract_mass(s, family, discrete, given,
                         many && checked.callee ? copies_of_cdf(given, checked, variates) : expr{});
  }

  // A difference of two cdfs is not a sum over the variates, so each needs its own.
  std::vector<type> element_types{discrete ? int_type : real_type};
  for (const expr& e : std::span(checked.args).subspan(1))
    element_types.push_back(is_container(e) ? e.of.element() : e.of);
  const bool by_elements = can_call(family + "_lcdf", element_types);
  if (!by_elements && !many) return subtract_mass(s, family, discrete, given, {});
  if (!by_elements) {
    files_.warn(at, concat('\'', family, "_lcdf' takes no single elements, so it is called for each variate, with a ",
                           "slice of length 1 of each container that is as long as the variate"));
  }
  const std::string index = fresh_name("i");
  std::vector<statement> steps;
  expr count = variates;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!is_container(checked.args[i + 1])) continue;
    steps.push_back({statement_kind::let, at, fresh_name("parameter"), {given[i]}});
    const expr whole = make_name(at, steps.back().name);
    const type& of = checked.args[i + 1].of;
    given[i] = by_elements ? element_of(whole, index) : own_part(whole, of, index, variates);
    if (by_elements) count = library_call(of.is_matrix() ? "rows" : "size", {whole}, at);
  }
  // The mass is checked in part as it is built, so the names must be visible meanwhile.
  const scope names(*this);
  for (statement step : steps) check_statement(step);
  declare({statement_kind::for_range, at, index}, int_type, variable_role::read_only);
  steps.push_back(count_up(at, index, count, {subtract_mass(s, family, discrete, given, {})}));
  return make_block(at, std::move(steps));
}

/// Minus infinity if a variate is outside the bounds; else minus the log of the mass inside them, for each variate.
statement checker::truncation(const statement& s, const std::string& family, const expr& checked) {
  const location at = s.at;
  const expr &variate = s.args[0].args[0], &lower = s.args[1], &upper = s.args[2];
  for (expr bound : {lower, upper}) {
    if (bound.given())
      check_as(bound, checked.has(trait::discrete) ? int_type : real_type, "the bound of a truncation");
  }
  const bool many = !checked.args[0].of.is_scalar();
  statement result = renormalize(s, family, checked);
  const auto guard = [&](const expr& bound, const char* extreme, const char* outside) {
    if (!bound.given()) return;
    const expr test = library_call(outside, {many ? library_call(extreme, {variate}, at) : variate, bound}, at);
    const statement impossible =
        add_to_target(checked.args[0].of.rank() == 1 ? zero_unless_outside(variate, bound, &bound == &lower)
                                                     : library_call("negative_infinity", {}, at));
    result = either(test, impossible, {result});
  };
  guard(upper, "max", "logical_gt");
  guard(lower, "min", "logical_lt");
  return many ? either(library_call("size", {variate}, at), result, {}) : result;
}

}  // namespace stan_math_like::detail::compiler
