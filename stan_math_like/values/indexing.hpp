// Stan's indexing and assignment. Indices count from 1.
//
// An index out of range is a std::out_of_range and a mismatch of sizes a std::invalid_argument; both name the variable.
// `name` must have static storage. The right side of an assignment may refer to the variable assigned.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>

#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

[[noreturn]] void index_out_of_range(const char* name, int index, int size);

/// `index - 1`, after a check.
[[gnu::always_inline]] inline std::size_t checked_offset(const char* name, int index, int size) {
  const unsigned offset = static_cast<unsigned>(index) - 1;
  if (offset >= static_cast<unsigned>(size)) [[unlikely]] {
    index_out_of_range(name, index, size);
  }
  return offset;
}

/// Where an element lies, given one index for every dimension.
template <std::same_as<int>... Index>
[[gnu::always_inline]] inline std::size_t position_of(const tensor& x, const char* name, Index... indices) {
  constexpr int rank = sizeof...(Index);
  std::size_t offsets[rank];
  int d = 0;
  ((offsets[d] = checked_offset(name, indices, x.dim(d)), ++d), ...);
  if constexpr (rank == 1) {
    return offsets[0];
  } else {
    std::size_t outer = 0;
    for (d = 0; d < rank - 2; ++d) outer = outer * x.dim(d) + offsets[d];
    const std::size_t rows = x.dim(rank - 2);
    const std::size_t cols = x.dim(rank - 1);
    const std::size_t row = offsets[rank - 2];
    const std::size_t col = offsets[rank - 1];
    return outer * rows * cols + (x.type().kind == base::matrix ? row + col * rows : row * cols + col);
  }
}

/// `x[i, j]`, where that is a real.
[[gnu::always_inline]] inline real at(const tensor& x, const char* name, std::same_as<int> auto... indices) {
  return x[position_of(x, name, indices...)];
}

/// `x[i, j]`, where that is an int.
[[gnu::always_inline]] inline int int_at(const tensor& x, const char* name, std::same_as<int> auto... indices) {
  return as_int(x[position_of(x, name, indices...)]);
}

/// `x[i, j] = value`, for an int or a real.
[[gnu::always_inline]] inline void set(tensor& x, const char* name, real value, std::same_as<int> auto... indices) {
  x.set(position_of(x, name, indices...), value);
}

/// One index of several: an int, an array of ints, or a range.
struct subscript {
  enum class form : std::uint8_t { single, multiple, between, from };

  subscript(int index) : how(form::single), first(index) {}
  subscript(const tensor& indices) : how(form::multiple), list(&indices) {}
  constexpr subscript(form how, int first, int last) : how(how), first(first), last(last) {}

  form how;
  int first = 0;
  int last = 0;
  const tensor* list = nullptr;
};

/// `first:last`, `first:`, `:last` and `:`.
constexpr subscript range(int first, int last) { return {subscript::form::between, first, last}; }
constexpr subscript from(int first) { return {subscript::form::from, first, 0}; }
constexpr subscript up_to(int last) { return range(1, last); }
inline constexpr subscript all = from(1);

using subscripts = std::initializer_list<subscript>;

/// The `rows` by `cols` elements of `x` that `steps` reach, all inside it, as a value of type `result`.
tensor strided(const tensor& x, const shape& result, std::size_t rows, std::size_t cols, strides steps);

/// `x[indices]`, where that is a container.
tensor slice(const tensor& x, const char* name, subscripts indices);
tensor slice(const tensor& x, const char* name, std::span<const subscript> indices);

/// Throws unless a value of type `given` fits a variable of type `wanted`.
void check_assignable(const char* name, const shape& wanted, const shape& given);

/// `x = value`.
void assign(tensor& x, const char* name, tensor value);
inline void assign(real& x, const char* /*name*/, real value) { x = value; }
inline void assign(int& x, const char* /*name*/, int value) { x = value; }

/// `x[indices] = value`, where that is a container.
void assign(tensor& x, const char* name, subscripts indices, tensor value);

}  // namespace stan_math_like::detail::lang
