// Helpers for code that works on stored tensors element by element, with no graph.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string_view>

#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/support/text.hpp"
#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

/// Reads the elements of a tensor, which it forces, or one scalar at every position.
class reader {
 public:
  reader() = default;
  explicit reader(const tensor& x)
      : values_(carried_values(x.elements())), ids_(x.elements()->ids), first_(x.elements()->first_id) {}
  explicit reader(const arg& x) : scalar_(x.scalar()) {
    if (!x.is_scalar()) *this = reader(x.container());
  }

  double value(std::size_t i) const { return (*this)[i].val(); }
  tape_id id(std::size_t i) const {
    return ids_ != nullptr ? ids_[i] : first_ != 0 ? first_ + static_cast<tape_id>(i) : scalar_.id();
  }
  var operator[](std::size_t i) const { return {values_ != nullptr ? values_[i] : scalar_.carried(), id(i)}; }
  bool has_variables() const { return ids_ != nullptr || first_ != 0 || scalar_.id() != 0; }

 private:
  const double* values_ = nullptr;
  const tape_id* ids_ = nullptr;
  tape_id first_ = 0;
  var scalar_;
};

/// Fills a new tensor. Every position must be set.
class writer {
 public:
  explicit writer(const shape& type) : result_(tensor::uninitialized(type)), values_(result_.writable_values()) {}

  void set(std::size_t i, var x) {
    values_[i] = x.carried();
    if (ids_ == nullptr) {
      if (x.id() == 0) return;
      make_writable(result_.elements(), true);
      ids_ = result_.elements()->ids;
    }
    ids_[i] = x.id();
  }
  var operator[](std::size_t i) const { return {values_[i], ids_ != nullptr ? ids_[i] : 0}; }
  tensor finish() { return std::move(result_); }

 private:
  tensor result_;
  double* values_;
  tape_id* ids_ = nullptr;
};

/// A tensor whose element at each position is `make(position)`, called in order.
tensor generate(const shape& type, const auto& make) {
  writer out(type);
  for (std::size_t i = 0, size = type.size(); i < size; ++i) out.set(i, real(make(i)));
  return out.finish();
}

/// One variable with any number of partial derivatives.
class scalar_node {
 public:
  void depend_on(tape_id from, double partial) {
    if (from == 0) return;
    if (id_ == 0) id_ = new_variables(1);
    add_edge(id_, from, partial);
  }
  void add(var x, double weight = 1) {
    if (is_traced(x.id())) return void(traced_ += weight * x);
    value += weight * x.val();
    depend_on(x.id(), weight);
  }
  void add_product(var a, var b) {
    if (is_traced(a.id() | b.id())) return void(traced_ += a * b);
    value += a.val() * b.val();
    depend_on(a.id(), b.val());
    depend_on(b.id(), a.val());
  }
  real result() const { return traced_.id() == 0 ? var(value, id_) : traced_ + var(value, id_); }

  double value = 0;

 private:
  tape_id id_ = 0;
  var traced_;
};

/// Copying or adding stored elements is so cheap that a plan repays its start only on this many times more of them.
inline bool cheap_work_prefers_graph(std::size_t size) { return prefers_graph((size + 15) / 16); }

inline bool reduces_lazily(const tensor& x) {
  return x.length() != 0 && (!x.elements().is_stored() || cheap_work_prefers_graph(x.length()));
}

inline bool has_traced(const arg& x) {
  return x.is_scalar() ? is_traced(x.scalar().id()) : is_traced(x.container().elements());
}

/// A shape of one dimension.
inline shape line_of(base kind, std::size_t size) { return {kind, {static_cast<int>(size)}}; }

template <typename Error = std::invalid_argument>
[[noreturn]] void fail(std::string_view function, const auto&... reason) {
  throw Error(detail::concat(function, ": ", reason...));
}

/// Throws std::invalid_argument unless the two have the same sizes.
void check_same_sizes(std::string_view function, const tensor& a, const tensor& b);

}  // namespace stan_math_like::detail::lang
