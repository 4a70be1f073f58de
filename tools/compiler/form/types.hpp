// Stan's types without their sizes and constraints, and the promotion of integers to reals to complex numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stan_math_like::detail::compiler {

enum class base_type {
  none,
  integer,
  real,
  vector,
  row_vector,
  matrix,
  tuple,
  function,
  // In the order of their real counterparts. None is left after the first pass.
  complex,
  complex_vector,
  complex_row_vector,
  complex_matrix
};

struct type {
  base_type base = base_type::none;
  /// Array dimensions around the base.
  int dims = 0;
  /// The parts of a tuple.
  std::vector<type> parts = {};

  bool operator==(const type& other) const;

  bool is(base_type wanted) const { return base == wanted && dims == 0; }
  bool is_int() const { return is(base_type::integer); }
  bool is_real() const { return is(base_type::real); }
  bool is_scalar() const { return is_int() || is_real(); }
  bool is_vector() const { return is(base_type::vector) || is(base_type::row_vector); }
  bool is_matrix() const { return is(base_type::matrix); }
  bool is_tuple() const { return is(base_type::tuple); }
  bool is_void() const { return base == base_type::none; }
  bool has_scalar_base() const { return base == base_type::integer || base == base_type::real; }
  bool has_complex_base() const { return base >= base_type::complex; }

  /// How many single indices lead to a scalar, or to a tuple.
  int rank() const;
  /// Whether a real, or an integer, lies anywhere inside.
  bool holds_reals() const;
  bool holds_ints() const;
  /// A complex number also counts as holding reals.
  bool holds_complex() const;

  type with_dims(int count) const { return {base, count, parts}; }
  /// The type of `x[1]`.
  type element() const;
  /// The same shape with reals for integers.
  type as_real() const;
  /// The same shape with complex numbers for integers and reals, those in tuples apart.
  type as_complex() const;
  /// The type of the real part. Any other type than a complex one is its own.
  type real_part() const;

  /// As Stan spells it: `array[,] real`.
  std::string name() const;
};

inline const type int_type{base_type::integer};
inline const type real_type{base_type::real};
inline const type vector_type{base_type::vector};
inline const type row_vector_type{base_type::row_vector};
inline const type matrix_type{base_type::matrix};

/// How many promotions turn a `from` into a `to`; nothing if none do.
std::optional<int> promotions(const type& from, const type& to);

/// The least type that both promote to.
std::optional<type> common_type(const type& a, const type& b);

/// `(int, vector)`.
std::string list_of_types(const std::vector<type>& types);

}  // namespace stan_math_like::detail::compiler
