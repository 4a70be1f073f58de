// Rewrites the expressions of a lifted loop. `lane` gives a lane, or scalar code for a part that does not vary.
#include <algorithm>

#include "tools/compiler/passes/lane_writer.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Bounds the time spent on attempts, and the size of the result.
constexpr int most_lane_work = 100000;

expr whole_range(location at) { return {expr_kind::range, at, {}, {expr{}, expr{}}}; }

/// `e` without its operands.
expr top_of(const expr& e) {
  return {.kind = e.kind,
          .at = e.at,
          .name = e.name,
          .number = e.number,
          .symbol = e.symbol,
          .of = e.of,
          .var = e.var,
          .callee = e.callee,
          .builtin = e.builtin,
          .ragged = e.ragged,
          .on_parameters = e.on_parameters,
          .kept = e.kept};
}

expr with_lanes(const expr& e, std::vector<expr> operands) {
  expr result = top_of(e);
  result.args = std::move(operands);
  result.lanes = true;
  return result;
}

/// Whether the last argument is the length of the result.
bool takes_length(const expr& e) {
  return e.builtin && (e.builtin->lifted == on_lanes::part || e.builtin->lifted == on_lanes::repeat);
}

/// For `X[n]`, `X[n, ]`, `row(X, n)` and their transposes: `X` and `n`.
std::optional<std::pair<const expr*, const expr*>> as_row(const expr& e) {
  if (e.calls(op::transpose)) return as_row(e.args[0]);
  if ((e.kind != expr_kind::index && !e.calls(op::row)) || e.args[0].of.rank() != 2 || !e.args[1].of.is_int())
    return {};
  const bool whole = e.args.size() == 2 ||
                     (e.args[2].kind == expr_kind::range && !e.args[2].args[0].given() && !e.args[2].args[1].given());
  return whole ? std::optional(std::pair(e.args.data(), &e.args[1])) : std::nullopt;
}

expr first_of(const expr& range) { return range.args[0].given() ? range.args[0] : make_int(range.at, 1); }

}  // namespace

expr make_step(step_kind step, const type& of, location at, std::vector<expr> operands) {
  return {.kind = expr_kind::lane_step,
          .at = at,
          .args = std::move(operands),
          .of = of,
          .lanes = step != step_kind::size_of && step != step_kind::shares_terms,
          .step = step};
}

expr lane_writer::uniform(const expr& e) {
  if (measures(e) && varies(e.args[0])) return measure(e);
  expr result = top_of(e);
  if (const auto twin = twins_.find(e.var); twin != twins_.end()) result.var = twin->second;
  for (const expr& part : e.args) result.args.push_back(uniform(part));
  return result;
}

/// The size of a lane is the same in all iterations.
expr lane_writer::measure(const expr& e) {
  const expr& measured = e.args[0];
  if (measured.var && scope_.use_of(measured.var)) return e;
  const bool across = e.calls(measured.of == vector_type ? op::cols : op::rows);
  if (across && !measured.var) throw obstacle{e.at, concat('\'', e.name, "' measures a computed vector across")};
  return across ? make_int(e.at, 1) : make_step(step_kind::size_of, int_type, e.at, {lane(measured)});
}

expr lane_writer::on_lane_operands(const expr& e) {
  expr result = with_lanes(e, {});
  for (const expr& part : e.args) result.args.push_back(lane(part));
  return result;
}

std::vector<expr> lane_writer::subscripts(const std::vector<const expr*>& indices) {
  std::vector<expr> items;
  for (const expr* index : indices) {
    if (index->kind == expr_kind::range && varies(*index)) {
      const expr first = index->args[0].given() ? lane(index->args[0]) : make_int(index->at, 1);
      items.push_back(make_step(step_kind::count_from, int_type.with_dims(1), index->at, {first, length_of(*index)}));
    } else {
      items.push_back(index->kind == expr_kind::range ? uniform(*index) : lane(*index));
    }
  }
  return items;
}

expr lane_writer::indexed(const expr& like, const expr& container, const std::vector<const expr*>& indices) {
  std::vector<expr> parts = subscripts(indices);
  const bool is_output = scope_.is_output(container.var);
  parts.insert(parts.begin(), is_output           ? read_of(twins_.at(container.var), container.at)
                              : varies(container) ? lane(container)
                                                  : uniform(container));
  return {.kind = expr_kind::index, .at = like.at, .args = std::move(parts), .of = like.of, .lanes = true};
}

expr lane_writer::element(const expr& e) {
  std::vector<const expr*> indices = indices_of(e);
  const bool own = scope_.use_of(e.args[0].var) == outer_use::own_elements;
  const expr* choosing = own ? scope_.choosing_index(e) : nullptr;
  if (!choosing) return indexed(e, e.args[0], indices);
  const expr whole = whole_range(e.at);
  std::replace(indices.begin(), indices.end(), choosing, &whole);
  expr own_elements = indexed(e, e.args[0], indices);
  own_elements.of = e.of.with_dims(1);
  return with_lanes(e, {std::move(own_elements), lane(*choosing)});
}

/// A range or a size that makes a container among the operands of `e` differ in length between iterations.
const expr* lane_writer::varying_extent(const expr& e) const {
  for (const expr& part : e.args) {
    const bool is_size = takes_length(e) && &part == &e.args.back();
    const bool is_range = part.kind == expr_kind::range && part.args[1].given();
    if ((is_size || is_range) && varies(part) && !lengths_.contains(&part)) return &part;
    if (part.of.rank() == 0 || part.kind == expr_kind::conditional) continue;
    if (const expr* found = varying_extent(part)) return found;
  }
  return nullptr;
}

expr lane_writer::length_of(const expr& extent) const {
  const auto found = lengths_.find(&extent);
  if (found == lengths_.end()) throw obstacle{extent.at, "a container's length differs between iterations"};
  return read_of(found->second, extent.at);
}

/// The lanes would give up, since whether they go on must not hang on what they have drawn.
void lane_writer::check_steering(const expr& length) const {
  if (has_drawn_ && varies(length))
    throw obstacle{length.at, "a length differs between iterations after a random draw"};
}

/// A call that gives a scalar, computed once for each length that its containers take.
expr lane_writer::for_each_length(const expr& e) {
  const expr* extent = varying_extent(e);
  if (!extent) return call(e);
  if (any_part(*extent, has_effect)) throw obstacle{extent->at, "the bound of a slice has an effect"};
  check_steering(*extent);
  expr result{.kind = expr_kind::for_each_value, .at = e.at, .of = e.of, .lanes = true};
  result.args.push_back(extent->kind != expr_kind::range ? lane(*extent)
                                                         : make_step(step_kind::length, int_type, e.at,
                                                                     {lane(first_of(*extent)), lane(extent->args[1])}));
  result.var = lengths_[extent] = state_.form.add_variable("length", int_type, e.at);
  result.args.push_back(for_each_length(e));
  lengths_.erase(extent);
  notes.emplace_back(extent->at, "computed once for each length of the slice, if they are few and short");
  return result;
}

expr lane_writer::scalar_call(const expr& e) {
  if (std::optional<expr> sum = prefix_sum(e)) return std::move(*sum);
  if (std::optional<expr> shared = running_reduction(e)) return std::move(*shared);
  return for_each_length(e);
}

/// `sum(x[first:last])`, where only `last` varies. It needs no look at the bounds, which may be drawn.
std::optional<expr> lane_writer::prefix_sum(const expr& e) {
  if (!e.calls(op::sum) || e.args[0].kind != expr_kind::index || e.args[0].args[0].of.rank() != 1) return std::nullopt;
  const expr &container = e.args[0].args[0], &slice = e.args[0].args[1];
  if (varies(container) || slice.kind != expr_kind::range || varies(slice.args[0])) return std::nullopt;
  return make_step(step_kind::sum_between, e.of, e.at,
                   {uniform(container), uniform(first_of(slice)), lane(slice.args[1])});
}

std::optional<expr> lane_writer::multi_normal(const expr& e) {
  const on_lanes how = e.builtin->lifted;
  if ((how != on_lanes::by_factor && how != on_lanes::by_covariance) || varies(e.args[2])) return std::nullopt;
  expr factor = uniform(e.args[2]);
  if (how == on_lanes::by_covariance)
    factor = make_typed_call("cholesky_decompose", matrix_type, e.at, {std::move(factor)});
  expr density =
      make_typed_call("multi_normal_cholesky_lpdf", e.of, e.at, {lane(e.args[0]), lane(e.args[1]), std::move(factor)});
  density.kept = e.kept;
  return density;
}

/// Products in which one side is the same for all iterations.
std::optional<expr> lane_writer::product(const expr& e) {
  if (!e.calls(op::multiply) && !e.calls(op::dot_product)) return std::nullopt;
  for (const int side : {0, 1}) {
    const expr &fixed = e.args[side], &other = e.args[1 - side];
    if (varies(fixed) || other.of.rank() != 1) continue;
    if (fixed.of.is_matrix()) {
      return make_step(side == 0 ? step_kind::matrix_times : step_kind::times_matrix, e.of, e.at,
                       {uniform(fixed), lane(other)});
    }
    const auto row = as_row(other);
    if (e.of.is_real() && row && !varies(*row->first) && row->first->of.holds_reals()) {
      return make_step(step_kind::row_times, e.of, e.at, {uniform(*row->first), lane(*row->second), uniform(fixed)});
    }
  }
  if (!e.of.is_real() || e.args[0].of.is_scalar()) return std::nullopt;
  return make_typed_call("dot_product", e.of, e.at, {lane(e.args[0]), lane(e.args[1])});
}

/// Functions that stand for indexing or repetition.
std::optional<expr> lane_writer::selection(const expr& e) {
  const expr whole = whole_range(e.at);
  if (e.calls(op::row)) return indexed(e, e.args[0], {&e.args[1]});
  if (e.calls(op::col)) return indexed(e, e.args[0], {&whole, &e.args[1]});
  if (!takes_length(e)) return std::nullopt;
  const expr& extent = e.args.back();
  expr length = varies(extent) ? length_of(extent) : uniform(extent);
  std::vector<expr> operands;
  for (std::size_t i = 0; i + 1 < e.args.size(); ++i) operands.push_back(lane(e.args[i]));
  operands.push_back(std::move(length));
  if (e.builtin->lifted == on_lanes::part) return with_lanes(e, std::move(operands));
  return make_step(step_kind::repeat, e.of, e.at, std::move(operands));
}

expr lane_writer::user_call(const expr& e) {
  expr result = with_lanes(e, {});
  for (const expr& argument : e.args) result.args.push_back(varies(argument) ? lane(argument) : uniform(argument));
  result.callee = copy_on_lanes(e);
  notes.emplace_back(e.at, concat('\'', e.name, "' is inlined"));
  return result;
}

expr lane_writer::call(const expr& e) {
  has_drawn_ |= e.has(trait::draws);
  if (e.callee) return user_call(e);
  if (e.has(trait::draws)) {
    if (e.builtin->lifted == on_lanes::same) return on_lane_operands(e);
    throw obstacle{e.at, concat('\'', e.name, "' makes one draw at a time")};
  }
  for (const auto special : {&lane_writer::product, &lane_writer::selection, &lane_writer::multi_normal}) {
    if (std::optional<expr> result = (this->*special)(e)) return std::move(*result);
  }
  const auto refuse = [&] { return obstacle{e.at, concat('\'', e.name, "' has no fused form for these arguments")}; };
  if (e.passes_function() || std::ranges::any_of(e.args, [](const expr& a) { return a.of.rank() > 1; })) throw refuse();

  expr result = on_lane_operands(e);
  const on_lanes how = e.builtin->lifted;
  if (how == on_lanes::identity) return std::move(result.args[0]);
  if (how == on_lanes::join) return make_step(step_kind::join, e.of, e.at, std::move(result.args));
  if (e.calls(op::logical_negation)) {
    return make_typed_call("logical_eq", e.of, e.at, {std::move(result.args[0]), make_int(e.at, 0)});
  }
  if (e.calls_family()) {
    if (std::ranges::all_of(e.args, [](const expr& a) { return a.of.is_scalar(); })) return result;
    result.of = real_type.with_dims(1);
    return make_typed_call(e.builtin->part_of_family == "cdf" ? "prod" : "sum", e.of, e.at, {std::move(result)});
  }
  const bool has_form = operator_of(e) || e.has(trait::divides) || e.is_elementwise() || how == on_lanes::same ||
                        (how == on_lanes::same_for_one && e.args[0].of.is_int());
  if (!has_form) throw refuse();
  return result;
}

expr lane_writer::lane(const expr& e) {
  if (++state_.work > most_lane_work) throw obstacle{e.at, "the program has too much code in loops"};
  if (e.of.rank() > 1 || e.of.base == base_type::tuple) {
    throw obstacle{e.at, concat("each iteration works on a whole ", e.of.name())};
  }
  if (!varies(e)) return uniform(e);
  switch (e.kind) {
    case expr_kind::variable:
      if (e.var == position_) return make_step(step_kind::counter, int_type, e.at, {make_int(e.at, 0)});
      return read_of(twins_.at(e.var), e.at);
    // An element that is read has no negative zero to mend.
    case expr_kind::promote: return e.args[0].kind == expr_kind::index ? lane(e.args[0]) : on_lane_operands(e);
    case expr_kind::call: return e.of.is_scalar() ? scalar_call(e) : call(e);
    case expr_kind::index: return element(e);
    case expr_kind::logical_and:
    case expr_kind::logical_or:
    case expr_kind::conditional: return on_lane_operands(e);
    case expr_kind::array_literal:
    case expr_kind::row_literal: return make_step(step_kind::join, e.of, e.at, on_lane_operands(e).args);
    case expr_kind::target: throw obstacle{e.at, "it reads the target"};
    default: throw obstacle{e.at, "it indexes an array of tuples"};
  }
}

}  // namespace stan_math_like::detail::compiler
