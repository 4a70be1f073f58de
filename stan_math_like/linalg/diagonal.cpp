#include "stan_math_like/linalg/diagonal.hpp"

#include "stan_math_like/fun/array_functions.hpp"

namespace stan_math_like::detail {
namespace {

struct on_diagonal_row {
  static constexpr std::string_view name = "with_diagonal";
  static sym value(sym x, sym diagonal, sym row, sym column) { return select(row == column, diagonal, x); }
};

struct plus_on_diagonal_row {
  static constexpr std::string_view name = "add_diag";
  static sym value(sym x, sym added, sym row, sym column) { return x + select(row == column, added, 0.0); }
};

template <typename Row>
array map_with_diagonal(const array& square, const array& diagonal, std::size_t n) {
  return map<Row>(square, diagonal.is_scalar() ? diagonal : view(diagonal, n, n, {0, 1, 0}), row_numbers(n, n),
                  column_numbers(n, n));
}

}  // namespace

array with_diagonal(const array& square, const array& diagonal) {
  return map_with_diagonal<on_diagonal_row>(square, diagonal, square.rows());
}

array plus_diagonal(const array& square, const array& added, std::size_t n) {
  return map_with_diagonal<plus_on_diagonal_row>(square, added, n);
}

}  // namespace stan_math_like::detail
