// The untyped operations on arrays, over which both `matrix_cl` and the run time of Stan programs are written.
//
// All are lazy and differentiable. Positions count from 0, in column-major order. A mismatch of sizes is a
// std::invalid_argument at the call.
#pragma once

#include <concepts>
#include <span>
#include <string_view>

#include "stan_math_like/expr/arithmetic.hpp"
#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail {

inline array to_array(var x) { return array::number(x.carried(), x.id()); }
inline array to_array(double x) { return array::number(x); }
inline const array& to_array(const array& x) { return x; }

/// A row on each element. Scalars broadcast; the arrays need only agree in size, and the first gives the shape. Numbers
/// are checked at the call, and the rest of the row's checks are deferred.
array map(const primitive& row, std::span<const array> operands, kept_terms kept = all_terms);

template <typename Row>
array map(const auto&... operands) {
  const array all[] = {to_array(operands)...};
  return map(primitive_of<Row>, all);
}

/// Throws std::invalid_argument unless all but the scalars have one shape.
void check_same_shape(std::string_view function, std::span<const array> operands);

/// `x` with each element rounded as its type would hold it.
array round_to_float(const array& x);

/// A block, row, column, diagonal, transpose, reversal, reshape or replication. A scalar has the one position 0.
/// Reaching outside the source is a std::out_of_range.
array view(const array& source, std::size_t rows, std::size_t cols, strides steps);
array reshape(const array& source, std::size_t rows, std::size_t cols);
array transposed(const array& source);
/// The scalar `value` in every element.
array broadcast(const array& value, std::size_t rows, std::size_t cols);
/// One element, as a lazy scalar.
array as_scalar(const array& source, std::size_t position);

/// `source[positions[i]]`, in the shape of `positions`. Positions are clamped, never checked.
array gather(const array& source, const array& positions);
/// The same for Stan's indices, which count from 1. The check is deferred; `variable` must outlive it.
array gather_checked(const array& source, const array& indices, std::string_view variable);
/// A column of `size` zeros, to which each `values[i]` is added at `positions[i]`. Positions are clamped.
array scatter_add(const array& values, const array& positions, std::size_t size);

/// A maximum is NaN if any element is, and shares its gradient equally among ties. Of no elements it is -infinity.
array reduce(reduction how, axis along, const array& source);
inline array sum_all(const array& source) { return reduce(reduction::sum, axis::all, source); }

/// The elements of all `parts`, scalars too, one after another.
array concat(std::span<const array> parts, std::size_t rows, std::size_t cols);

/// The result of a routine that has run. `operands` are those of `node_kind::dense`.
array dense_operation(const dense_rule& rule, std::span<const array> operands);

/// Whether `a * b` is narrow enough to run inside a fused pass.
bool is_skinny_product(const array& a, const array& b);
array skinny_product(const array& a, const array& b);

}  // namespace stan_math_like::detail
