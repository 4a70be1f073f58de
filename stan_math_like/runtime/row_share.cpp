// A view of some rows would be right for any node. Passing the choice of rows down to the leaves does better: a product
// stays a product of a whole matrix, and the plan sees only the rank's own data.
//
// Start at `share_of_term`; `make_own_rows` holds the rules.
#include "stan_math_like/runtime/row_share.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "stan_math_like/expr/arithmetic.hpp"
#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/runtime/cold_data.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"

namespace stan_math_like::detail {
namespace {

/// Fewer rows cost less than a message does.
constexpr std::size_t least_rows_to_share = 1024;

/// Its own rows if `n` is swept as columns side by side, or those of such a matrix that it only reshapes; else all its
/// elements.
std::size_t natural_rows(const node& n) {
  if (!n.by_columns) return n.size();
  if (n.cols > 1 && n.cols <= few_columns) return n.rows;
  const bool reshapes = n.kind == node_kind::view && n.view.row_step == 1 && n.cols == 1;
  if (!reshapes && n.kind != node_kind::apply) return n.size();
  for (const node* operand : std::span(n.operands, n.arity)) {
    if (operand->by_columns && operand->size() == n.size()) return natural_rows(*operand);
  }
  return n.size();
}

/// 0 if there are too few.
std::size_t rows_to_share(const node& n) {
  const std::size_t rows = n.size() > 0 ? natural_rows(n) : 0;
  return rows >= std::max<std::size_t>(least_rows_to_share, rank_count()) ? rows : 0;
}

bool reads_long_data(const node* n, std::set<const node*>& seen) {
  if (n->scalar || !seen.insert(n).second) return false;
  if (n->kind == node_kind::stored) return n->data_id != 0 && n->size() >= least_rows_to_share;
  // A dense node is computed already.
  return n->kind != node_kind::dense && std::any_of(n->operands, n->operands + n->arity, [&](const node* operand) {
           return reads_long_data(operand, seen);
         });
}

bool is_row(const node& n, const primitive& row) { return n.kind == node_kind::apply && n.row == &row; }

/// Zero on the other ranks, but with the same variables.
array on_first_rank(node* term) {
  if (this_rank() == 0) return share(term);
  const array operands[] = {array::literal(0), share(term), array::literal(0)};
  return build::apply(primitive_of<select_row>, operands);
}

}  // namespace

row_share::row_share(const request& whole) : whole_(whole) {
  if (!ranks_in_step()) return;
  for (const array& term : whole.terms) {
    const array part = share_of_term(term.get());
    terms_.push_back(part ? part : on_first_rank(term.get()));
  }
  for (const check_request& check : whole.checks) checks_.push_back(share_of_check(check));
}

/// No array unless the term is linear in some long sum.
array row_share::share_of_term(node* term) {
  if (const auto found = parts_.find({term, 0}); found != parts_.end()) return found->second;
  array part;
  const bool is_sum = is_row(*term, primitive_of<add_row>) || is_row(*term, primitive_of<subtract_row>) ||
                      is_row(*term, primitive_of<negate_row>);
  const bool is_product = is_row(*term, primitive_of<multiply_row>);
  if (term->kind == node_kind::reduce && reduction(term->variant) == reduction::sum) {
    if (const std::size_t rows = rows_to_share(*term->operands[0])) {
      elements_ += term->operands[0]->size();
      part = build::reduce(reduction::sum, axis::all, own_rows(term->operands[0], rows));
    }
  } else if (is_sum || is_product || is_row(*term, primitive_of<divide_row>)) {
    pooled_vector<array> operands;
    bool any = false;
    for (node* operand : std::span(term->operands, term->arity)) {
      const bool is_linear = is_sum || operands.empty() || (is_product && !any);
      const array inner = is_linear ? share_of_term(operand) : array();
      any |= static_cast<bool>(inner);
      operands.push_back(inner ? inner : is_sum ? on_first_rank(operand) : share(operand));
    }
    if (any) part = build::apply(*term->row, operands, term->variant);
  }
  return parts_[{term, 0}] = part;
}

check_request row_share::share_of_check(const check_request& check) {
  node* const subject = check.subject.get();
  node* const mask = check.mask.get();
  // A mask of another size guards the array as a whole.
  if (mask != nullptr && !mask->scalar && !subject->scalar && mask->size() != subject->size()) return check;
  const std::size_t rows = rows_to_share(subject->scalar && mask != nullptr ? *mask : *subject);
  if (rows == 0) return check;
  return {own_rows(subject, rows), mask != nullptr ? own_rows(mask, rows) : array()};
}

/// Takes `n` as a matrix of `rows` rows, whatever its own shape.
array row_share::own_rows(node* n, std::size_t rows) {
  if (n->scalar) return share(n);
  if (const auto found = parts_.find({n, rows}); found != parts_.end()) return found->second;
  array part = make_own_rows(n, rows);
  return parts_[{n, rows}] = std::move(part);
}

array row_share::make_own_rows(node* n, std::size_t rows) {
  const std::size_t cols = n->size() / rows;
  const std::span<node*> operands(n->operands, n->arity);
  const auto own_rows_of_each = [&] {
    pooled_vector<array> parts;
    for (node* operand : operands) parts.push_back(own_rows(operand, rows));
    return parts;
  };
  const auto is_whole_columns = [&](const node* part) { return part->size() > 0 && part->size() % rows == 0; };
  switch (n->kind) {
    case node_kind::apply: return build::apply(*n->row, own_rows_of_each(), n->variant);
    case node_kind::gather: return build::gather(share(operands[0]), own_rows(operands[1], rows));
    case node_kind::view:
      if (array part = own_rows_of_view(n, rows)) return part;
      break;
    case node_kind::product:
      if (n->rows != rows || operands[0]->size() == 0) break;
      return build::product(own_rows(operands[0], rows), share(operands[1]));
    case node_kind::reduce:
      if (n->rows != rows || operands[0]->size() == 0) break;
      return build::reduce(reduction(n->variant), axis::rowwise, own_rows(operands[0], rows));
    case node_kind::concat:
      if (!std::all_of(operands.begin(), operands.end(), is_whole_columns)) break;
      return build::concat(own_rows_of_each(), own_share(rows).second - own_share(rows).first, cols);
    case node_kind::stored:
      if (array part = n->data_id != 0 ? own_rows_of_data(*n, rows) : array()) {
        splits_data_ = true;
        return part;
      }
      break;
    default: break;
  }
  return window_on(n, rows, cols, {0, 1, static_cast<std::int32_t>(rows)});
}

/// No array if the view's steps cannot be restated for that many rows.
array row_share::own_rows_of_view(node* n, std::size_t rows) {
  node* const source = n->operands[0];
  const std::size_t cols = n->size() / rows;
  const auto height = static_cast<std::int32_t>(rows);
  strides steps = n->view;
  if (n->rows != rows) {
    if (n->rows != 1 && n->cols != 1 && steps.col_step != std::int64_t{steps.row_step} * n->rows) return {};
    if (n->rows == 1) steps.row_step = steps.col_step;
    steps.col_step = cols == 1 ? 0 : steps.row_step * height;
  }
  if (cols == 1) steps.col_step = height;
  const bool picks_columns =
      steps.row_step == 1 && steps.offset % height == 0 && steps.col_step % height == 0 && source->size() % rows == 0;
  if (!picks_columns) return window_on(source, rows, cols, steps);

  array columns = own_rows(source, rows);
  if (columns.cols() == cols && steps.offset == 0 && steps.col_step == height) return columns;
  const auto own = static_cast<std::int32_t>(columns.rows());
  return build::view(columns, own, cols, {steps.offset / height * own, 1, steps.col_step / height * own});
}

/// This rank's rows of the view of `source` that the other arguments describe.
array row_share::window_on(node* source, std::size_t rows, std::size_t cols, strides steps) {
  std::set<const node*> seen;
  splits_data_ = splits_data_ || reads_long_data(source, seen);

  const auto [first, end] = own_share(rows);
  steps.offset += steps.row_step * static_cast<std::int32_t>(first);
  if (cols == 1) steps.col_step = static_cast<std::int32_t>(steps.row_step * static_cast<std::int64_t>(end - first));
  return build::view(share(source), end - first, cols, steps);
}

row_share::total row_share::combine(const finished_run& own) const {
  const plan& program = own.program();
  static packet totals;  // One thread at a time is in step with the other ranks.
  totals.assign({own.results().scalar(program.failures) != 0 ? 1.0 : 0.0, own.results().scalar(program.value)});
  pooled_vector<tape_id> variables;
  for (std::size_t k = 0; k < program.leaves.size(); ++k) {
    const node& leaf = *own.leaf(program.code[program.leaves[k]]);
    for (std::size_t i = 0; i < leaf.size(); ++i) variables.push_back(leaf.id_at(i));
    if (leaf.kind == node_kind::number) {
      totals.push_back(own.results().scalar(program.partials[k]));
    } else {
      const double* const partials = own.results().assembled(program.partials[k]).values();
      totals.insert(totals.end(), partials, partials + leaf.size());
    }
  }
  add_over_ranks(totals, static_cast<double>(elements_));
  return {totals[1], totals[0] != 0, std::move(variables), totals.data() + 2};
}

bool should_divide_rows(const request& whole) {
  constexpr std::size_t most_data_for_every_rank = std::size_t{1} << 20;
  if (!ranks_in_step()) return false;
  std::vector<const node*> open;
  for (const array& x : whole.terms) open.push_back(x.get());
  for (const array& x : whole.outputs) open.push_back(x.get());
  for (std::set<const node*> seen; !open.empty();) {
    const node* const n = open.back();
    open.pop_back();
    if (n->kind == node_kind::stored && n->data_id != 0 && n->size() > most_data_for_every_rank) return true;
    if (n->kind != node_kind::stored && seen.insert(n).second)
      open.insert(open.end(), n->operands, n->operands + n->arity);
  }
  return false;
}

bool some_check_may_fail(std::span<const check_request> checks) {
  const row_share rows({.checks = checks});
  const finished_run run(rows.own_part());
  const bool here = run.results().scalar(run.program().failures) != 0;
  if (!rows.is_divided()) return here;
  packet anywhere{here ? 1.0 : 0.0};
  add_over_ranks(anywhere, 0);
  return anywhere[0] != 0;
}

}  // namespace stan_math_like::detail
