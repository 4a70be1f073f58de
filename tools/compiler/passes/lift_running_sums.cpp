// Sums whose terms the iterations of a lifted loop share. Whether that repays depends on the bounds, so each is written
// both ways, and the run chooses (stan_math_like/lanes/running_sums.cpp).
#include "tools/compiler/passes/lane_writer.hpp"

namespace stan_math_like::detail::compiler {

steadiness_test lane_writer::steadiness() const {
  return [this](const expr& e) {
    return !any_part(e, [&](const expr& part) { return has_effect(part) || scope_.varies(part.var); });
  };
}

expr lane_writer::running(step_kind how, const summand& each, const variable* position, expr margin) {
  const lane_scope scope(position);
  lane_writer terms(state_, scope);
  terms.twins_ = twins_;
  terms.position_ = position;
  return make_step(how, each.term.of, each.term.at,
                   {lane(each.first), lane(each.last), std::move(margin), terms.lane(each.term)});
}

expr lane_writer::shares_terms(const expr& first, const expr& last) {
  return make_step(step_kind::shares_terms, int_type, first.at, {lane(first), lane(last)});
}

std::optional<expr> lane_writer::running_reduction(const expr& e) {
  if (has_drawn_) return std::nullopt;
  if (!state_.position) state_.position = state_.form.add_variable("position", int_type, e.at);
  const std::optional<slice_reduction> found = as_slice_reduction(e, state_.position, steadiness());
  if (!found) return std::nullopt;
  const summand& each = found->each;
  expr margin = make_int(e.at, 0), shared;
  try {
    for (const expr& next : found->margins) margin = make_typed_call("min", int_type, e.at, {margin, lane(next)});
    shared = running(found->how, each, state_.position, std::move(margin));
  } catch (const obstacle&) {
    return std::nullopt;
  }
  if (e.calls(op::mean)) {
    const expr count = make_step(step_kind::length, int_type, e.at, {lane(each.first), lane(each.last)});
    shared = make_typed_call("divide", real_type, e.at, {std::move(shared), count});
  }
  shared.of = e.of;
  expr separate = make_step(step_kind::give_up, e.of, e.at, {});
  const std::size_t notes_before = notes.size();
  const auto lengths_before = lengths_;
  try {
    separate = for_each_length(e);
  } catch (const obstacle&) {
    lengths_ = lengths_before;
  }
  notes.resize(notes_before);
  notes.emplace_back(e.at, "running sums, if the slices are long and overlap");
  return expr{.kind = expr_kind::conditional,
              .at = e.at,
              .args = {shares_terms(each.first, each.last), std::move(shared), std::move(separate)},
              .of = e.of,
              .lanes = true};
}

std::optional<statement> lane_writer::running_loop(const statement& s) {
  const std::optional<summed_loop> found = has_drawn_ ? std::nullopt : as_summed_loop(s, steadiness());
  if (!found) return std::nullopt;
  expr total;
  for (const summand& each : found->parts) {
    expr part = running(step_kind::running_total, each, s.var, make_int(s.at, 0));
    total =
        total.given() ? make_typed_call("add", real_type, s.at, {std::move(total), std::move(part)}) : std::move(part);
  }
  const statement& sink = *found->sink;
  statement added =
      sink.kind == statement_kind::assign ? assignment(sink, &total) : statement{sink.kind, sink.at, {}, {total}};
  notes.emplace_back(s.at, "running sums, if it is long");
  return statement{
      statement_kind::if_else, s.at, {}, {shares_terms(s.args[0], s.args[1])}, {make_block(s.at, {std::move(added)})}};
}

}  // namespace stan_math_like::detail::compiler
