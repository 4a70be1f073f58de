#include "stan_math_like/plan/position.hpp"

#include <algorithm>

namespace stan_math_like::detail {

sym hidden_constant(double value) { return sym::at(current_graph().constant(value, true)); }

position position::even(std::int64_t offset, std::int64_t step, std::size_t extent) {
  if (step == 0 || extent <= 1) return {offset};
  return {offset, step, static_cast<std::uint32_t>(extent)};
}

std::pair<std::int64_t, std::int64_t> position::bounds() const {
  return std::minmax({offset, extent == 0 ? offset : offset + step * (extent - 1)});
}

sym position::value() const {
  if (!is_even()) return sym::at(computed);
  if (extent == 0) return hidden_constant(offset);
  const sym index = sym::at(current_graph().add({.code = op::iota, .extent = extent}));
  return index * hidden_constant(step) + hidden_constant(offset);
}

position position::scaled(std::int64_t factor, std::int64_t shift) const {
  if (is_even() || factor == 0) return even(offset * factor + shift, step * factor, extent);
  return of(value() * hidden_constant(factor) + hidden_constant(shift));
}

position operator+(const position& a, const position& b) {
  if (!a.is_even() || !b.is_even()) return position::of(a.value() + b.value());
  return position::even(a.offset + b.offset, a.step + b.step, std::max(a.extent, b.extent));
}

std::pair<position, position> position::row_and_column(std::uint32_t rows, std::uint32_t cols) const {
  if (cols == 1) return {*this, {}};
  if (rows == 1) return {{}, *this};
  if (is_even()) {
    // Try a step of so many rows and so many columns, which must never wrap round from one column to the next.
    const position row = even(offset % rows, step % rows, extent);
    if (row.bounds().first >= 0 && row.bounds().second < rows) return {row, even(offset / rows, step / rows, extent)};
  }
  const sym column = make_sym(op::floor, {value() / hidden_constant(rows)});
  return {of(value() - column * hidden_constant(rows)), of(column)};
}

}  // namespace stan_math_like::detail
