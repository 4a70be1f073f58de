// The graph in which a plan is made: one instruction for each operation on one element.
//
// A value is either uniform (`length` 0), or has one element for each index of a sweep of that length. Arrays are read
// by loads and built by writes, so views, gathers and their adjoints need no operations of their own. Operands always
// precede their users, and equal instructions are shared as they are added.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "stan_math_like/expr/buffer.hpp"
#include "stan_math_like/expr/dense_routine.hpp"
#include "stan_math_like/expr/op.hpp"
#include "stan_math_like/expr/sym.hpp"

namespace stan_math_like::detail {

struct primitive;
struct loop_body;

/// A matrix for `dot` that is `blocked` holds this many rows of its first column, then of its second, and so on.
inline constexpr std::size_t block_rows = 32;

// | code           | operands             | other fields                                                           |
// | constant       |                      | number; `hidden` if it must stay out of kernel source                  |
// | argument       |                      | offset: which number; or, if `hidden`, which size (open_extent.hpp)    |
// | iota           |                      | extent                                                                 |
// | load           | array, maybe a shift | extent; reads at shift + offset + step * index                         |
// | gather         | array, position      |                                                                        |
// | dot            | matrix, coefficients | extent; width columns, step apart; the coefficients start at offset    |
// | sum and kin    | value                | extent                                                                 |
// | store          | value, maybe a shift | extent; adds at shift + offset + step * index                          |
// | scatter        | value, position      | extent                                                                 |
// | dot_transposed | value, matrix        | as dot                                                                 |
// | input          |                      | extent: its size; offset: which, unless it has a `derived` buffer      |
// | assemble       | writes               | extent: its size                                                       |
// | dense          | arrays               | extent: its size; routine; sides                                       |
// | stated_array   | as node_kind::dense  | extent: its size; rule; sides                                          |
// | stated         | value, arguments     | row                                                                    |
// | loop           | state, then captures | body                                                                   |
// | loop_result    | loop                 | offset: which part of the state                                        |
struct instruction {
  op code = op::constant;
  std::vector<int> operands{};
  std::uint32_t extent = 0;
  std::int32_t offset = 0;
  std::int32_t step = 0;
  std::int32_t width = 0;
  double number = 0;
  bool hidden = false;
  bool blocked = false;
  const primitive* row = nullptr;
  const library_function* function = nullptr;
  const dense_routine* routine = nullptr;
  const dense_rule* rule = nullptr;
  dense_sides sides{};
  std::shared_ptr<const loop_body> body{};
  std::shared_ptr<const buffer> derived{};

  // Given for arguments and inputs; `graph::add` works them out for the rest.
  bool data = false;    // The same in every run of the plan.
  bool active = false;  // A derivative flows through it.
  std::uint32_t length = 0;
};

class graph {
 public:
  /// The instruction's node: a new one, an equal one that exists, or a simpler one with the same value.
  int add(instruction next);
  int add(op code, std::vector<int> operands) { return add({.code = code, .operands = std::move(operands)}); }
  int add(const dense_routine& routine, dense_sides sides, std::vector<int> operands);
  int constant(double value, bool hidden = false) { return add({.number = value, .hidden = hidden}); }

  /// The reference holds until the next `add`.
  const instruction& operator[](int node) const { return nodes_[node]; }
  int size() const { return static_cast<int>(nodes_.size()); }

  bool is_constant(int node, double value) const {
    return nodes_[node].code == op::constant && nodes_[node].number == value;
  }

  /// Which nodes the roots depend on, themselves included.
  std::vector<bool> reachable(const std::vector<int>& roots) const;

  friend bool operator==(const graph& a, const graph& b);

 private:
  std::vector<instruction> nodes_;
  std::unordered_multimap<std::size_t, int> by_hash_;
};

/// Argument k of `code` is operand k of the loop; the state comes first.
struct loop_body {
  graph code;
  int goes_on = 0;
  std::vector<int> next;
  bool repeats = false;  // False if the body runs at most once.
};

/// While one lives, arithmetic on `sym` extends `target`.
class building {
 public:
  explicit building(graph& target);
  ~building();
  building(const building&) = delete;
  building& operator=(const building&) = delete;

 private:
  graph* outer_;
};

graph& current_graph();

/// A node with the value of `next`, if a rule of algebra that holds for NaN and infinities gives one; else -1.
int simplify(graph& code, instruction& next);

/// Says what stands for an old node in the new graph, or -1 to have it copied.
using replacer = std::function<int(int old_node)>;

/// Copies nodes from one graph to another, each once. Without `keep_markers`, it drops those that only guide
/// differentiation and the splitting of sums.
class graph_copier {
 public:
  graph_copier(const graph& from, graph& to, bool keep_markers, replacer replace = {});

  int operator()(int old_node);

 private:
  int copy_from_operands(int old_node);

  const graph& from_;
  graph& to_;
  bool keep_markers_;
  replacer replace_;
  std::vector<int> copies_;
};

/// About how many additions the operation costs per element.
int cost_of(const instruction& what);

}  // namespace stan_math_like::detail
