// The graph that every array expression lowers to, and the handle that owns a node of it.
//
// Building a node computes nothing. A node never changes its meaning and keeps its operands alive, so an expression
// cannot dangle, and no later write can alter it. Elements are in column-major order, and all positions count from 0.
// A stored array may be shared by threads; a lazy one belongs to the thread that built it.
//
// The builders here check sizes only. rev/operations.hpp wraps them with checks of values and a limit on depth.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "stan_math_like/expr/buffer.hpp"
#include "stan_math_like/expr/primitive.hpp"

namespace stan_math_like::detail {

/// Names a variable on the thread's tape. 0 is a constant.
using tape_id = std::uint32_t;

/// From here on an id names a variable of the thread's recording (record/recording.hpp), whose value reads as NaN.
inline constexpr tape_id first_traced = tape_id{1} << 31;
constexpr bool is_traced(tape_id id) { return id >= first_traced; }

struct dense_rule;

enum class node_kind : std::uint8_t {
  stored,
  number,
  literal,
  iota,
  apply,
  view,
  gather,
  scatter,
  reduce,
  product,
  concat,
  dense  // Its operands: the stored result; the stored values of its arguments; and then the arguments themselves.
};
enum class reduction : std::uint8_t { sum, product, max };
/// `rowwise` gives one value per row, as a column; `colwise` one per column, as a row; `all` a scalar.
enum class axis : std::uint8_t { all, rowwise, colwise };

/// Up to this many columns, a matrix is swept as that many columns side by side.
inline constexpr std::size_t few_columns = 32;

/// Element (r, c) of a view is element `offset + r * row_step + c * col_step` of its source.
struct strides {
  std::int32_t offset;
  std::int32_t row_step;
  std::int32_t col_step;
};

struct node {
  std::uint32_t owners = 1;
  node_kind kind = node_kind::stored;
  bool scalar = false;           // Stands for every element of the arrays beside it.
  bool differentiable = false;   // Some variable lies below.
  bool by_columns = false;       // Best swept one column at a time, as a product is.
  bool used_while_lazy = false;  // Then some of its gradient has passed it by, even if it is stored later.
  std::uint8_t uses = 0;         // Of a dense node: the plans that have run its adjoint, or will.
  std::uint16_t depth = 0;
  std::uint16_t arity = 0;
  std::uint32_t rows = 0;
  std::uint32_t cols = 0;
  std::uint32_t position = 0;  // In the walk that last reached this node.
  node** operands = nullptr;

  union {
    double number = 0;
    const primitive* row;
    const dense_rule* rule;
    strides view;
    std::uint64_t data_id;  // Of a stored array: non-zero once frozen, and never reused.
  };
  std::uint16_t variant = 0;  // `kept_terms` of an apply; `reduction` of a reduce.

  // A stored array's variables are `ids` where that is set; else consecutive from `first_id`, unless that is 0.
  tape_id first_id = 0;
  tape_id* ids = nullptr;
  buffer storage;

  node* few_operands[4] = {};

  std::size_t size() const { return std::size_t{rows} * cols; }
  tape_id id_at(std::size_t i) const { return ids != nullptr ? ids[i] : first_id != 0 ? first_id + i : 0; }
};

/// Gives up one share, and frees what no one owns any more.
void release(node* n) noexcept;
/// Exchanges what two nodes are, but not who owns them.
void exchange_content(node& a, node& b) noexcept;

inline void retain(node* n) noexcept {
  if (n->kind == node_kind::stored) {
    __atomic_fetch_add(&n->owners, 1, __ATOMIC_RELAXED);
  } else {
    ++n->owners;
  }
}

class array {
 public:
  /// No array at all. Only assignment, copying and the test for truth are allowed on it.
  array() = default;
  /// Takes over one share of `owned`.
  explicit array(node* owned) : node_(owned) {}
  array(const array& other) noexcept : node_(other.node_) {
    if (node_ != nullptr) retain(node_);
  }
  array(array&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  array& operator=(array other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~array() {
    if (node_ != nullptr) release(node_);
  }

  /// Stored constants, not initialised: fill `->storage.values()`. More than 2^31 - 64 elements are refused.
  static array uninitialized(std::size_t rows, std::size_t cols);
  static array copy_of(const double* values, std::size_t rows, std::size_t cols);
  /// A scalar that is an argument of the plan.
  static array number(double value, tape_id id = 0);
  /// A scalar that is part of the plan: each value makes another plan, so use it only for constants of the program.
  static array literal(double value);

  explicit operator bool() const { return node_ != nullptr; }
  node* get() const { return node_; }
  node* operator->() const { return node_; }

  std::size_t rows() const { return node_->rows; }
  std::size_t cols() const { return node_->cols; }
  std::size_t size() const { return node_->size(); }
  bool is_scalar() const { return node_->scalar; }
  bool is_stored() const { return node_->kind == node_kind::stored; }
  bool is_differentiable() const { return node_->differentiable; }
  bool is_data() const { return is_stored() && node_->data_id != 0; }

 private:
  node* node_ = nullptr;
};

/// A new handle to a node that someone else owns.
inline array share(node* n) {
  retain(n);
  return array(n);
}

/// The column 0, 1, ..., size - 1.
array iota(std::size_t size);

namespace build {

array apply(const primitive& row, std::span<const array> operands, kept_terms kept = all_terms);
array view(const array& source, std::size_t rows, std::size_t cols, strides steps);
array as_scalar(const array& source, std::size_t position);
array gather(const array& source, const array& positions);
array scatter_add(const array& values, const array& positions, std::size_t size);
/// `along` is `all` or `rowwise`.
array reduce(reduction how, axis along, const array& source);
array product(const array& a, const array& b);
array concat(std::span<const array> parts, std::size_t rows, std::size_t cols);
/// `operands` are those of `node_kind::dense`.
array dense(const dense_rule& rule, std::span<const array> operands);

}  // namespace build

/// Gives a stored array a data id.
void mark_as_data(node& stored);
/// Takes it away again.
void unmark_as_data(node& stored) noexcept;
/// Whether an array with this id still exists.
bool is_live_data(std::uint64_t data_id);

/// Whether a traced variable lies anywhere in `x`.
bool holds_traced(const node& x);

/// One line per node, operands first.
std::string describe_graph(const array& root);

}  // namespace stan_math_like::detail
