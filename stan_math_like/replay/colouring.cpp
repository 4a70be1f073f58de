#include "stan_math_like/replay/colouring.hpp"

#include <algorithm>
#include <numeric>

namespace stan_math_like::detail {

std::optional<colouring> colouring::of(std::size_t size, function_ref<index_list(std::uint32_t row)> columns_of,
                                       std::size_t most_entries, std::size_t most_colours) {
  std::vector<index_list> neighbours(size), mirrored(size);
  std::size_t listed = 0;
  for (std::uint32_t i = 0; i < size; ++i) {
    neighbours[i] = columns_of(i);
    if ((listed += neighbours[i].size()) / 2 > most_entries) return std::nullopt;
    for (const std::uint32_t j : neighbours[i]) mirrored[j].push_back(i);
  }
  // Each list may hold too much, but none too little. So an entry is zero unless both its row and its column list it.
  std::size_t entries = 0;
  std::vector<std::size_t> listed_by(size, size);
  for (std::uint32_t i = 0; i < size; ++i) {
    for (const std::uint32_t j : neighbours[i]) listed_by[j] = i;
    neighbours[i] = std::move(mirrored[i]);
    std::erase_if(neighbours[i], [&](std::uint32_t j) { return listed_by[j] != i || j == i; });
    neighbours[i].insert(std::ranges::lower_bound(neighbours[i], i), i);
    entries += neighbours[i].size() + 1;
  }
  if (entries / 2 > most_entries) return std::nullopt;
  colouring result;
  result.set_pattern(neighbours);
  if (!result.add_colours(neighbours, most_colours)) return std::nullopt;
  return result;
}

void colouring::set_pattern(const std::vector<index_list>& neighbours) {
  for (std::uint32_t j = 0; j < neighbours.size(); ++j) {
    pattern_.rows.insert(pattern_.rows.end(), std::ranges::lower_bound(neighbours[j], j), neighbours[j].end());
    pattern_.starts.push_back(static_cast<int>(pattern_.rows.size()));
  }
}

bool colouring::add_colours(std::vector<index_list>& neighbours, std::size_t most_colours) {
  const std::size_t size = neighbours.size();
  index_list waiting(size), rank(size);
  std::iota(waiting.begin(), waiting.end(), 0U);
  std::ranges::stable_sort(waiting, std::greater<>(), [&](std::uint32_t j) { return neighbours[j].size(); });
  for (std::uint32_t k = 0; k < size; ++k) rank[waiting[k]] = k;
  // The rows that stay unknown longest come first, so that a clash is met early.
  for (index_list& rows : neighbours)
    std::ranges::sort(rows, std::greater<>(), [&](std::uint32_t i) { return rank[i]; });

  const auto entry_at = [&](std::uint32_t i, std::uint32_t j) {
    const auto first = pattern_.rows.begin();
    const auto [column, row] = std::minmax(i, j);
    return static_cast<std::uint32_t>(
        std::lower_bound(first + pattern_.starts[column], first + pattern_.starts[column + 1], static_cast<int>(row)) -
        first);
  };
  std::vector<bool> is_known(size);
  std::vector<std::size_t> taken_in(size);  // The count of colours when a row was last read.
  while (!waiting.empty()) {
    if (colours_.size() == most_colours) return false;
    colour& next = colours_.emplace_back();
    std::erase_if(waiting, [&](std::uint32_t j) {
      if (std::ranges::any_of(neighbours[j], [&](std::uint32_t i) { return taken_in[i] == colours_.size(); }))
        return false;
      next.columns.push_back(j);
      for (const std::uint32_t i : neighbours[j]) {
        if (is_known[i]) continue;
        taken_in[i] = colours_.size();
        next.readings.push_back({i, entry_at(i, j)});
      }
      return true;
    });
    for (const std::uint32_t j : next.columns) is_known[j] = true;
  }
  return true;
}

bool colouring::recover(function_ref<bool(std::span<const double>, std::span<double>)> times,
                        sparse_hessian& into) const {
  into = pattern_;
  into.values.resize(into.rows.size());
  into.products = colours_.size();
  into.is_exact = true;
  std::vector<double> vector(into.dimension()), product(into.dimension());
  for (const colour& next : colours_) {
    for (const std::uint32_t j : next.columns) vector[j] = 1;
    if (!times(vector, product)) return false;
    for (const std::uint32_t j : next.columns) vector[j] = 0;
    for (const auto [row, entry] : next.readings) into.values[entry] = product[row];
  }
  return true;
}

void colouring::split_trace(std::span<const double> weights, std::span<const double> scales,
                            function_ref<void(std::span<const double>, std::span<const double>)> take) const {
  for (const colour& next : colours_) {
    std::vector<double> left(scales.size()), right(scales.size());
    for (const std::uint32_t j : next.columns) right[j] = scales[j];
    for (const auto [row, entry] : next.readings) {
      const auto lower = static_cast<std::size_t>(pattern_.rows[entry]);
      const auto upper = static_cast<std::size_t>(std::ranges::upper_bound(pattern_.starts, static_cast<int>(entry)) -
                                                  pattern_.starts.begin() - 1);
      left[row] = (lower == upper ? 1 : 2) * weights[entry] / scales[lower + upper - row];
    }
    take(left, right);
  }
}

}  // namespace stan_math_like::detail
