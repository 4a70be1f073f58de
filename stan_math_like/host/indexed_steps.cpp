#include "stan_math_like/host/indexed_steps.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "stan_math_like/host/tile_code.hpp"

namespace stan_math_like::detail {
namespace {

/// What each position of `b` exceeds that of `a` by, if that is the same for all.
std::optional<std::int32_t> distance_between(const buffer& a, const buffer& b) {
  std::optional<std::int32_t> distance;
  if (a.size != b.size) return distance;
  with_elements(a.type, a.memory, [&](const auto* from) {
    with_elements(b.type, b.memory, [&](const auto* to) {
      const double gap = static_cast<double>(to[0]) - static_cast<double>(from[0]);
      const auto keeps_gap = [&](double x, double y) { return y - x == gap; };
      if (std::equal(from, from + a.size, to, keeps_gap)) distance = static_cast<std::int32_t>(gap);
    });
  });
  return distance;
}

class position_arrays {
 public:
  explicit position_arrays(const graph& code) : code_(code) {}

  /// Nothing unless `position` is a plain load of derived data.
  std::optional<indexed_step> step_for(int position) {
    const instruction& load = code_[position];
    if (load.code != op::load || load.offset != 0 || load.step != 1) return std::nullopt;
    const int array = load.operands[0];
    if (!code_[array].derived || code_[array].extent != load.extent) return std::nullopt;
    for (const int base : bases_) {
      const auto distance = base == array ? 0 : distance_between(*code_[base].derived, *code_[array].derived);
      if (distance) return indexed_step{base, *distance};
    }
    return indexed_step{bases_.emplace_back(array), 0};
  }

 private:
  const graph& code_;
  std::vector<int> bases_;
};

/// The runs, by the node whose place they take: gathers all run with the first, and scatters with the last.
std::map<int, std::vector<int>> runs_of(const plan& whole, std::map<int, indexed_step>& steps) {
  std::map<std::tuple<int, bool, int, std::int32_t>, int> by_offset;
  for (const auto& [node, step] : steps) {
    const bool gathers = whole.code[node].code == op::gather;
    by_offset[{gathers ? whole.code[node].operands[0] : whole.targets[node], gathers, step.positions, step.offset}] =
        node;
  }
  std::map<int, std::vector<int>> runs;
  for (auto first = by_offset.begin(); first != by_offset.end();) {
    std::vector<int> run;
    auto wanted = first->first;
    for (auto at = first; at != by_offset.end() && at->first == wanted && run.size() < widest_run;
         ++at, ++std::get<3>(wanted))
      run.push_back(at->second);
    steps.at(run[0]).run = static_cast<std::uint8_t>(run.size());
    runs[std::get<1>(wanted) ? std::ranges::min(run) : std::ranges::max(run)] = run;
    std::advance(first, run.size());
  }
  return runs;
}

}  // namespace

indexed_sweep find_indexed_steps(const plan& whole, const formula_sweep& sweep) {
  const graph& code = whole.code;
  std::map<int, int> uses;
  for (const int node : sweep.nodes) {
    for (const int operand : code[node].operands) ++uses[operand];
  }
  for (const formula_use& formula : sweep.uses) ++uses[formula.argument];

  indexed_sweep result;
  position_arrays arrays(code);
  for (const int node : sweep.nodes) {
    const instruction& what = code[node];
    if (what.code != op::gather && what.code != op::scatter) continue;
    std::optional<indexed_step> step = arrays.step_for(what.operands[1]);
    if (!step) continue;
    --uses[what.operands[1]];
    if (what.code == op::scatter) {
      const instruction& value = code[step->value = what.operands[0]];
      for (const int k : {0, 1}) {
        if (value.code != op::multiply || value.length == 0 || code[value.operands[k]].length != 0) continue;
        if (uses[step->value] != 1 || !std::ranges::binary_search(sweep.nodes, step->value)) continue;
        --uses[step->value];
        step->factor = value.operands[k];
        step->value = value.operands[1 - k];
      }
    }
    result.steps.emplace(node, *step);
  }

  const std::map<int, std::vector<int>> runs = runs_of(whole, result.steps);
  std::set<int> in_runs;
  for (const auto& [place, run] : runs) in_runs.insert(run.begin(), run.end());
  for (const int node : sweep.nodes) {
    if (const auto found = runs.find(node); found != runs.end()) {
      result.nodes.insert(result.nodes.end(), found->second.begin(), found->second.end());
    } else if (!in_runs.contains(node) && (is_sink(code[node].code) || uses[node] > 0)) {
      result.nodes.push_back(node);
    }
  }
  return result;
}

}  // namespace stan_math_like::detail
