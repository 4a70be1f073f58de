#include "stan_math_like/plan/linear_forms.hpp"

#include "stan_math_like/plan/row_classes.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_columns = 96;
constexpr int deepest_form = 200;

void add_to(column_form& form, int column, sym coefficient) {
  const auto [entry, is_new] = form.terms.emplace(column, coefficient);
  if (!is_new) entry->second += coefficient;
}

column_form sum_of_forms(const column_form& a, const column_form& b, double sign_of_b) {
  column_form form;
  for (const auto& [column, coefficient] : a.terms) add_to(form, column, a.scale * coefficient);
  for (const auto& [column, coefficient] : b.terms) add_to(form, column, sign_of_b * (b.scale * coefficient));
  return form;
}

/// `a` times or over `b`, which has one term.
column_form scaled_form(op how, const column_form& a, const column_form& b) {
  const auto [weight, factor] = *b.terms.begin();
  column_form form{.terms = {}, .scale = make_sym(how, {a.scale, b.scale * factor})};
  for (const auto& [column, coefficient] : a.terms)
    add_to(form, make_sym(how, {sym::at(column), sym::at(weight)}).node(), coefficient);
  return form;
}

}  // namespace

const column_form& linear_forms::of(int node, int depth) {
  if (const auto found = forms_.find(node); found != forms_.end()) return found->second;
  column_form form = depth < deepest_form ? find(node, depth + 1) : column_form();
  if (form.terms.size() > most_columns) form.terms.clear();
  return forms_[node] = std::move(form);
}

column_form linear_forms::of_dot(const instruction& dot) {
  column_form form;
  if (!code_[dot.operands[0]].data) return form;
  for (std::int32_t k = 0; k < dot.width; ++k) {
    const int column = code_.add(
        {.code = op::load, .operands = {dot.operands[0]}, .extent = dot.extent, .offset = k * dot.step, .step = 1});
    form.terms[column] =
        sym::at(code_.add({.code = op::load, .operands = {dot.operands[1]}, .offset = dot.offset + k}));
  }
  return form;
}

column_form linear_forms::find(int node, int depth) {
  const instruction what = code_[node];
  if (what.length > 0 && what.data) return {.terms = {{node, 1.0}}};
  if (const auto read = data_read_by(code_, {node}); read && read->only_indices)
    return {.terms = {{code_.constant(1), sym::at(node)}}};
  if (what.code == op::dot) return of_dot(what);
  if (what.code > op::negate) return {};

  const column_form& a = of(what.operands.front(), depth);
  const column_form& b = of(what.operands.back(), depth);
  if (a.terms.empty() || b.terms.empty()) return {};
  if (what.code == op::negate) return {a.terms, -a.scale};
  if (what.code == op::add || what.code == op::subtract) return sum_of_forms(a, b, what.code == op::add ? 1 : -1);
  if (b.terms.size() == 1) return scaled_form(what.code, a, b);
  // Multiplying two sums out could cancel.
  return what.code == op::multiply && a.terms.size() == 1 ? scaled_form(what.code, b, a) : column_form();
}

}  // namespace stan_math_like::detail
