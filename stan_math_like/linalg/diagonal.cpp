#include "stan_math_like/linalg/diagonal.hpp"

#include "stan_math_like/fun/array_functions.hpp"

namespace stan_math_like::detail {
namespace {

struct on_diagonal_row {
  static constexpr std::string_view name = "with_diagonal";
  static sym value(sym x, sym diagonal, sym row, sym column) { return select(row == column, diagonal, x); }
};

}  // namespace

array with_diagonal(const array& square, const array& diagonal) {
  const std::size_t n = square.rows();
  return map<on_diagonal_row>(square, diagonal.is_scalar() ? diagonal : view(diagonal, n, n, {0, 1, 0}),
                              row_numbers(n, n), column_numbers(n, n));
}

}  // namespace stan_math_like::detail
