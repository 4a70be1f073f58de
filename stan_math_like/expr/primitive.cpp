#include "stan_math_like/expr/primitive.hpp"

#include <array>

#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {
namespace {

/// Whether each term depends on an argument in `kept`. The row is expanded over unknowns, so that neither the values
/// of a call nor one variable in two places can change the answer.
std::vector<bool> terms_to_keep(const primitive& row, kept_terms kept) {
  graph scratch;
  const building unknowns(scratch);
  std::array<sym, most_arguments> arguments;
  for (std::size_t i = 0; i < row.arity; ++i) {
    const bool dropped = (kept >> i & 1) == 0;
    arguments[i] =
        sym::at(scratch.add({.code = op::argument, .offset = static_cast<std::int32_t>(i), .data = dropped}));
  }
  std::vector<bool> keep;
  for (const sym term : row.value(arguments.data()).parts) keep.push_back(!scratch[term.node()].data);
  return keep;
}

sym holds(const rule& allowed, sym x) {
  constexpr double infinity = rules::limits::infinity();
  if (allowed.greatest == infinity) return allowed.least == -infinity ? x == x : x >= allowed.least;
  if (allowed.least == -allowed.greatest) return make_sym(op::fabs, {x}) <= allowed.greatest;
  return x >= allowed.least && x <= allowed.greatest;
}

}  // namespace

sym call(const primitive& row, std::span<const sym> arguments, kept_terms kept) {
  const std::vector<sym> parts = row.value(arguments.data()).parts;
  const std::vector<bool> keep = kept == all_terms ? std::vector<bool>(parts.size(), true) : terms_to_keep(row, kept);
  sym value;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (keep[i]) value = value.node() < 0 ? parts[i] : make_sym(op::add_term, {value, parts[i]});
  }
  if (value.node() < 0) return 0.0;
  if (row.whole_valued) return detach(value);
  if (row.partials == nullptr) return value;

  instruction stated{.code = op::stated, .operands = {value.node()}, .row = &row};
  for (const sym argument : arguments) stated.operands.push_back(argument.node());
  return sym::at(current_graph().add(std::move(stated)));
}

std::vector<relation> conditions(const primitive& row, std::span<const sym> arguments) {
  std::vector<relation> all;
  for (std::size_t i = 0; i < row.arguments.size(); ++i) {
    const rule& allowed = row.arguments[i].allowed;
    if (!allowed.must_be.empty()) all.push_back({static_cast<int>(i), allowed.must_be, holds(allowed, arguments[i])});
  }
  if (row.relations != nullptr) {
    for (const relation& next : row.relations(arguments.data()))
      all.push_back({next.argument, next.must_be, next.holds != 0.0});
  }
  return all;
}

}  // namespace stan_math_like::detail
