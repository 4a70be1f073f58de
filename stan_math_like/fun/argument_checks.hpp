// Stan Math's checks, for users' own functions. Each throws at the call. A bad value is a
// std::domain_error, and a bad size a std::invalid_argument.
#pragma once

#include <cstddef>

#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like {
namespace detail {

void check_now(argument_name name, const array& x, const rule& allowed);
void check_is_vector(argument_name name, const array& x);
void check_equal_dims(const char* function, const char* a_name, const array& a, const char* b_name, const array& b);

}  // namespace detail

void check_not_nan(const char* function, const char* name, const operand auto& x) {
  detail::check_now({function, name}, detail::lower(x), rules::not_nan);
}
void check_finite(const char* function, const char* name, const operand auto& x) {
  detail::check_now({function, name}, detail::lower(x), rules::finite);
}
void check_nonnegative(const char* function, const char* name, const operand auto& x) {
  detail::check_now({function, name}, detail::lower(x), rules::nonnegative);
}
void check_positive(const char* function, const char* name, const operand auto& x) {
  detail::check_now({function, name}, detail::lower(x), rules::positive);
}
void check_positive_finite(const char* function, const char* name, const operand auto& x) {
  detail::check_now({function, name}, detail::lower(x), rules::positive_finite);
}

void check_size_match(const char* function, const char* a_name, std::ptrdiff_t a, const char* b_name, std::ptrdiff_t b);
void check_matching_dims(const char* function, const char* a_name, const detail::array_operand auto& a,
                         const char* b_name, const detail::array_operand auto& b) {
  detail::check_equal_dims(function, a_name, detail::lower(a), b_name, detail::lower(b));
}
void check_vector(const char* function, const char* name, const detail::array_operand auto& x) {
  detail::check_is_vector({function, name}, detail::lower(x));
}
void check_square(const char* function, const char* name, const detail::array_operand auto& x) {
  detail::check_square({function, name}, detail::lower(x));
}
void check_symmetric(const char* function, const char* name, const detail::array_operand auto& x) {
  check_square(function, name, x);
  detail::check_symmetric({function, name}, detail::taped_matrix(detail::lower(x)));
}

}  // namespace stan_math_like
