#include "stan_math_like/plan/position.hpp"

#include <algorithm>

namespace stan_math_like::detail {

position position::even(const amount& offset, std::int64_t step, std::uint32_t extent) {
  if (step == 0 || extent <= 1) return {offset};
  return {offset, step, extent};
}

bool position::lies_within(const amount& size) const {
  if (!is_even() || !offset.is_fixed()) return false;
  if (!size.is_fixed() || is_open(extent))
    return offset == 0 && size != 0 && (extent == 0 || (step == 1 && extent == size.extent()));
  const std::int64_t first = offset.known();
  const std::int64_t last = extent == 0 ? first : first + step * (extent - 1);
  return std::min(first, last) >= 0 && std::max(first, last) < size.known();
}

sym position::value() const {
  if (!is_even()) return sym::at(computed);
  if (extent == 0) return offset.value();
  const sym index = sym::at(current_graph().add({.code = op::iota, .extent = extent}));
  return index * hidden_constant(step) + offset.value();
}

position position::scaled(const amount& factor, const amount& shift) const {
  if (factor == 0) return {shift};
  if (is_even() && factor.is_fixed()) return even(offset * factor + shift, step * factor.known(), extent);
  if (is_even() && extent == 0 && offset.is_fixed()) return {offset * factor + shift};
  return of(value() * factor.value() + shift.value());
}

position operator+(const position& a, const position& b) {
  if (!a.is_even() || !b.is_even()) return position::of(a.value() + b.value());
  return position::even(a.offset + b.offset, a.step + b.step, std::max(a.extent, b.extent));
}

std::pair<position, position> position::row_and_column(const amount& rows, const amount& cols) const {
  if (cols == 1) return {*this, {}};
  if (rows == 1) return {{}, *this};
  if (is_even() && !rows.is_fixed()) {
    const position row = even(0, step, extent);
    if (const std::int64_t column = offset.count_of(rows); column >= 0 && row.lies_within(rows)) return {row, {column}};
  } else if (is_even() && offset.is_fixed()) {
    // Try a step of so many rows and so many columns, which must never wrap round from one column to the next.
    const std::int64_t height = rows.known();
    const position row = even(offset.known() % height, step % height, extent);
    if (row.lies_within(rows)) return {row, even(offset.known() / height, step / height, extent)};
  }
  const sym column = make_sym(op::floor, {value() / rows.value()});
  return {of(value() - column * rows.value()), of(column)};
}

}  // namespace stan_math_like::detail
