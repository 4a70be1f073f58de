#include "stan_math_like/fun/argument_checks.hpp"

#include <stdexcept>

#include "stan_math_like/fun/results.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace detail {

void check_now(argument_name name, const array& x, const rule& allowed) {
  if (x->kind == node_kind::number && !is_traced(x)) return check_scalar(name, x->number, allowed);
  const matrix_cl<double> all(x);
  user_check({name.function, name.argument, allowed.must_be}, x) = allowed.least <= all && all <= allowed.greatest;
  settle_checks();
}

void check_is_vector(argument_name name, const array& x) {
  if (x.rows() == 1 || x.cols() == 1) return;
  throw std::invalid_argument(
      concat(name.function, ": ", name.argument, " is ", x.rows(), " by ", x.cols(), ", but must be a vector"));
}

void check_equal_dims(const char* function, const char* a_name, const array& a, const char* b_name, const array& b) {
  if (a.rows() == b.rows() && a.cols() == b.cols()) return;
  throw std::invalid_argument(concat(function, ": ", a_name, " (", a.rows(), " by ", a.cols(), ") and ", b_name, " (",
                                     b.rows(), " by ", b.cols(), ") must match in size"));
}

}  // namespace detail

void check_size_match(const char* function, const char* a_name, std::ptrdiff_t a, const char* b_name,
                      std::ptrdiff_t b) {
  if (a == b) return;
  throw std::invalid_argument(
      detail::concat(function, ": ", a_name, " (", a, ") and ", b_name, " (", b, ") must match in size"));
}

}  // namespace stan_math_like
