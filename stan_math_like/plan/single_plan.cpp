#include "stan_math_like/plan/single_plan.hpp"

#include <algorithm>
#include <cfloat>
#include <map>
#include <mutex>
#include <numeric>
#include <set>

#include "stan_math_like/plan/known_data.hpp"
#include "stan_math_like/plan/single_rules.hpp"
#include "stan_math_like/support/all_finite.hpp"

namespace stan_math_like::detail {
namespace {

/// A variable's square stays in the range of floats.
constexpr double largest_variable = 0x1p60;

/// The executors read the others as doubles: by position, as coefficients, or as a matrix that is not in blocks.
std::set<int> arrays_only_swept(const graph& code, const stage& sweep) {
  std::set<int> arrays(sweep.reads.begin(), sweep.reads.end());
  for (const int node : sweep.nodes) {
    const instruction& what = code[node];
    if (what.code == op::gather) arrays.erase(what.operands[0]);
    if (what.code == op::dot || (what.code == op::dot_transposed && !what.blocked)) arrays.erase(what.operands[1]);
  }
  return arrays;
}

bool is_given_data(const instruction& array) { return array.code == op::input && array.data; }

/// Each row counts once, unless it stands for several that were merged.
double count_if_all_pass(const graph& code, const instruction& sum, const frame& state) {
  const instruction& term = code[sum.operands[0]];
  for (const int factor : term.operands) {
    const instruction& weights = code[factor];
    if (term.code != op::multiply || !weights.data) continue;
    if (weights.code == op::constant) return weights.number * sum.extent;
    if (weights.code != op::load || weights.step != 1) continue;
    const buffer& array = *state.arrays[weights.operands[0]];
    double count = 0;
    with_elements(array.type, array.memory, [&](const auto* each) {
      count = std::accumulate(each + weights.offset, each + weights.offset + sum.extent, 0.0);
    });
    return count;
  }
  return sum.extent;
}

}  // namespace

single_plan::single_plan(plan whole, stage sweep, row_precision precision)
    : whole_(std::move(whole)), sweep_(std::move(sweep)) {
  sweep_.precision = precision;
}

std::shared_ptr<const single_plan> single_plan::of(const plan& whole, const stage& sweep, row_precision precision,
                                                   const frame& state) {
  const std::optional<single_changes> changes =
      precision == row_precision::singles ? changes_for_singles(whole, sweep) : single_changes{};
  if (!changes) return nullptr;

  static std::mutex lock;  // Held throughout, so that chains which start together make one copy between them.
  static std::map<std::pair<const stage*, row_precision>, std::weak_ptr<const single_plan>> in_use;
  const std::lock_guard hold(lock);
  std::erase_if(in_use, [](const auto& entry) { return entry.second.expired(); });
  if (std::shared_ptr<const single_plan> found = in_use[{&sweep, precision}].lock()) return found;
  const auto made = std::make_shared<single_plan>(single_plan(whole, sweep, precision));
  made->apply(*changes, state);
  if (!made->copy_data(state)) return nullptr;
  in_use[{&sweep, precision}] = made;
  return made;
}

/// Adding a node would share it or simplify it, and the numbers must stay those of the frame.
instruction& single_plan::node_at(int node) { return const_cast<instruction&>(whole_.code[node]); }

/// Of what is not a variable, and so may be an integer.
bool single_plan::fits(double x) const {
  if (sweep_.precision == row_precision::exact_singles) return float_holds(x);
  return std::fabs(x) <= largest_single_whole || !std::isfinite(x);
}

bool single_plan::fits(const buffer& array) const {
  bool all_fit = true;
  with_elements(array.type, array.memory, [&](const auto* elements) {
    all_fit = std::all_of(elements, elements + array.size, [&](double x) { return fits(x); });
  });
  return all_fit;
}

void single_plan::apply(const single_changes& changes, const frame& state) {
  graph& code = whole_.code;
  for (const auto& [comparison, operand, value] : changes.bounds) {
    const int constant = code.constant(value, code[code[comparison].operands[operand]].hidden);
    node_at(comparison).operands[operand] = constant;
  }
  whole_.targets.resize(code.size(), -1);
  whole_.covered.resize(code.size());
  std::set<int> uniforms;
  for (const int node : sweep_.nodes) {
    for (const int operand : code[node].operands) {
      if (code[operand].length == 0 && !is_array(code[operand].code)) uniforms.insert(operand);
    }
  }
  sweep_.uniforms.assign(uniforms.begin(), uniforms.end());
  for (const total& part : sweep_.totals) {
    if (std::ranges::count(changes.counts, part.sink) > 0)
      full_counts_.emplace_back(part.offset, count_if_all_pass(code, code[part.sink], state));
  }
}

bool single_plan::copy_data(const frame& state) {
  const auto can_narrow = [&](int node) { return !is_given_data(whole_.code[node]) || fits(*state.arrays[node]); };
  if (!std::ranges::all_of(sweep_.reads, can_narrow)) return false;
  for (const int node : arrays_only_swept(whole_.code, sweep_)) {
    const buffer& given = *state.arrays[node];
    if (!is_given_data(whole_.code[node]) || given.type != element_type::f64) continue;
    if (!derived_data_fits(given.size * sizeof(float))) return false;
    const std::shared_ptr<buffer> copy = new_derived(given.size, element_type::f32);
    // Some processors are very slow with subnormal numbers.
    const double least = sweep_.precision == row_precision::singles ? FLT_MIN : 0;
    std::transform(given.values(), given.values() + given.size, static_cast<float*>(copy->memory),
                   [&](double x) { return std::fabs(x) < least ? 0 : static_cast<float>(x); });
    node_at(node).derived = copy;
  }
  return true;
}

bool single_plan::takes(const frame& state) const {
  const graph& code = whole_.code;
  const auto is_variable = [&](int node) { return code[node].active && sweep_.precision == row_precision::singles; };
  const auto takes_scalar = [&](int node) {
    if (code[node].code == op::constant) return true;
    const double size = std::fabs(state.scalars[node]);
    const bool vanishes = size != 0 && size < 1 / largest_variable && sweep_.precision == row_precision::singles;
    return !vanishes && (is_variable(node) ? size <= largest_variable : fits(size));
  };
  // A variable that overflows shows in the totals. The host does not have the values of a resident array.
  const auto takes_array = [&](int node) {
    const buffer& array = *state.arrays[node];
    return is_given_data(code[node]) || is_variable(node) || (!array.is_resident && fits(array));
  };
  return std::ranges::all_of(sweep_.uniforms, takes_scalar) && std::ranges::all_of(sweep_.reads, takes_array);
}

frame single_plan::with_copies(const frame& state, std::vector<const buffer*>& arrays) const {
  arrays.resize(whole_.code.size());
  for (const int node : sweep_.stores) arrays[node] = state.arrays[node];
  for (const int node : sweep_.reads) {
    const buffer* const copy = whole_.code[node].derived.get();
    arrays[node] = copy != nullptr ? copy : state.arrays[node];
  }
  return {state.scalars, arrays.data(), state.sizes};
}

bool single_plan::trusts(const double* totals) const {
  return std::ranges::all_of(full_counts_, [&](const auto& count) { return totals[count.first] == count.second; }) &&
         all_finite({totals, sweep_.totals_width});
}

}  // namespace stan_math_like::detail
