// The type and sizes of an array, as Stan has them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace stan_math_like::detail::lang {

/// What is left of a type without its array dimensions.
enum class base : std::uint8_t { integer, real, vector, row_vector, matrix };

constexpr int dims_of(base kind) { return kind == base::matrix ? 2 : kind >= base::vector ? 1 : 0; }

/// Elements lie array index by array index, the last running fastest; within a matrix, column by column.
struct shape {
  static constexpr int most_dims = 7;

  shape() = default;
  /// `sizes` are the array's, then the vector's or matrix's. Throws std::invalid_argument if one is negative, or if
  /// there are more than `most_dims` of them or 2^31 - 64 elements.
  shape(base kind, std::span<const int> sizes);
  shape(base kind, std::initializer_list<int> sizes) : shape(kind, std::span(sizes.begin(), sizes.size())) {}

  /// A vector if it has one column, a row vector if it has one row, and else a matrix.
  static constexpr shape of_matrix(std::size_t rows, std::size_t cols) {
    shape type;
    type.kind = cols == 1 ? base::vector : rows == 1 ? base::row_vector : base::matrix;
    type.rank = dims_of(type.kind);
    type.dims[0] = static_cast<int>(type.kind == base::row_vector ? cols : rows);
    type.dims[1] = type.kind == base::matrix ? static_cast<int>(cols) : 0;
    return type;
  }

  int array_rank() const { return rank - dims_of(kind); }
  bool is_array() const { return array_rank() > 0; }
  std::span<const int> sizes() const { return {dims.data(), rank}; }
  std::size_t size() const { return count(0, rank); }

  /// The product of the sizes from `first` up to `last`.
  std::size_t count(int first, int last) const {
    std::size_t product = 1;
    for (int d = first; d < last; ++d) product *= static_cast<std::size_t>(dims[d]);
    return product;
  }

  /// Of the vector or matrix; 1 for ints and reals.
  int rows() const {
    return kind == base::matrix && rank > 1 ? dims[rank - 2] : kind == base::vector ? dims[rank - 1] : 1;
  }
  int cols() const { return kind == base::matrix || kind == base::row_vector ? dims[rank - 1] : 1; }

  /// Of all elements as one matrix. An array has a column for each vector or matrix; one of scalars is a column.
  std::size_t flat_rows() const { return !is_array() ? rows() : count(kind <= base::real ? 0 : array_rank(), rank); }
  std::size_t flat_cols() const { return !is_array() ? cols() : kind <= base::real ? 1 : count(0, array_rank()); }

  /// How far apart two elements lie whose index in dimension `d` differs by one.
  std::size_t stride(int d) const {
    if (kind == base::matrix && d >= rank - 2) return d == rank - 2 ? 1 : rows();
    return count(d + 1, rank);
  }

  bool same_sizes(const shape& other) const { return rank == other.rank && dims == other.dims; }
  /// With reals for ints.
  shape promoted() const {
    shape type = *this;
    if (kind == base::integer) type.kind = base::real;
    return type;
  }
  /// The type of `x[i1, ..., in]`, for n array dimensions.
  shape without_leading(int n) const;
  /// An array of `n` of these.
  shape with_leading(int n) const;
  /// An array of these, with the array dimensions of `other`.
  shape in_arrays_of(const shape& other) const;

  base kind = base::real;
  std::uint8_t rank = 0;
  std::array<int, most_dims> dims{};  // Zero from `rank` on.
};

/// As a declaration spells it: "array[2] vector[3]".
std::string describe(const shape& type);
/// The indices of the element at `position`, as in "[2, 3]"; empty for a scalar.
std::string describe_position(const shape& type, std::size_t position);

}  // namespace stan_math_like::detail::lang
