// The number type in which primitives and distributions are written.
//
// A `sym` stands for one element. Arithmetic on it computes nothing: it extends the graph of the plan being made. So a
// row's text runs once per plan, may use ordinary C++ loops and tables freely, and cannot branch on a `sym`.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

#include "stan_math_like/expr/op.hpp"

namespace stan_math_like {

class sym;

namespace detail {
sym make_sym(op code, std::initializer_list<sym> operands);
}

class sym {
 public:
  sym() = default;
  sym(double constant);

  /// Not for users: a node of the current graph.
  static sym at(int node) {
    sym result;
    result.node_ = node;
    return result;
  }
  int node() const { return node_; }

  friend sym operator+(sym a, sym b) { return detail::make_sym(detail::op::add, {a, b}); }
  friend sym operator-(sym a, sym b) { return detail::make_sym(detail::op::subtract, {a, b}); }
  friend sym operator*(sym a, sym b) { return detail::make_sym(detail::op::multiply, {a, b}); }
  friend sym operator/(sym a, sym b) { return detail::make_sym(detail::op::divide, {a, b}); }
  friend sym operator-(sym a) { return detail::make_sym(detail::op::negate, {a}); }
  sym& operator+=(sym b) { return *this = *this + b; }
  sym& operator-=(sym b) { return *this = *this - b; }
  sym& operator*=(sym b) { return *this = *this * b; }
  sym& operator/=(sym b) { return *this = *this / b; }

  // These give 0 or 1, and treat NaN as IEEE 754 does.
  friend sym operator<(sym a, sym b) { return detail::make_sym(detail::op::less, {a, b}); }
  friend sym operator<=(sym a, sym b) { return detail::make_sym(detail::op::less_equal, {a, b}); }
  friend sym operator>(sym a, sym b) { return b < a; }
  friend sym operator>=(sym a, sym b) { return b <= a; }
  friend sym operator==(sym a, sym b) { return detail::make_sym(detail::op::equal, {a, b}); }
  friend sym operator!=(sym a, sym b) { return detail::make_sym(detail::op::not_equal, {a, b}); }
  friend sym operator&&(sym a, sym b) { return detail::make_sym(detail::op::both, {a, b}); }
  friend sym operator||(sym a, sym b) { return detail::make_sym(detail::op::either, {a, b}); }
  friend sym operator!(sym a) { return a == 0.0; }

  /// Both sides are computed, but nothing of the side not chosen, not even a NaN, reaches the value or the gradient.
  friend sym select(sym condition, sym a, sym b) { return detail::make_sym(detail::op::select, {condition, a, b}); }

 private:
  int node_ = -1;
};

/// The additive terms of a log density, or the partial derivatives of a function.
struct terms {
  terms(std::initializer_list<sym> list) : parts(list) {}
  std::vector<sym> parts;
};

namespace detail {

/// `x`, as a value that no derivative passes through.
inline sym detach(sym x) { return make_sym(op::detach, {x}); }

/// The C library's routine on the host, and OpenCL's on a device. `function` must have static storage.
sym call_library(const library_function& function, sym a, sym b = {});

/// Uniform on (0, 1), by Philox4x32-10. The arguments are whole numbers in [0, 2^53); of `seed` and `stream`, and of
/// `counter`, all bits count. The executors agree bit for bit.
inline sym random_uniform(sym seed, sym stream, sym counter) { return make_sym(op::random, {seed, stream, counter}); }

/// Replaces `state` with the values that a loop's body receives.
void open_loop(std::span<sym> state);
/// Replaces `state`, which `open_loop` filled, with the loop's results.
void close_loop(int most_steps, std::span<const sym> initial, std::span<sym> state, sym goes_on,
                std::span<const sym> next);

}  // namespace detail

/// `while (goes_on(state)) state = step(state);` for at most `most_steps` steps, which each element leaves by its own
/// test. Write the test so that NaN ends the loop. No derivative passes through: the row must state its partials.
template <std::size_t N>
std::array<sym, N> iterate(int most_steps, const std::array<sym, N>& initial, auto goes_on, auto step) {
  std::array<sym, N> state = initial;
  detail::open_loop(state);
  const sym test = goes_on(state);
  const std::array<sym, N> next = step(state);
  detail::close_loop(most_steps, initial, state, test, next);
  return state;
}

/// `select(condition, costly(), otherwise)`, where `costly` is skipped if no element nearby needs it.
/// No derivative passes through: the row must state its partials.
sym only_where(sym condition, auto costly, sym otherwise) {
  using state = std::array<sym, 1>;
  return iterate(
      1, state{otherwise}, [&](const state&) { return condition; }, [&](const state&) { return state{costly()}; })[0];
}

}  // namespace stan_math_like
