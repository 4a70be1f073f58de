// Each array is asked for its element at a position, and passes the question on to its operands. So a view or a gather
// costs nothing: it only changes the position at which the leaves are read. An array is built in memory only where
// that is cheaper than computing its elements again, or where it cannot answer for one element at a time.
//
// Start at `lowering::compute`.
#include "stan_math_like/plan/lower.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

#include "stan_math_like/plan/position.hpp"

namespace stan_math_like::detail {
namespace {

/// How often an array is computed again at other positions before it is built in memory.
constexpr int most_even_visits = 2 * few_columns;
constexpr int most_computed_visits = 2;

/// A node's sizes. Of its own fields, only what the signature's structure holds may decide what is computed; the rest
/// may still choose between two ways to compute the same.
struct node_sizes {
  amount rows;
  amount cols;
  amount offset{};    // Of a view.
  amount col_step{};  // Likewise.

  amount size() const { return rows * cols; }
};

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
  lowering(graph& code, const signature& leaves, const std::vector<bool>& fixed, const size_pattern* pattern)
      : code_(code), leaves_(leaves), fixed_(fixed), pattern_(pattern) {
    if (pattern != nullptr) places_ = leaves.places_of_sizes();
  }

  sym at(const node* n, position where) {
    if (n->size() == 1) where = {};
    const std::pair key{n, where};
    if (const auto found = elements_.find(key); found != elements_.end()) return found->second;
    // A product with open rows asks for each column of its left factor in turn.
    const bool is_free =
        n->arity == 0 || (n->kind == node_kind::view && n->operands[0]->arity == 0 && !sizes_of(*n).rows.is_fixed());
    const bool too_often =
        !is_free && ++visits_[{n, where.is_even()}] > (where.is_even() ? most_even_visits : most_computed_visits);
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
                      .extent = size_of(*n).extent(),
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
        count += sym::at(add_extent(code_, std::max(where.extent, 1U))) - sink(op::sum, passes, where.extent);
      }
    }
    if (mask == nullptr || by_element) return count;
    const position all = all_of(*mask);
    return count * sink(op::sum, at(mask, all) != 0.0, all.extent);
  }

 private:
  node_sizes sizes_of(const node& n) const {
    const bool is_view = n.kind == node_kind::view;
    node_sizes sizes{n.rows, n.cols, is_view ? n.view.offset : 0, is_view ? n.view.col_step : 0};
    const auto found = places_.find(&n);
    if (found == places_.end()) return sizes;
    std::size_t next = found->second;
    if (!n.scalar) (n.rows == 1 ? sizes.cols : sizes.rows) = (*pattern_)[next++];
    if (is_view) sizes.offset = (*pattern_)[next++];
    if (is_view && n.rows != 1 && n.cols != 1) sizes.col_step = (*pattern_)[next];
    return sizes;
  }
  amount size_of(const node& n) const { return sizes_of(n).size(); }
  position all_of(const node& n) const { return position::even(0, 1, size_of(n).extent()); }
  position column_of(const node& n, std::int64_t c) const {
    const amount rows = sizes_of(n).rows;
    return position::even(rows * c, 1, rows.extent());
  }

  /// The step, if a view's element i is its source's element `offset + step * i`.
  std::optional<std::int64_t> flat_step_of(const node& view) const {
    if (view.rows == 1) return view.view.col_step;
    const node_sizes sizes = sizes_of(view);
    if (view.cols == 1 || sizes.col_step == sizes.rows * view.view.row_step) return view.view.row_step;
    return std::nullopt;
  }

  /// Positions that together cover the array once.
  std::vector<position> sweeps_over(const node& n) const {
    if (n.size() == 0) return {};
    if (!n.by_columns && sizes_of(n).rows.is_fixed()) return {all_of(n)};
    if (n.rows == 1 || n.cols > few_columns) return {all_of(n)};
    std::vector<position> columns;
    for (std::int64_t c = 0; c < n.cols; ++c) columns.push_back(column_of(n, c));
    return columns;
  }

  sym sink(op how, sym value, std::uint32_t extent) {
    return sym::at(code_.add({.code = how, .operands = {value.node()}, .extent = extent}));
  }

  int assemble(const node& n, const std::vector<int>& writes) {
    return code_.add({.code = op::assemble, .operands = writes, .extent = size_of(n).extent()});
  }

  /// A load or a store.
  int access(op how, int operand, const position& where) {
    instruction what{
        .code = how, .operands = {operand}, .extent = where.extent, .step = static_cast<std::int32_t>(where.step)};
    if (where.offset.is_fixed()) {
      what.offset = static_cast<std::int32_t>(where.offset.known());
    } else {
      what.operands.push_back(where.offset.value().node());
    }
    return code_.add(std::move(what));
  }

  /// Scalar code has no shifts.
  static bool needs_index(const position& where) {
    return !where.is_even() || (where.extent == 0 && !where.offset.is_fixed());
  }

  int store(sym value, const position& where) {
    return needs_index(where) ? scatter(value, where.value(), 0) : access(op::store, value.node(), where);
  }

  sym read(int array, const position& where) {
    if (needs_index(where)) return sym::at(code_.add(op::gather, {array, where.value().node()}));
    return sym::at(access(op::load, array, where));
  }

  std::vector<sym> operands_at(const node& n, const position& where) {
    std::vector<sym> values;
    for (const node* operand : std::span(n.operands, n.arity)) values.push_back(at(operand, where));
    return values;
  }

  /// NaN goes to 0.
  sym clamped(sym index, const node& into) const {
    const sym from_zero = make_sym(op::maximum, {detach(index), 0.0});
    return make_sym(op::minimum, {from_zero, (size_of(into) + -1).value()});
  }

  void add_stores(const node& n, amount shift, std::vector<int>& writes) {
    if (n.kind != node_kind::concat) {
      for (const position& where : sweeps_over(n))
        writes.push_back(store(computed_once(n, where), where.scaled(1, shift)));
      return;
    }
    for (const node* part : std::span(n.operands, n.arity)) {
      add_stores(*part, shift, writes);
      shift = shift + size_of(*part);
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
    if (n->kind == node_kind::view && sizes_of(*n).offset == 0 && flat_step_of(*n) == 1 &&
        size_of(*n) == size_of(*n->operands[0])) {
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
    for (std::int64_t c = 0; c < sizes_of(n).cols.known(); ++c) {
      const position column = column_of(n, c);
      writes.push_back(store(computed_once(n, column), column));
    }
    return assemble(n, writes);
  }

  int stated(const node& n) {
    std::vector<int> operands;
    for (const node* operand : std::span(n.operands, n.arity)) {
      if (!size_of(*operand).is_fixed()) throw cannot_generalise{};
      operands.push_back(built(operand));
    }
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
      writes.push_back(scatter(at(n.operands[0], where), clamped(at(n.operands[1], where), n), where.extent));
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

  bool is_short_row_reduction(const node& n) const {
    const node& source = *n.operands[0];
    const node_sizes sizes = sizes_of(source);
    if (!sizes.cols.is_fixed() || source.cols > few_columns) return false;
    return !sizes.rows.is_fixed() || source.cols <= n.rows || source.by_columns;
  }

  /// With many rows and many columns, rev/operations.cpp asks for sums only.
  int reduced_rows(const node& n) {
    const node* source = n.operands[0];
    std::vector<int> writes;
    const node_sizes sizes = sizes_of(*source);
    if (sizes.rows.known() <= static_cast<std::int64_t>(few_columns)) {
      for (std::int64_t r = 0; r < n.rows; ++r) {
        writes.push_back(
            store(reduced(reduction(n.variant), source, position::even(r, n.rows, sizes.cols.extent())), {r}));
      }
    } else {
      const position all = all_of(*source);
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
      for (std::int64_t c = 0; c < source->cols; ++c)
        parts.push_back(at(source, where.scaled(1, sizes_of(n).rows * c)));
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
    const std::int64_t inner = sizes_of(*left).cols.known();
    const node_sizes sizes = sizes_of(n);
    const auto [row, column] = where.row_and_column(sizes.rows, sizes.cols);
    const bool down_a_column = row.is_even() && row.offset == 0 && row.step == 1 && column == position{column.offset};
    // A dot needs its columns a fixed distance apart.
    const bool has_dot = sizes.rows.is_fixed();
    if (has_dot && down_a_column && !left->differentiable && inner > 2) {
      return sym::at(code_.add({.code = op::dot,
                                .operands = {built(left), built(right)},
                                .extent = row.extent,
                                .offset = static_cast<std::int32_t>(column.offset.known() * inner),
                                .step = static_cast<std::int32_t>(n.rows),
                                .width = static_cast<std::int32_t>(inner)}));
    }
    if (has_dot && inner > static_cast<std::int64_t>(few_columns) && n.rows > 1) return read(built(&n), where);
    sym total = 0.0;
    for (std::int64_t k = 0; k < inner; ++k) {
      total += at(left, row.scaled(1, sizes.rows * k)) * read(built(right), column.scaled(inner, k));
    }
    return total;
  }

  sym compute_gather(const node& n, const position& where) {
    const node* source = n.operands[0];
    if (source->size() == 0) return std::numeric_limits<double>::quiet_NaN();
    const sym index = clamped(at(n.operands[1], where), *source);
    const position there = position::of(index);
    if (source->size() > 1 && (source->size() <= code_[index.node()].length || source->by_columns))
      return read(built(source), there);
    return at(source, there);
  }

  sym compute_concat(const node& n, const position& where) {
    position rest = where;
    for (const node* part : std::span(n.operands, where.is_even() ? n.arity : 0)) {
      if (rest.lies_within(size_of(*part))) return at(part, rest);
      rest = rest.scaled(1, size_of(*part) * -1);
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
    const node_sizes sizes = sizes_of(n);
    if (const std::optional<std::int64_t> step = flat_step_of(n))
      return at(n.operands[0], where.scaled(*step, sizes.offset));
    const auto [row, column] = where.row_and_column(sizes.rows, sizes.cols);
    const position there = row.scaled(n.view.row_step, sizes.offset) + column.scaled(sizes.col_step, 0);
    const node* source = n.operands[0];
    const bool repeats = source->size() > 1 && source->size() < n.size();
    return !there.is_even() && (repeats || source->by_columns) ? read(built(source), there) : at(source, there);
  }

  graph& code_;
  const signature& leaves_;
  const std::vector<bool>& fixed_;
  const size_pattern* pattern_;
  std::map<const node*, std::size_t> places_;  // In the pattern.
  std::map<std::pair<const node*, position>, sym> elements_;
  std::map<std::pair<const node*, bool>, int> visits_;
  std::map<const node*, int> arrays_;
};

}  // namespace

rooted_graph lower_request(const request& asked, const signature& leaves, const std::vector<bool>& fixed,
                           const size_pattern* pattern) {
  rooted_graph result;
  const building elements(result.code);
  lowering lower(result.code, leaves, fixed, pattern);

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
