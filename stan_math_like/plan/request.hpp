// What is asked of one plan, and the key under which that plan is cached.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/plan/tangent_kind.hpp"

namespace stan_math_like::detail {

/// The rules of `subject`, an `apply` node, wherever `mask` is non-zero, or everywhere if there is no mask.
struct check_request {
  array subject;
  array mask;
};

struct request {
  std::span<const array> terms{};    // Scalars to add up, with the gradient of their sum.
  std::span<const array> outputs{};  // Arrays to store.
  std::span<const check_request> checks{};
  bool wants_gradient = true;
  tangent_kind tangents = tangent_kind::none;  // plan/tangents.hpp says what the plan then gives.
};

/// The `variant` of an `apply` that stands for its first broken condition: 1 for the first, and 0 if there is none.
inline constexpr kept_terms first_broken_condition = 0xfffe;

/// The structure of a request, and its leaves. Requests with equal keys differ only in the values of their leaves: the
/// key holds all shapes, all sharing of nodes and the identity of all data.
///
/// The key is the `structure` and then the `sizes`, which a general plan may leave open. For each array they are its
/// rows, or the length of a single row; then, of a view, the offset; then, of a view that is a matrix, the column step.
/// Whether a length is 0 or 1 is part of the structure.
class signature {
 public:
  /// Allocates nothing once it has seen a request as large.
  void read(const request& asked);

  std::span<const std::uint64_t> key() const { return {words_.data(), used_}; }
  std::uint64_t hash() const { return hash_; }
  std::span<const std::uint64_t> structure() const { return key().first(structure_size_); }
  std::uint64_t structure_hash() const { return structure_hash_; }
  std::span<const std::uint64_t> sizes() const { return key().subspan(structure_size_); }
  /// Where each node's start among the `sizes`.
  std::map<const node*, std::size_t> places_of_sizes() const;

  const std::vector<node*>& inputs() const { return inputs_; }
  const std::vector<node*>& numbers() const { return numbers_; }
  const std::vector<node*>& operations() const { return operations_; }
  /// Each comes before those that were first reached through it.
  const std::vector<node*>& dense_nodes() const { return dense_nodes_; }
  /// The position of a stored node in `inputs`, or of a number in `numbers`.
  int position_of(const node* leaf) const;

  bool has_data() const { return has_data_; }
  bool has_gradient() const { return has_gradient_; }

 private:
  void visit(node* n);
  void write(std::uint64_t high, std::uint32_t low);
  void for_each_size(auto take) const;

  std::vector<std::uint64_t> words_;
  std::size_t used_ = 0;
  std::uint64_t hash_ = 0;
  std::size_t structure_size_ = 0;
  std::uint64_t structure_hash_ = 0;
  std::vector<node*> inputs_;
  std::vector<node*> numbers_;
  std::vector<node*> operations_;
  std::vector<node*> dense_nodes_;
  bool has_data_ = false;
  bool has_gradient_ = false;
};

}  // namespace stan_math_like::detail
