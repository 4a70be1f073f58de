#include "stan_math_like/rev/traced.hpp"

#include <array>

namespace stan_math_like::detail {
namespace {

/// A sum of products of tangents and their factors, with its links to both.
class tangent_terms {
 public:
  explicit tangent_terms(recording& into) : into_(into) {}

  void add(recorded_value tangent, scalar_id factor) {
    if (!is_traced(tangent.id)) return;
    last_ = into_.node_of(tangent);
    total_ = into_.scalars.add(op::multiply_add, last_, factor, total_);
    link(tangent.id, factor);
  }
  /// The factor is a variable.
  void add(recorded_value tangent, scalar_id factor, tape_id of_factor) {
    add(tangent, factor);
    if (is_traced(tangent.id) && is_traced(of_factor)) link(of_factor, last_);
  }
  void link(tape_id from, scalar_id partial) { links_[count_++] = {from, partial}; }

  scalar_id total() const { return total_; }
  scalar_id last_tangent() const { return last_; }
  recorded_value as(scalar_id node) {
    return count_ == 0 ? recorded_value{0, 0} : into_.variable(node, {links_.data(), count_});
  }

 private:
  recording& into_;
  scalar_id total_ = scalar_graph::zero, last_ = scalar_graph::zero;
  std::array<recording::link, 4> links_{};
  std::size_t count_ = 0;
};

/// `links` are those of `result`, which is the outcome of `code`.
void add_tangent(recording& into, op code, std::span<const recording::link, 2> links, recorded_value result) {
  if (!into.has_tangents() || !is_traced(result.id)) return;
  scalar_graph& scalars = into.scalars;
  const auto [a, b] = std::pair{links[0].from, links[1].from};
  const recorded_value moved_a = into.tangent_of(a), moved_b = into.tangent_of(b);
  tangent_terms terms(into);
  terms.add(moved_a, links[0].partial, code == op::multiply ? b : 0);
  terms.add(moved_b, links[1].partial, code == op::multiply ? a : 0);
  scalar_id node = terms.total();
  if (code == op::select) {
    const auto or_zero = [&](recorded_value x) { return is_traced(x.id) ? into.node_of(x) : scalar_graph::zero; };
    node = scalars.add(op::select, links[0].partial, or_zero(moved_a), or_zero(moved_b));
  } else if (code == op::divide && is_traced(moved_b.id)) {
    const scalar_id by = scalars.add(op::negate, links[0].partial);
    terms.link(result.id, scalars.add(op::multiply, terms.last_tangent(), by));
    terms.link(b, scalars.add(op::multiply, node, by));
  }
  into.set_tangent(result.id, terms.as(node));
}

var with_links(recording& into, op code, scalar_id node, std::span<const recording::link, 2> links) {
  const recorded_value result = into.variable(node, links);
  add_tangent(into, code, links, result);
  return from_recorded(result);
}

}  // namespace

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
  return with_links(into, code, result, links);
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
  return with_links(into, op::select, scalars.add(op::select, condition, first, second), links);
}

}  // namespace stan_math_like::detail
