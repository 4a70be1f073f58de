// Routines on complex matrices, each held as two real ones. The adjoint of z is that of Re z plus i times that of Im z.
#pragma once

#include <string_view>

#include "stan_math_like/expr/array.hpp"

namespace stan_math_like::detail {

struct complex_array {
  array re, im;
};

enum class fourier_direction { forward, inverse };

/// Along the columns and then along the rows, in O(n log n) for any sizes. The inverse divides by their product.
complex_array fourier_transform(const complex_array& x, fourier_direction direction);

// A decomposition leaves the phase of each vector open. Here the first entry over 1e-6 in size is real, in U where
// there are two factors, and the gradient is that of this choice.

struct complex_spectrum {
  complex_array vectors, values;
};

enum class spectrum_of {
  real_matrix,  // The imaginary part is not read.
  complex_matrix,
  hermitian_matrix  // Only the lower triangle is read, and of the diagonal its real part.
};

complex_spectrum decompose_spectrum(std::string_view function, spectrum_of kind, const complex_array& a);

struct schur_arrays {
  complex_array u, t;
};

schur_arrays decompose_schur(std::string_view function, const complex_array& a);

struct complex_svd_arrays {
  complex_array u;
  array values;
  complex_array v;
};

/// Thin.
complex_svd_arrays decompose_complex_singular(std::string_view function, const complex_array& a);

}  // namespace stan_math_like::detail
