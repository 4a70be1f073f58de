// Checks expressions other than calls.
#include <algorithm>

#include "tools/compiler/front/checker.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// A variable through which a parameter may reach `e`, if there is one.
const expr* parameter_in(const expr& e) {
  if (!e.of.holds_reals()) return nullptr;
  if ((e.var && !e.var->data_only) || e.kind == expr_kind::target) return &e;
  for (const expr& part : e.args) {
    if (const expr* found = parameter_in(part)) return found;
  }
  return nullptr;
}

}  // namespace

void checker::require_data(const expr& e, std::string_view what) {
  if (block_ == block_kind::generated_quantities) return;
  if (const expr* found = parameter_in(e)) {
    files_.fail(found->at, concat(what, " must be data, but this may depend on a parameter"),
                function_ ? "Mark a function's argument with 'data' to pass it on as data." : "");
  }
}

void checker::convert(expr& e, const type& wanted, std::string_view what) {
  if (e.of == wanted) return;
  if (!promotions(e.of, wanted)) {
    const bool transposed = e.of.is_vector() && wanted.is_vector();
    files_.fail(e.at, concat(what, " must be ", wanted.name(), ", but this is ", e.of.name()),
                transposed ? "Transpose it with '." : "");
  }
  if (e.kind == expr_kind::array_literal || e.kind == expr_kind::tuple_literal) {
    for (std::size_t i = 0; i < e.args.size(); ++i) {
      convert(e.args[i], wanted.dims > 0 ? wanted.element() : wanted.parts[i], what);
    }
    e.of = wanted;
    return;
  }
  expr promoted{.kind = expr_kind::promote, .at = e.at, .of = wanted};
  promoted.args.push_back(std::move(e));
  e = std::move(promoted);
}

void checker::check_as(expr& e, const type& wanted, std::string_view what) {
  check(e);
  convert(e, wanted, what);
}

void checker::check_condition(expr& e) {
  check(e);
  if (!e.of.is_real()) return convert(e, int_type, "a condition");
  warn_of_refusal(files_, e.at, "a real as a condition is old syntax; compare it with 0");
  expr test = make_call(e.at, "logical_neq", {e, make_int(e.at, 0)});
  resolve_call(test);
  e = std::move(test);
}

void checker::check_variable(expr& e) {
  const auto found = visible_.find(e.name);
  if (found == visible_.end()) {
    std::vector<std::string> names;
    names.reserve(declared_.size());
    for (const variable* v : declared_) names.push_back(v->name);
    std::string hint = suggestion(e.name, names);
    if (hint.empty() && is_function(e.name)) hint = "There is a function of that name: call it with parentheses.";
    files_.fail(e.at, concat('\'', e.name, "' is not declared"), hint);
  }
  e.var = found->second;
  e.of = e.var->of;
}

void checker::check_index(expr& e) {
  check(e.args[0]);
  std::vector<bool> kept;
  for (std::size_t i = 1; i < e.args.size(); ++i) {
    expr& index = e.args[i];
    if (index.kind == expr_kind::range) {
      for (expr& bound : index.args) {
        if (bound.given()) check_as(bound, int_type, "the bound of a range");
      }
    } else {
      check(index);
      if (index.of != int_type.with_dims(1)) convert(index, int_type, "an index");
    }
    kept.push_back(!index.of.is_int());
  }

  const type whole = e.args[0].of.real_part();
  if (static_cast<int>(kept.size()) > whole.rank()) {
    files_.fail(e.at, concat("too many indices: ", e.args[0].of.name(), " takes at most ", whole.rank()));
  }
  kept.resize(whole.rank(), true);
  e.of = whole.with_dims(static_cast<int>(std::count(kept.begin(), kept.begin() + whole.dims, true)));
  if (whole.base == base_type::matrix) {
    const bool rows = kept[whole.dims], columns = kept[whole.dims + 1];
    if (!rows || !columns) e.of.base = rows ? base_type::vector : columns ? base_type::row_vector : base_type::real;
  } else if (whole.rank() > whole.dims && !kept.back()) {
    e.of.base = base_type::real;
  }
  if (e.args[0].of.has_complex_base()) e.of = e.of.as_complex();

  // `a[i][j]` is `a[i, j]`, which spares the copy of `a[i]`.
  expr& inner = e.args[0];
  if (inner.kind == expr_kind::index &&
      std::all_of(inner.args.begin() + 1, inner.args.end(), [](const expr& index) { return index.of.is_int(); })) {
    std::vector<expr> joined = std::move(inner.args);
    std::move(e.args.begin() + 1, e.args.end(), std::back_inserter(joined));
    e.args = std::move(joined);
  }
}

type checker::unify(expr* first, expr* last, std::string_view what) {
  type common = first->of;
  for (const expr* e = first; e != last; ++e) {
    const std::optional<type> wider = common_type(common, e->of);
    if (!wider) {
      files_.fail(e->at, concat(what, " must have one type, but this is ", e->of.name(), " after ", common.name()));
    }
    common = *wider;
  }
  for (expr* e = first; e != last; ++e) convert(*e, common, what);
  return common;
}

void checker::check_literal(expr& e) {
  for (expr& part : e.args) check(part);
  if (e.kind == expr_kind::tuple_literal) {
    e.of = {base_type::tuple};
    for (const expr& part : e.args) e.of.parts.push_back(part.of);
  } else if (e.kind == expr_kind::array_literal) {
    const type element = unify(e.args.data(), e.args.data() + e.args.size(), "an array's elements");
    e.of = element.with_dims(element.dims + 1);
  } else {
    e.of = !e.args.empty() && e.args[0].of.real_part() == row_vector_type ? matrix_type : row_vector_type;
    if (std::ranges::any_of(e.args, &type::has_complex_base, &expr::of)) e.of = e.of.as_complex();
    for (expr& part : e.args) convert(part, e.of.element(), "an element in brackets");
  }
}

void checker::check(expr& e) {
  switch (e.kind) {
    case expr_kind::real: e.of = real_type; break;
    case expr_kind::variable: check_variable(e); break;
    case expr_kind::call:
      check_call(e);
      if (e.of.is_void()) files_.fail(e.at, concat("function '", e.name, "' returns no value"));
      break;
    case expr_kind::logical_and:
    case expr_kind::logical_or:
      for (expr& operand : e.args) check_condition(operand);
      e.of = int_type;
      break;
    case expr_kind::conditional:
      check_condition(e.args[0]);
      check(e.args[1]);
      check(e.args[2]);
      e.of = unify(e.args.data() + 1, e.args.data() + 3, "the two values of '?:'");
      break;
    case expr_kind::index: check_index(e); break;
    case expr_kind::tuple_part: {
      check(e.args[0]);
      const type& tuple = e.args[0].of;
      if (!tuple.is_tuple() || e.number < 1 || e.number > static_cast<int>(tuple.parts.size())) {
        files_.fail(e.at, concat(tuple.name(), " has no part ", e.number));
      }
      e.of = tuple.parts[e.number - 1];
      break;
    }
    case expr_kind::array_literal:
    case expr_kind::row_literal:
    case expr_kind::tuple_literal: check_literal(e); break;
    case expr_kind::target:
      if (!may_add_to_target() && block_ != block_kind::transformed_parameters) {
        files_.fail(e.at, "target() is allowed only in the model block and in functions that end in _lp");
      }
      e.of = real_type;
      break;
    default: break;
  }
  if (e.of.dims > max_dimensions) files_.fail(e.at, concat("an array has at most ", max_dimensions, " dimensions"));
}

}  // namespace stan_math_like::detail::compiler
