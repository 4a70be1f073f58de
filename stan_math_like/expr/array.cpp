#include "stan_math_like/expr/array.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <set>
#include <stdexcept>
#include <unordered_set>

#include "stan_math_like/expr/dense_routine.hpp"
#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/platform/single_threaded.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_elements = (std::size_t{1} << 31) - 64;
constexpr std::size_t inline_operands = std::extent_v<decltype(node::few_operands)>;

struct data_registry {
  std::mutex lock;
  std::unordered_set<std::uint64_t> live;
  std::uint64_t last_id = 0;
};

data_registry& registry() {
  static auto* const all = new data_registry;  // Static arrays may be destroyed after it would be.
  return *all;
}

array new_node(node_kind kind, std::size_t rows, std::size_t cols) {
  if (rows > most_elements || cols > most_elements || rows * cols > most_elements) {
    throw std::length_error(
        concat("an array of ", rows, " by ", cols, " is too large: the limit is ", most_elements, " elements"));
  }
  node* const n = new (pool_allocate(sizeof(node))) node;
  n->kind = kind;
  n->rows = static_cast<std::uint32_t>(rows);
  n->cols = static_cast<std::uint32_t>(cols);
  return array(n);
}

array new_scalar(node_kind kind, double value) {
  array result = new_node(kind, 1, 1);
  result->scalar = true;
  result->number = value;
  return result;
}

/// Only stored nodes pass between threads. Atomic counts show in the time of a small model.
bool may_be_shared(const node& n) { return n.kind == node_kind::stored && !is_single_threaded(); }

void add_operand(node& n, const array& operand) {
  if (may_be_shared(*operand.get())) {
    retain(operand.get());
  } else {
    ++operand->owners;
  }
  n.operands[n.arity++] = operand.get();
  n.differentiable |= operand.is_differentiable();
  if (!operand.is_stored()) operand->used_while_lazy = true;
  n.depth = std::max<std::uint16_t>(n.depth, operand->depth + 1);
}

array new_operation(node_kind kind, std::size_t rows, std::size_t cols, std::span<const array> operands) {
  array result = new_node(kind, rows, cols);
  result->operands =
      operands.size() <= inline_operands ? result->few_operands : pool_allocator<node*>{}.allocate(operands.size());
  for (const array& operand : operands) add_operand(*result.get(), operand);
  return result;
}

array new_operation(node_kind kind, std::size_t rows, std::size_t cols, const array& a, const array& b) {
  array result = new_operation(kind, rows, cols, {&a, 1});
  add_operand(*result.get(), b);
  return result;
}

bool was_last_owner(node* n) {
  if (__atomic_load_n(&n->owners, __ATOMIC_ACQUIRE) == 1) return true;
  if (may_be_shared(*n)) return __atomic_sub_fetch(&n->owners, 1, __ATOMIC_ACQ_REL) == 0;
  return --n->owners == 0;
}

std::string describe_kind(const node& n) {
  constexpr const char* reductions[] = {"sum", "prod", "max"};
  switch (n.kind) {
    case node_kind::stored: return n.data_id != 0 ? "data" : "input";
    case node_kind::number: return concat("scalar ", n.number);
    case node_kind::literal: return concat("constant ", n.number);
    case node_kind::iota: return "iota";
    case node_kind::apply: return std::string(n.row->name);
    case node_kind::view:
      return concat("view[", n.view.offset, " + ", n.view.row_step, " r + ", n.view.col_step, " c]");
    case node_kind::gather: return "gather";
    case node_kind::scatter: return "scatter_add";
    case node_kind::reduce: return concat(n.scalar ? "" : "rowwise_", reductions[n.variant]);
    case node_kind::product: return "multiply";
    case node_kind::concat: return "append";
    case node_kind::dense: return n.rule->name;
  }
  return {};
}

std::size_t describe_node(const node* n, std::map<const node*, std::size_t>& numbers, std::string& text) {
  if (const auto found = numbers.find(n); found != numbers.end()) return found->second;
  std::string operands;
  for (const node* operand : std::span(n->operands, n->arity)) {
    operands += concat(" %", describe_node(operand, numbers, text));
  }
  const std::size_t number = numbers.size();
  text +=
      concat('%', number, " = ", describe_kind(*n), operands,
             n->scalar ? std::string() : concat(" : ", n->rows, " x ", n->cols), n->differentiable ? " var\n" : "\n");
  return numbers[n] = number;
}

bool reaches_traced(const node& x, std::set<const node*>& seen) {
  if (x.arity == 0) return x.ids != nullptr ? std::any_of(x.ids, x.ids + x.size(), is_traced) : is_traced(x.first_id);
  return seen.insert(&x).second &&
         std::any_of(x.operands, x.operands + x.arity, [&](const node* next) { return reaches_traced(*next, seen); });
}

}  // namespace

// The recursion is as deep as the graph, which rev/operations.cpp bounds.
void release(node* n) noexcept {
  if (!was_last_owner(n)) return;
  for (node* operand : std::span(n->operands, n->arity)) release(operand);
  if (n->arity > inline_operands) pool_allocator<node*>{}.deallocate(n->operands, n->arity);
  if (n->kind == node_kind::stored) {
    if (n->data_id != 0) unmark_as_data(*n);
    if (n->ids != nullptr) pool_allocator<tape_id>{}.deallocate(n->ids, n->size());
  }
  n->~node();
  pool_free(n, sizeof(node));
}

void exchange_content(node& a, node& b) noexcept {
  std::swap(a.kind, b.kind);
  std::swap(a.differentiable, b.differentiable);
  std::swap(a.by_columns, b.by_columns);
  std::swap(a.depth, b.depth);
  std::swap(a.arity, b.arity);
  std::swap(a.operands, b.operands);
  std::swap(a.few_operands, b.few_operands);
  std::swap(a.view, b.view);  // The widest member of the union.
  std::swap(a.variant, b.variant);
  std::swap(a.first_id, b.first_id);
  std::swap(a.ids, b.ids);
  a.storage.swap(b.storage);
  for (node* n : {&a, &b}) {
    if (n->arity <= inline_operands) n->operands = n->few_operands;
  }
}

array array::uninitialized(std::size_t rows, std::size_t cols) {
  array result = new_node(node_kind::stored, rows, cols);
  result->data_id = 0;
  result->storage.allocate(rows * cols);
  return result;
}

array array::copy_of(const double* values, std::size_t rows, std::size_t cols) {
  array result = uninitialized(rows, cols);
  std::copy_n(values, rows * cols, result->storage.values());
  return result;
}

array array::number(double value, tape_id id) {
  array result = new_scalar(node_kind::number, value);
  result->first_id = id;
  result->differentiable = id != 0;
  return result;
}

array array::literal(double value) { return new_scalar(node_kind::literal, value); }

array iota(std::size_t size) { return new_node(node_kind::iota, size, 1); }

void mark_as_data(node& stored) {
  const std::lock_guard hold(registry().lock);
  registry().live.insert(++registry().last_id);
  stored.data_id = registry().last_id;
}

void unmark_as_data(node& stored) noexcept {
  const std::lock_guard hold(registry().lock);
  registry().live.erase(std::exchange(stored.data_id, 0));
}

bool is_live_data(std::uint64_t data_id) {
  const std::lock_guard hold(registry().lock);
  return registry().live.contains(data_id);
}

bool holds_traced(const node& x) {
  std::set<const node*> seen;
  return reaches_traced(x, seen);
}

std::string describe_graph(const array& root) {
  std::map<const node*, std::size_t> numbers;
  std::string text;
  describe_node(root.get(), numbers, text);
  return text;
}

namespace build {

array apply(const primitive& row, std::span<const array> operands, kept_terms kept) {
  const node* shape = nullptr;
  bool by_columns = false;
  for (const array& operand : operands) {
    if (operand.is_scalar()) continue;
    if (shape == nullptr) shape = operand.get();
    by_columns |= operand->by_columns;
    if (operand.size() != shape->size()) {
      throw std::invalid_argument(detail::concat(row.name, ": the sizes of the arguments (", shape->size(), " and ",
                                                 operand.size(), ") must match"));
    }
  }
  array result = shape != nullptr ? new_operation(node_kind::apply, shape->rows, shape->cols, operands)
                                  : new_operation(node_kind::apply, 1, 1, operands);
  result->scalar = shape == nullptr;
  result->by_columns = by_columns;
  result->differentiable &= !row.whole_valued;
  result->row = &row;
  result->variant = kept;
  return result;
}

array view(const array& source, std::size_t rows, std::size_t cols, strides steps) {
  array result = new_operation(node_kind::view, rows, cols, {&source, 1});
  if (rows * cols > 0) {
    const std::int64_t down = std::int64_t{steps.row_step} * static_cast<std::int64_t>(rows - 1);
    const std::int64_t across = std::int64_t{steps.col_step} * static_cast<std::int64_t>(cols - 1);
    const std::int64_t first = steps.offset + std::min<std::int64_t>(down, 0) + std::min<std::int64_t>(across, 0);
    const std::int64_t last = steps.offset + std::max<std::int64_t>(down, 0) + std::max<std::int64_t>(across, 0);
    if (first < 0 || last >= static_cast<std::int64_t>(source.size())) {
      throw std::out_of_range(detail::concat("a view reaches index ", (first < 0 ? first : last) + 1,
                                             " of an array of ", source.size(), " elements"));
    }
  }
  result->view = steps;
  // Short columns would each have their own code, and too few rows to pay for stepping through it.
  constexpr std::size_t shortest_swept_column = 128;
  const bool is_flat = steps.col_step == steps.row_step * static_cast<std::int64_t>(rows);
  result->by_columns = is_flat ? source->by_columns : rows >= shortest_swept_column;
  return result;
}

array as_scalar(const array& source, std::size_t position) {
  array result = view(source, 1, 1, {static_cast<std::int32_t>(position), 0, 0});
  result->scalar = true;
  return result;
}

array gather(const array& source, const array& positions) {
  array result = new_operation(node_kind::gather, positions.rows(), positions.cols(), source, positions);
  result->scalar = positions.is_scalar();
  result->differentiable = source.is_differentiable();
  result->by_columns = positions->by_columns;
  return result;
}

array scatter_add(const array& values, const array& positions, std::size_t size) {
  if (!values.is_scalar() && values.size() != positions.size()) {
    throw std::invalid_argument(
        detail::concat("scatter_add: there are ", values.size(), " values for ", positions.size(), " positions"));
  }
  array result = new_operation(node_kind::scatter, size, 1, values, positions);
  result->differentiable = values.is_differentiable();
  return result;
}

array reduce(reduction how, axis along, const array& source) {
  array result = new_operation(node_kind::reduce, along == axis::all ? 1 : source.rows(), 1, {&source, 1});
  result->scalar = along == axis::all;
  result->variant = static_cast<std::uint16_t>(how);
  return result;
}

array product(const array& a, const array& b) {
  if (a.cols() != b.rows()) {
    throw std::invalid_argument(detail::concat("multiply: the columns of the left factor (", a.cols(),
                                               ") and the rows of the right (", b.rows(), ") must match"));
  }
  array result = new_operation(node_kind::product, a.rows(), b.cols(), a, b);
  result->by_columns = true;
  return result;
}

array concat(std::span<const array> parts, std::size_t rows, std::size_t cols) {
  std::size_t size = 0;
  for (const array& part : parts) size += part.size();
  if (size != rows * cols) {
    throw std::invalid_argument(detail::concat("append: ", size, " elements cannot fill ", rows, " by ", cols));
  }
  array result = new_operation(node_kind::concat, rows, cols, parts);
  result->by_columns = true;
  return result;
}

array dense(const dense_rule& rule, std::span<const array> operands) {
  array result = new_operation(node_kind::dense, operands[0].rows(), operands[0].cols(), operands);
  result->rule = &rule;
  return result;
}

}  // namespace build
}  // namespace stan_math_like::detail
