#include "stan_math_like/fun/broadcasts.hpp"

#include <stdexcept>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

std::size_t as_extent(const char* function, int size) {
  if (size < 0) throw std::invalid_argument(concat(function, ": a size is ", size, ", but must be nonnegative"));
  return size;
}

extents broadcast_extents(const array& x, bool down, bool across, bool is_optional) {
  if (!is_optional && ((down && x.rows() != 1) || (across && x.cols() != 1))) {
    throw std::invalid_argument(concat("broadcast: the matrix is ", x.rows(), " by ", x.cols(), ", but must have ",
                                       down && x.rows() != 1 ? "one row" : "one column"));
  }
  return {down && x.rows() == 1 ? extents::open : static_cast<int>(x.rows()),
          across && x.cols() == 1 ? extents::open : static_cast<int>(x.cols())};
}

array stretched(const array& x, extents size) {
  return view(x, size.rows, size.cols, {0, x.rows() == 1 ? 0 : 1, x.cols() == 1 ? 0 : static_cast<int>(x.rows())});
}

}  // namespace stan_math_like::detail
