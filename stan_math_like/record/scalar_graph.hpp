// The scalar work of one run, in the order in which it was done, with each result's value in that run.
//
// It has the element-wise operations of expr/ir.hpp in a tenth of the memory, since loops are unrolled here. Constants
// fold, and equal nodes are shared, as they are added.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/host/code.hpp"

namespace stan_math_like::detail {

using scalar_id = std::uint32_t;

// A cell is a double that the steps of a replay (replay.hpp) can reach. Each has an adjoint.
//
// | code        | a              | b              | c                    |
// | argument    | a number that a lane hides                            |
// | library     | operand        | operand        | which of `functions` |
// | load        | cell           |                |                      |
// | gather      | cell's adjoint |                |                      |
// | store       | operand        | cell           |                      |
// | scatter     | operand        | cell's adjoint, which grows by it     |
// | require     | operand        | operand        |                      |
// | loop        | which of `loops`; its results follow it               |
// | loop_result | the loop       | which          |                      |
// | dense       | which step     | 1 in reverse   |                      |
struct scalar_node_code {
  op code;
  scalar_id a = 0, b = 0, c = 0;

  friend bool operator==(const scalar_node_code&, const scalar_node_code&) = default;
};

constexpr bool is_effect(op code) { return code == op::store || code == op::scatter || code == op::require; }

/// A loop in a row's text, or a solver's. Its operands go in the first registers after the temporaries.
struct loop_code {
  std::shared_ptr<const loop_body> source;  // Null for a solver's.
  std::vector<flat_step> steps;
  std::vector<double> registers;
  std::vector<std::uint32_t> results;
  std::uint32_t temporaries = 0;
};

class scalar_graph {
 public:
  static constexpr scalar_id zero = 0, one = 1;
  /// Past this, code streams from memory no faster than the tape runs.
  static constexpr std::size_t most_nodes = std::size_t{1} << 21;

  struct loop_call {
    std::shared_ptr<const loop_code> code;
    std::vector<scalar_id> operands;
  };

  scalar_graph();

  scalar_id constant(double value);
  /// A number that may differ between the lanes of a loop.
  scalar_id datum(double value) { return hides_data ? append({op::argument}, value) : constant(value); }
  /// `code` is below `op::library`.
  scalar_id add(op code, scalar_id a, scalar_id b = zero, scalar_id c = zero);
  scalar_id call(const library_function& function, scalar_id a, scalar_id b);
  /// Throws `cannot_record` if a requirement of the loop fails.
  std::vector<scalar_id> run(loop_call loop);
  /// A replay fails unless `truth` is non-zero. Throws `cannot_record` if it is zero now.
  void require(scalar_id truth);
  /// Shared with no other.
  scalar_id append(scalar_node_code code, double value = 0);

  /// Forgets the nodes from this one on.
  void truncate(std::size_t size);

  /// Whether the two differ only in their values.
  bool does_as(const scalar_graph& other) const;
  std::size_t hash() const;

  std::size_t size() const { return nodes_.size(); }
  bool is_full() const { return nodes_.size() >= room; }
  const scalar_node_code& operator[](scalar_id node) const { return nodes_[node]; }
  double value(scalar_id node) const { return values_[node]; }
  bool is_constant(scalar_id node) const { return nodes_[node].code == op::constant; }
  bool is_constant(scalar_id node, double wanted) const { return is_constant(node) && values_[node] == wanted; }

  bool is_known(scalar_id node) const { return is_constant(node) || nodes_[node].code == op::argument; }

  void for_each_operand(scalar_id node, const auto& visit) const {
    const scalar_node_code& what = nodes_[node];
    if (what.code == op::loop) {
      for (const scalar_id operand : loops[what.a].operands) visit(operand);
    } else if (what.code == op::store || what.code == op::scatter || what.code == op::loop_result) {
      visit(what.a);
    } else if (what.code <= op::library || what.code == op::require) {
      visit(what.a);
      visit(what.b);
      if (what.code != op::library) visit(what.c);
    }
  }

  bool hides_data = false;
  std::size_t room = most_nodes;
  std::vector<const library_function*> functions;
  std::vector<loop_call> loops;

 private:
  static constexpr scalar_id no_rule = ~scalar_id{0};

  scalar_id simplified(op code, scalar_id a, scalar_id b, scalar_id c);
  scalar_id simplified_product(scalar_id a, scalar_id b);
  scalar_id folded(double value, scalar_id a, scalar_id b, scalar_id c = zero);
  scalar_id shared(scalar_node_code code, double value);
  scalar_id& bucket_of(const scalar_node_code& code);

  std::vector<scalar_node_code> nodes_;
  std::vector<double> values_;
  /// A node is looked for at its latest operand first, which is in the cache, as a bucket seldom is.
  std::vector<std::array<scalar_id, 2>> first_users_;
  std::vector<scalar_id> buckets_, in_buckets_;
};

}  // namespace stan_math_like::detail
