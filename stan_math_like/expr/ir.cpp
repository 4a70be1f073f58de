#include "stan_math_like/expr/ir.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {
namespace {

bool is_stated(op code) { return code == op::stated || code == op::stated_array; }

auto plain_fields(const instruction& i) {
  return std::tuple(i.code, i.extent, i.offset, i.step, i.width, std::bit_cast<std::uint64_t>(i.number), i.hidden,
                    i.blocked, i.row, i.function, i.derived.get(), i.routine, i.rule, i.sides.rows, i.sides.cols,
                    i.sides.inner);
}

bool same_body(const loop_body* a, const loop_body* b) {
  return a == b || (a != nullptr && b != nullptr && a->goes_on == b->goes_on && a->next == b->next &&
                    a->repeats == b->repeats && a->code == b->code);
}

bool same_instruction(const instruction& a, const instruction& b) {
  return plain_fields(a) == plain_fields(b) && a.operands == b.operands && same_body(a.body.get(), b.body.get());
}

std::size_t hash_of(const instruction& i) {
  std::size_t hash = static_cast<std::size_t>(i.code) ^ std::bit_cast<std::uint64_t>(i.number);
  for (const int part : i.operands) hash = hash * 1000003 + part;
  return (hash * 1000003 + i.offset) * 1000003 + i.extent;
}

/// Whether a derivative passes from the instruction to its operand number `k`.
bool passes_derivative(const instruction& i, std::size_t k) {
  if (i.code >= op::less && i.code <= op::either) return false;
  switch (i.code) {
    case op::detach:
    case op::floor:
    case op::random: return false;
    case op::select:
    case op::stated: return k > 0;
    case op::stated_array: return k > i.operands.size() / 2;
    case op::gather:
    case op::scatter: return k == 0;
    default: return true;
  }
}

void derive_properties(const graph& code, instruction& i) {
  if (i.code == op::argument || i.code == op::input) return;
  i.data = i.code != op::random && i.code != op::placeholder;
  i.active = false;
  i.length = i.code == op::iota || i.code == op::load || i.code == op::dot ? i.extent : 0;
  for (std::size_t k = 0; k < i.operands.size(); ++k) {
    const instruction& operand = code[i.operands[k]];
    i.data &= operand.data;
    i.active |= operand.active && passes_derivative(i, k);
    if (is_elementwise(i.code) || i.code == op::gather) i.length = std::max(i.length, operand.length);
  }
}

}  // namespace

int graph::add(instruction next) {
  if (const int simpler = simplify(*this, next); simpler >= 0) return simpler;
  derive_properties(*this, next);
  // A write belongs to one array, and a placeholder to one loop.
  if (!is_write(next.code) && next.code != op::assemble && next.code != op::placeholder) {
    const std::size_t hash = hash_of(next);
    for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
      if (same_instruction(nodes_[at->second], next)) return at->second;
    }
    by_hash_.emplace(hash, size());
  }
  nodes_.push_back(std::move(next));
  return size() - 1;
}

int graph::add(const dense_routine& routine, dense_sides sides, std::vector<int> operands) {
  return add({.code = op::dense,
              .operands = std::move(operands),
              .extent = static_cast<std::uint32_t>(sides.rows * sides.cols),
              .routine = &routine,
              .sides = sides});
}

std::vector<bool> graph::reachable(const std::vector<int>& roots) const {
  std::vector<bool> reached(nodes_.size());
  for (const int root : roots) reached[root] = true;
  for (int node = size() - 1; node >= 0; --node) {
    if (!reached[node]) continue;
    for (const int operand : nodes_[node].operands) reached[operand] = true;
  }
  return reached;
}

bool operator==(const graph& a, const graph& b) {
  return std::equal(a.nodes_.begin(), a.nodes_.end(), b.nodes_.begin(), b.nodes_.end(), same_instruction);
}

building::building(graph& target) : outer_(std::exchange(this_thread.graph_being_built, &target)) {}
building::~building() { this_thread.graph_being_built = outer_; }

graph& current_graph() {
  if (this_thread.graph_being_built == nullptr)
    throw std::logic_error("a sym can be used only inside the text of a row");
  return *this_thread.graph_being_built;
}

graph_copier::graph_copier(const graph& from, graph& to, bool keep_markers, replacer replace)
    : from_(from), to_(to), keep_markers_(keep_markers), replace_(std::move(replace)), copies_(from.size(), -1) {}

int graph_copier::operator()(int old_node) {
  // An explicit stack, since a plan may be many thousands of instructions deep.
  std::vector<std::pair<int, bool>> stack{{old_node, false}};
  while (!stack.empty()) {
    const auto [node, operands_done] = stack.back();
    stack.pop_back();
    if (copies_[node] >= 0) continue;
    if (operands_done) {
      copies_[node] = copy_from_operands(node);
    } else if (!replace_ || (copies_[node] = replace_(node)) < 0) {
      stack.emplace_back(node, true);
      const std::vector<int>& operands = from_[node].operands;
      const std::size_t needed = is_stated(from_[node].code) && !keep_markers_ ? 1 : operands.size();
      for (std::size_t k = needed; k-- > 0;) stack.emplace_back(operands[k], false);
    }
  }
  return copies_[old_node];
}

int graph_copier::copy_from_operands(int old_node) {
  instruction copy = from_[old_node];
  if (!keep_markers_) {
    if (is_stated(copy.code) || copy.code == op::detach) return copies_[copy.operands[0]];
    if (copy.code == op::add_term) copy.code = op::add;
  }
  for (int& operand : copy.operands) operand = copies_[operand];
  return to_.add(std::move(copy));
}

int cost_of(const instruction& what) {
  switch (what.code) {
    case op::divide:
    case op::sqrt:
    case op::gather:
    case op::scatter: return 4;
    case op::exp: return 8;
    case op::log:
    case op::log1p: return 12;
    case op::random:
    case op::library:
    case op::loop: return 100;
    case op::dot:
    case op::dot_transposed: return what.width;
    case op::stated:
    case op::detach:
    case op::constant:
    case op::argument:
    case op::input: return 0;
    default: return 1;
  }
}

}  // namespace stan_math_like::detail
