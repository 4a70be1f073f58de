#include "stan_math_like/linalg/diagonal.hpp"

#include "stan_math_like/rev/operations.hpp"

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
array map_with_diagonal(const array& x, const array& diagonal, std::size_t rows, std::size_t cols) {
  const strides along_shorter_side = rows <= cols ? strides{0, 1, 0} : strides{0, 0, 1};
  return map<Row>(x, diagonal.is_scalar() ? diagonal : view(diagonal, rows, cols, along_shorter_side),
                  row_numbers(rows, cols), column_numbers(rows, cols));
}

}  // namespace

array with_diagonal(const array& square, const array& diagonal) {
  return map_with_diagonal<on_diagonal_row>(square, diagonal, square.rows(), square.rows());
}

array plus_diagonal(const array& x, const array& added, std::size_t rows, std::size_t cols) {
  return map_with_diagonal<plus_on_diagonal_row>(x, added, rows, cols);
}

array row_numbers(std::size_t rows, std::size_t cols) { return view(iota(rows), rows, cols, {0, 1, 0}); }
array column_numbers(std::size_t rows, std::size_t cols) { return view(iota(cols), rows, cols, {0, 0, 1}); }

}  // namespace stan_math_like::detail
