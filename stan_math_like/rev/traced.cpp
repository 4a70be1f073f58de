#include "stan_math_like/rev/traced.hpp"

#include <array>

namespace stan_math_like::detail {

void refuse_traced_value() { throw cannot_record{"it reads the value of a variable"}; }

var operate_on_traced(op code, var a, var b) {
  recording& into = recording::current();
  scalar_graph& scalars = into.scalars;
  const scalar_id left = into.node_of(to_recorded(a)), right = into.node_of(to_recorded(b));
  const scalar_id result = scalars.add(code, left, right);
  std::array<recording::link, 2> links{{{a.id(), scalar_graph::one}, {b.id(), scalar_graph::one}}};
  if (code == op::subtract) {
    links[1].partial = scalars.constant(-1);
  } else if (code == op::multiply) {
    links = {{{a.id(), right}, {b.id(), left}}};
  } else if (code == op::divide && into.options.wants_gradient) {
    links[0].partial = scalars.add(op::divide, scalar_graph::one, right);
    if (is_traced(b.id()))
      links[1].partial = scalars.add(op::negate, scalars.add(op::multiply, result, links[0].partial));
  }
  return from_recorded(into.variable(result, links));
}

bool compare_traced(op code, var a, var b) {
  recording& into = recording::current();
  const scalar_id left = into.node_of(to_recorded(a));
  return into.decide(into.scalars.add(code, left, into.node_of(to_recorded(b))));
}

double fixed_traced_value(var x) {
  recording& into = recording::current();
  const double value = into.scalars.value(into.node_of(to_recorded(x)));
  if (!compare_traced(op::equal, x, constant(value))) refuse_traced_value();
  return value;
}

var select_traced(scalar_id condition, var a, var b) {
  recording& into = recording::current();
  scalar_graph& scalars = into.scalars;
  if (scalars.is_constant(condition)) return scalars.value(condition) != 0 ? a : b;
  if (is_traced(a.id()) && a.id() == b.id()) return a;
  const scalar_id first = into.node_of(to_recorded(a)), second = into.node_of(to_recorded(b));
  const recording::link links[] = {{a.id(), scalars.add(op::not_equal, condition, scalar_graph::zero)},
                                   {b.id(), scalars.add(op::equal, condition, scalar_graph::zero)}};
  return from_recorded(into.variable(scalars.add(op::select, condition, first, second), links));
}

}  // namespace stan_math_like::detail
