#include "stan_math_like/expr/primitive.hpp"

#include <array>

#include "stan_math_like/expr/ir.hpp"
#include "stan_math_like/expr/sharp_form.hpp"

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

/// The sum of the parts whose flag is `wanted`; no node if there are none.
sym sum_of_terms(const std::vector<sym>& parts, const std::vector<bool>& flags, bool wanted) {
  sym value;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (flags[i] == wanted) value = value.node() < 0 ? parts[i] : make_sym(op::add_term, {value, parts[i]});
  }
  return value;
}

/// `plain`, or the row's sharp form where that is needed. Both lack the same constant, so that the density does not
/// jump where a variable concentration passes from one to the other.
sym sharpened(const primitive& row, const sym* x, kept_terms kept, sym plain, sym dropped) {
  const sharp_form& form = *row.sharp;
  if (dropped.node() < 0) {
    dropped = 0.0;
  } else {
    const sym size = make_sym(op::fabs, {dropped});
    const sym stays = size > largest_dropped && size < rules::limits::infinity();
    if ((kept & form.concentrations) != 0) plain = make_sym(op::add_term, {plain, select(stays, dropped, 0.0)});
    dropped = select(stays, 0.0, dropped);
  }
  if (row.ordinary == nullptr) return plain;
  sym huge = 0.0;
  for (std::size_t i = 0; i < row.arity; ++i) {
    if ((form.concentrations >> i & 1) != 0) huge = huge || x[i] > form.from;
  }
  const sym where = huge && form.inside(x);
  return select(where, form.value(where, x) - dropped, plain);
}

}  // namespace

sym call(const primitive& row, std::span<const sym> arguments, kept_terms kept) {
  const std::vector<sym> parts = row.value(arguments.data()).parts;
  const std::vector<bool> keep = kept == all_terms ? std::vector<bool>(parts.size(), true) : terms_to_keep(row, kept);
  sym value = sum_of_terms(parts, keep, true);
  if (value.node() < 0) return 0.0;
  if (row.sharp != nullptr) value = sharpened(row, arguments.data(), kept, value, sum_of_terms(parts, keep, false));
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
