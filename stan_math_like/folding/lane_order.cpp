#include "stan_math_like/folding/lane_order.hpp"

#include <algorithm>
#include <tuple>

namespace stan_math_like::detail {

std::vector<lane_strand> put_in_order(std::span<placed_lane> lanes,
                                      std::span<const std::unique_ptr<lane_class>> classes, std::size_t independent) {
  // A wider strand has fuller blocks.
  constexpr std::size_t most_strands = 64, least_iterations = 64, wide = machine_code::wide;
  std::vector<lane_strand> strands(std::clamp<std::size_t>(independent / least_iterations, 1, most_strands));
  const std::size_t iterations = lanes.back().iteration + 1;
  const auto key = [&](const placed_lane* lane) {
    return std::tuple(lane->iteration * strands.size() / iterations, lane->level, lane->which_class);
  };
  std::vector<placed_lane*> sorted(lanes.size());
  std::ranges::transform(lanes, sorted.begin(), [](placed_lane& lane) { return &lane; });
  std::ranges::stable_sort(sorted, {}, key);
  std::vector<std::span<placed_lane*>> groups;
  std::vector<std::size_t> blocks(classes.size());
  for (auto first = sorted.begin(), end = first; first != sorted.end(); first = end) {
    end = std::find_if(first, sorted.end(), [&](const placed_lane* next) { return key(next) != key(*first); });
    blocks[(*first)->which_class] += (groups.emplace_back(first, end).size() + wide - 1) / wide;
  }
  for (std::size_t k = 0; k < classes.size(); ++k) classes[k]->is_narrow = 2 * classes[k]->lanes < 3 * blocks[k];

  std::vector<std::vector<std::uint32_t>> rows(classes.size());
  for (const std::span<placed_lane*> group : groups) {
    const std::size_t which = group[0]->which_class, first = rows[which].size();
    for (placed_lane* const lane : group) rows[which].push_back(std::exchange(lane->row, rows[which].size()));
    while (!classes[which]->is_narrow && rows[which].size() % wide != 0) rows[which].push_back(rows[which].back());
    lane_strand& strand = strands[std::get<0>(key(group[0]))];
    if (strand.empty() || strand.back().which_class != which) strand.push_back({which, first, 0});
    strand.back().count += rows[which].size() - first;
  }
  for (std::size_t k = 0; k < classes.size(); ++k) classes[k]->rearrange(rows[k]);
  return strands;
}

}  // namespace stan_math_like::detail
