// Each array is asked for its element at a position, and passes the question on to its operands. So a view or a gather
// costs nothing: it only changes the position at which the leaves are read. An array is built in memory only where
// that is cheaper than computing its elements again, or where it cannot answer for one element at a time.
//
// Start at `lowering::compute`.
#include "stan_math_like/plan/lower.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "stan_math_like/plan/position.hpp"

namespace stan_math_like::detail {
namespace {

/// How often an array is computed again at other positions before it is built in memory.
constexpr int most_even_visits = 2 * few_columns;
constexpr int most_computed_visits = 2;

/// Whether a view's element i is its source's element `offset + step * i`; if so, the step.
std::pair<bool, std::int64_t> flat_step_of(const node& view) {
  if (view.rows == 1) return {true, view.view.col_step};
  return {view.cols == 1 || view.view.col_step == std::int64_t{view.view.row_step} * view.rows, view.view.row_step};
}

/// Positions that together cover the array once.
std::vector<position> sweeps_over(const node& n) {
  if (n.size() == 0) return {};
  if (!n.by_columns || n.rows == 1 || n.cols > few_columns) return {position::even(0, 1, n.size())};
  std::vector<position> columns;
  for (std::int64_t c = 0; c < n.cols; ++c) columns.push_back(position::even(c * n.rows, 1, n.rows));
  return columns;
}

sym identity(reduction how) {
  if (how == reduction::max) return -std::numeric_limits<double>::infinity();
  return how == reduction::sum ? 0.0 : 1.0;
}

sym combine(reduction how, sym a, sym b) {
  if (how == reduction::max) return select(a != a, a, make_sym(op::maximum, {a, b}));
  return how == reduction::sum ? a + b : a * b;
}

class lowering {
 public:
  lowering(graph& code, const signature& leaves, const std::vector<bool>& fixed)
      : code_(code), leaves_(leaves), fixed_(fixed) {}

  sym at(const node* n, position where) {
    if (n->size() == 1) where = {};
    const std::pair key{n, where};
    if (const auto found = elements_.find(key); found != elements_.end()) return found->second;
    const bool too_often =
        n->arity > 0 && ++visits_[{n, where.is_even()}] > (where.is_even() ? most_even_visits : most_computed_visits);
    const sym value = too_often ? read(built(n), where) : compute(*n, where);
    return elements_[key] = value;
  }

  int leaf(const node* n) {
    const int which = leaves_.position_of(n);
    const bool active = leaves_.has_gradient() && n->differentiable;
    if (n->kind == node_kind::number) {
      return fixed_[which] ? code_.constant(n->number, true)
                           : code_.add({.code = op::argument, .offset = which, .active = active});
    }
    return code_.add({.code = op::input,
                      .extent = static_cast<std::uint32_t>(n->size()),
                      .offset = which,
                      .data = n->data_id != 0,
                      .active = active});
  }

  /// A new array with the elements of `n`.
  int assembled(const node* n) {
    std::vector<int> writes;
    add_stores(*n, 0, writes);
    return assemble(*n, writes);
  }

  /// Zero if the check passes.
  sym failures(const check_request& check) {
    const node& subject = *check.subject.get();
    const node* mask = check.mask.get();
    if (subject.size() == 0 || (mask != nullptr && mask->size() == 0)) return 0.0;
    // A mask of another size guards the array as a whole.
    const bool by_element = mask != nullptr && (subject.scalar || mask->scalar || mask->size() == subject.size());
    sym count = 0.0;
    for (const position& where : sweeps_over(subject.scalar && by_element ? *mask : subject)) {
      for (const relation& next : conditions(*subject.row, operands_at(subject, where))) {
        const sym passes = by_element ? select(at(mask, where), next.holds, 1.0) : next.holds;
        count += hidden_constant(std::max(where.extent, 1U)) - sink(op::sum, passes, where.extent);
      }
    }
    if (mask == nullptr || by_element) return count;
    const position all = position::even(0, 1, mask->size());
    return count * sink(op::sum, at(mask, all) != 0.0, all.extent);
  }

 private:
  sym sink(op how, sym value, std::uint32_t extent) {
    return sym::at(code_.add({.code = how, .operands = {value.node()}, .extent = extent}));
  }

  int assemble(const node& n, const std::vector<int>& writes) {
    return code_.add({.code = op::assemble, .operands = writes, .extent = static_cast<std::uint32_t>(n.size())});
  }

  int store(sym value, const position& where) {
    return code_.add({.code = op::store,
                      .operands = {value.node()},
                      .extent = where.extent,
                      .offset = static_cast<std::int32_t>(where.offset),
                      .step = static_cast<std::int32_t>(where.step)});
  }

  sym read(int array, const position& where) {
    if (!where.is_even()) return sym::at(code_.add(op::gather, {array, where.computed}));
    return sym::at(code_.add({.code = op::load,
                              .operands = {array},
                              .extent = where.extent,
                              .offset = static_cast<std::int32_t>(where.offset),
                              .step = static_cast<std::int32_t>(where.step)}));
  }

  std::vector<sym> operands_at(const node& n, const position& where) {
    std::vector<sym> values;
    for (const node* operand : std::span(n.operands, n.arity)) values.push_back(at(operand, where));
    return values;
  }

  /// NaN goes to 0.
  static sym clamped(sym index, std::size_t size) {
    const sym from_zero = make_sym(op::maximum, {detach(index), 0.0});
    return make_sym(op::minimum, {from_zero, hidden_constant(static_cast<double>(size) - 1)});
  }

  void add_stores(const node& n, std::int64_t shift, std::vector<int>& writes) {
    if (n.kind != node_kind::concat) {
      for (const position& where : sweeps_over(n))
        writes.push_back(store(computed_once(n, where), where.scaled(1, shift)));
      return;
    }
    for (const node* part : std::span(n.operands, n.arity)) {
      add_stores(*part, shift, writes);
      shift += static_cast<std::int64_t>(part->size());
    }
  }

  /// As `at`, for use while `n` itself is being built.
  sym computed_once(const node& n, const position& where) {
    const std::pair key{&n, where};
    if (const auto found = elements_.find(key); found != elements_.end()) return found->second;
    const sym value = compute(n, where);
    return elements_[key] = value;
  }

  /// The array in memory, made once.
  int built(const node* n) {
    if (n->kind == node_kind::stored) return leaf(n);
    if (n->kind == node_kind::view && n->view.offset == 0 &&
        flat_step_of(*n) == std::pair<bool, std::int64_t>{true, 1} && n->size() == n->operands[0]->size()) {
      return built(n->operands[0]);
    }
    if (const auto found = arrays_.find(n); found != arrays_.end()) return found->second;
    int array = 0;
    if (n->kind == node_kind::scatter) {
      array = scattered(*n);
    } else if (n->kind == node_kind::dense) {
      array = stated(*n);
    } else if (n->kind == node_kind::reduce && !n->scalar && !is_short_row_reduction(*n)) {
      array = reduced_rows(*n);
    } else if (n->kind == node_kind::product) {
      array = multiplied(*n);
    } else {
      array = assembled(n);
    }
    return arrays_[n] = array;
  }

  int multiplied(const node& n) {
    std::vector<int> writes;
    for (std::int64_t c = 0; c < n.cols; ++c) {
      const position column = position::even(c * n.rows, 1, n.rows);
      writes.push_back(store(computed_once(n, column), column));
    }
    return assemble(n, writes);
  }

  int stated(const node& n) {
    std::vector<int> operands;
    for (const node* operand : std::span(n.operands, n.arity)) operands.push_back(built(operand));
    const auto side = [](std::size_t count) { return static_cast<std::int32_t>(count); };
    // In a product, the first argument has the result's rows on one side, and the length of the sums on the other.
    const dense_sides sides{side(n.rows), side(n.cols), side(n.operands[1]->size() / n.rows)};
    return code_.add({.code = op::stated_array,
                      .operands = operands,
                      .extent = static_cast<std::uint32_t>(n.size()),
                      .rule = n.rule,
                      .sides = sides});
  }

  int scatter(sym value, sym index, std::uint32_t extent) {
    return code_.add({.code = op::scatter, .operands = {value.node(), index.node()}, .extent = extent});
  }

  int scattered(const node& n) {
    std::vector<int> writes;
    for (const position& where : sweeps_over(*n.operands[1])) {
      writes.push_back(scatter(at(n.operands[0], where), clamped(at(n.operands[1], where), n.size()), where.extent));
    }
    return assemble(n, writes);
  }

  /// Splits a sum into its terms, and takes uniform factors out, so that each part can be hoisted or merged by itself.
  sym summed(sym value, std::uint32_t extent, sym mask) {
    const instruction what = code_[value.node()];
    const auto operand = [&](int k) { return sym::at(what.operands[k]); };
    const bool masked = !code_.is_constant(mask.node(), 1);
    if (what.code == op::add_term) return summed(operand(0), extent, mask) + summed(operand(1), extent, mask);
    if (what.code == op::negate) return -summed(operand(0), extent, mask);
    if (what.code == op::select && code_.is_constant(what.operands[2], 0))
      return summed(operand(1), extent, mask && operand(0));
    if (what.code == op::multiply && what.length > 0 && !masked) {
      for (const int k : {0, 1}) {
        if (code_[what.operands[k]].code == op::constant) return operand(k) * summed(operand(1 - k), extent, mask);
      }
    }
    return sink(op::sum, select(mask, value, 0.0), extent);
  }

  sym reduced(reduction how, const node* source, const position& where) {
    const sym value = at(source, where);
    if (how == reduction::sum) return summed(value, where.extent, 1.0);
    return sink(how == reduction::max ? op::largest : op::product, value, where.extent);
  }

  static bool is_short_row_reduction(const node& n) {
    return n.operands[0]->cols <= few_columns && (n.operands[0]->cols <= n.rows || n.operands[0]->by_columns);
  }

  /// With many rows and many columns, rev/operations.cpp asks for sums only.
  int reduced_rows(const node& n) {
    const node* source = n.operands[0];
    std::vector<int> writes;
    if (n.rows <= few_columns) {
      for (std::int64_t r = 0; r < n.rows; ++r) {
        writes.push_back(store(reduced(reduction(n.variant), source, position::even(r, n.rows, source->cols)), {r}));
      }
    } else {
      const position all = position::even(0, 1, source->size());
      writes.push_back(scatter(at(source, all), all.row_and_column(n.rows, source->cols).first.value(), all.extent));
    }
    return assemble(n, writes);
  }

  sym compute_reduction(const node& n, const position& where) {
    const auto how = reduction(n.variant);
    const node* source = n.operands[0];
    std::vector<sym> parts;
    if (n.scalar) {
      for (const position& sweep : sweeps_over(*source)) parts.push_back(reduced(how, source, sweep));
    } else if (is_short_row_reduction(n)) {
      for (std::int64_t c = 0; c < source->cols; ++c) parts.push_back(at(source, where.scaled(1, c * n.rows)));
    } else {
      return read(built(&n), where);
    }
    sym total = parts.empty() ? identity(how) : parts[0];
    for (std::size_t k = 1; k < parts.size(); ++k) total = combine(how, total, parts[k]);
    return total;
  }

  sym compute_product(const node& n, const position& where) {
    const node* left = n.operands[0];
    const node* right = n.operands[1];
    const std::int64_t inner = left->cols;
    const auto [row, column] = where.row_and_column(n.rows, n.cols);
    const bool down_a_column = row.is_even() && row.offset == 0 && row.step == 1 && column == position{column.offset};
    if (down_a_column && !left->differentiable && inner > 2) {
      return sym::at(code_.add({.code = op::dot,
                                .operands = {built(left), built(right)},
                                .extent = row.extent,
                                .offset = static_cast<std::int32_t>(column.offset * inner),
                                .step = static_cast<std::int32_t>(n.rows),
                                .width = static_cast<std::int32_t>(inner)}));
    }
    if (inner > static_cast<std::int64_t>(few_columns) && n.rows > 1) return read(built(&n), where);
    sym total = 0.0;
    for (std::int64_t k = 0; k < inner; ++k) {
      total += at(left, row.scaled(1, k * n.rows)) * read(built(right), column.scaled(inner, k));
    }
    return total;
  }

  sym compute_gather(const node& n, const position& where) {
    const node* source = n.operands[0];
    if (source->size() == 0) return std::numeric_limits<double>::quiet_NaN();
    const sym index = clamped(at(n.operands[1], where), source->size());
    const position there = position::of(index);
    if (source->size() > 1 && (source->size() <= code_[index.node()].length || source->by_columns))
      return read(built(source), there);
    return at(source, there);
  }

  sym compute_concat(const node& n, const position& where) {
    std::int64_t start = 0;
    for (const node* part : std::span(n.operands, n.arity)) {
      const std::int64_t end = start + static_cast<std::int64_t>(part->size());
      if (where.is_even() && where.bounds().first >= start && where.bounds().second < end)
        return at(part, where.scaled(1, -start));
      start = end;
    }
    return read(built(&n), where);
  }

  sym compute_apply(const node& n, const position& where) {
    const std::vector<sym> arguments = operands_at(n, where);
    if (n.variant != first_broken_condition) return call(*n.row, arguments, n.variant);
    const std::vector<relation> all = conditions(*n.row, arguments);
    sym first = 0.0;
    for (std::size_t k = all.size(); k-- > 0;) first = select(all[k].holds, first, static_cast<double>(k + 1));
    return first;
  }

  sym compute(const node& n, const position& where) {
    switch (n.kind) {
      case node_kind::stored:
      case node_kind::dense:
      case node_kind::scatter: return read(built(&n), where);
      case node_kind::number: return sym::at(leaf(&n));
      case node_kind::literal: return n.number;
      case node_kind::iota: return where.value();
      case node_kind::apply: return compute_apply(n, where);
      case node_kind::gather: return compute_gather(n, where);
      case node_kind::reduce: return compute_reduction(n, where);
      case node_kind::product: return compute_product(n, where);
      case node_kind::concat: return compute_concat(n, where);
      case node_kind::view: break;
    }
    if (const auto [is_flat, step] = flat_step_of(n); is_flat)
      return at(n.operands[0], where.scaled(step, n.view.offset));
    const auto [row, column] = where.row_and_column(n.rows, n.cols);
    const position there = row.scaled(n.view.row_step, n.view.offset) + column.scaled(n.view.col_step, 0);
    const node* source = n.operands[0];
    const bool repeats = source->size() > 1 && source->size() < n.size();
    return !there.is_even() && (repeats || source->by_columns) ? read(built(source), there) : at(source, there);
  }

  graph& code_;
  const signature& leaves_;
  const std::vector<bool>& fixed_;
  std::map<std::pair<const node*, position>, sym> elements_;
  std::map<std::pair<const node*, bool>, int> visits_;
  std::map<const node*, int> arrays_;
};

}  // namespace

rooted_graph lower_request(const request& asked, const signature& leaves, const std::vector<bool>& fixed) {
  rooted_graph result;
  const building elements(result.code);
  lowering lower(result.code, leaves, fixed);

  sym value = 0.0;
  for (const array& term : asked.terms) value += lower.at(term.get(), {});
  result.value = value.node();
  for (const array& output : asked.outputs) result.outputs.push_back(lower.assembled(output.get()));
  sym failures = 0.0;
  for (const check_request& check : asked.checks) failures += lower.failures(check);
  result.failures = failures.node();

  for (const std::vector<node*>* list : {&leaves.numbers(), &leaves.inputs()}) {
    for (const node* n : *list) {
      if (leaves.has_gradient() && n->differentiable) result.leaves.push_back(lower.leaf(n));
    }
  }
  return result;
}

}  // namespace stan_math_like::detail
