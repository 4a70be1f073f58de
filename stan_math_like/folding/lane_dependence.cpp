#include "stan_math_like/folding/lane_dependence.hpp"

#include <algorithm>

#include "stan_math_like/record/dependence.hpp"

namespace stan_math_like::detail {
namespace {

/// In an order in which they may run.
std::vector<lane_run> runs_of(const lane_work& work) {
  std::vector<lane_run> runs;
  for (const lane_strand& strand : work.strands) runs.insert(runs.end(), strand.begin(), strand.end());
  for (std::size_t k = 0; work.strands.empty() && k < work.classes.size(); ++k)
    runs.push_back({k, 0, work.classes[k]->lanes});
  return runs;
}

/// Returns all that the lane depends on.
dependence follow_lane(const class_code& code, std::size_t lane, dependence read, dependence_graph& sets,
                       bool is_reverse) {
  const auto input = [&](std::size_t k) { return code.own_cells[code.place(lane, k, code.own_inputs)]; };
  const auto output = [&](std::size_t k) { return code.output_cells[code.place(lane, k, code.results)]; };
  for (std::size_t k = 0; k < code.own_inputs; ++k) sets.add_to(read, sets.values[input(k)]);
  if (is_reverse) {
    for (std::size_t k = 0; k < code.results; ++k) sets.add_to(read, sets.adjoints[output(k)]);
    for (std::size_t k = 0; k < code.own_inputs; ++k) sets.add_to(sets.adjoints[input(k)], read);
  } else {
    for (std::size_t k = 0; k < code.results; ++k) sets.values[output(k)] = read;
  }
  return read;
}

void follow_lanes(const lane_work& work, dependence_graph& sets, bool is_reverse) {
  std::vector<dependence> shared(work.classes.size()), of_class(work.classes.size());
  for (std::size_t k = 0; k < shared.size(); ++k) {
    for (const std::uint32_t cell : work.classes[k]->shared_cells) sets.add_to(shared[k], sets.values[cell]);
  }
  std::vector<lane_run> runs = runs_of(work);
  if (is_reverse) std::ranges::reverse(runs);
  for (const auto [which, first, count] : runs) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t lane = first + (is_reverse ? count - 1 - i : i);
      sets.add_to(of_class[which], follow_lane(*work.classes[which], lane, shared[which], sets, is_reverse));
    }
  }
  for (std::size_t k = 0; is_reverse && k < shared.size(); ++k) {
    for (const std::uint32_t cell : work.classes[k]->shared_cells) sets.add_to(sets.adjoints[cell], of_class[k]);
  }
}

}  // namespace

void add_lane_dependences(const lane_work& work, dependence_graph& sets, bool is_reverse) {
  if (is_reverse) {
    for (const auto& [cell, terms] : work.totals) {
      for (const std::uint32_t term : terms) sets.add_to(sets.adjoints[term], sets.adjoints[cell]);
    }
    for (const auto [from, to] : work.copies) sets.add_to(sets.adjoints[from], sets.adjoints[to]);
    follow_lanes(work, sets, true);
    for (const auto [from, to] : work.input_copies) sets.add_to(sets.adjoints[from], sets.adjoints[to]);
    return;
  }
  for (const auto [from, to] : work.input_copies) sets.values[to] = sets.values[from];
  follow_lanes(work, sets, false);
  for (const auto [from, to] : work.copies) sets.values[to] = sets.values[from];
  for (const auto& [cell, terms] : work.totals) {
    for (const std::uint32_t term : terms) sets.add_to(sets.values[cell], sets.values[term]);
  }
}

}  // namespace stan_math_like::detail
