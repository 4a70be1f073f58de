#include "stan_math_like/builtins/multivariate_operands.hpp"

#include <stdexcept>

#include "stan_math_like/builtins/multivariate_support.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::lang {

tensor matrix_operand(const array& x) {
  // A device's matrix may never need to come home.
  current_side() == side::device ? settle_checks() : read_back({&x, 1});
  return matrix_tensor(x);
}

tensor vector_operand(std::string_view function, const array& x) {
  if (x.rows() > 1 && x.cols() > 1) {
    throw std::invalid_argument(concat(function, ": a matrix of ", x.rows(), " by ", x.cols(),
                                       " was given for a vector; several vectors go in a std::vector"));
  }
  read_back({&x, 1});
  return flat_tensor(x);
}

tensor vectors_operand(std::string_view function, std::span<const array> vectors) {
  const std::size_t size = vectors.empty() ? 0 : vectors.front().size();
  tensor all = tensor::uninitialized(shape(base::vector, {static_cast<int>(vectors.size()), static_cast<int>(size)}));
  for (std::size_t n = 0; n < vectors.size(); ++n) {
    const tensor one = vector_operand(function, vectors[n]);
    multivariate::check_sizes_match(function, "the first vector of an array", size, "a later one", one.length());
    for (std::size_t i = 0; i < size; ++i) all.set(n * size + i, one[i]);
  }
  return all;
}

}  // namespace stan_math_like::detail::lang
