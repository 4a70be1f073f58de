// Within a sweep, a value depends on some of the sweep's reads, the same ones in every row. So the rows are visited
// once for each distinct list of reads that a sink needs, and not once for each operation.
#include "stan_math_like/runtime/plan_dependence.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "stan_math_like/expr/scalar_ops.hpp"

namespace stan_math_like::detail {
namespace {

/// A test passes no tangent on.
std::span<const int> operands_that_count(const instruction& what) {
  if (what.code >= op::less && what.code <= op::either) return {};
  return std::span(what.operands).subspan(what.code == op::select ? 1 : 0);
}

}  // namespace

plan_dependence::plan_dependence(dependence_graph& sets, const plan& whole, const run_sizes& sizes,
                                 function_ref<leaf(const instruction&)> leaf_of)
    : sets_(sets), whole_(whole), sizes_(sizes), leaf_of_(leaf_of), elements_(whole.code.size()) {
  for (int node = 0; node < whole.code.size(); ++node) {
    const instruction& what = whole.code[node];
    if ((what.code == op::input && !what.derived) || (what.code == op::argument && !what.hidden)) {
      const std::span<const dependence> given = leaf_of(what).elements;
      elements_[node].assign(given.begin(), given.end());
    }
    // An array of data has none.
    if (what.code != op::input) elements_[node].resize(is_array(what.code) ? extent_of(what) : 1);
  }
  for (const plan_step& step : whole.steps) {
    for (const int node : step.scalars) follow({&node, 1}, 1);
    if (step.sweep.length > 0) follow(step.sweep.nodes, extent_in_run(step.sweep.length, sizes.data()));
  }
}

/// Nothing if they may differ between runs.
const plan_dependence::column& plan_dependence::values_of(int node, std::size_t rows) {
  if (const auto found = known_.find(node); found != known_.end()) return found->second;
  column values = computed(whole_.code[node], rows);
  return known_[node] = std::move(values);
}

plan_dependence::column plan_dependence::computed(const instruction& what, std::size_t rows) {
  std::vector<double> values(rows, what.number);
  if (what.code == op::iota) {
    std::iota(values.begin(), values.end(), 0.0);
  } else if (what.code == op::argument) {
    if (!what.hidden && leaf_of_(what).fixed == nullptr) return std::nullopt;
    values.assign(rows, what.hidden ? sizes_[what.offset] : leaf_of_(what).fixed->number);
  } else if (what.code == op::load || what.code == op::gather) {
    const instruction& source = whole_.code[what.operands[0]];
    const column positions = positions_of(what, rows);
    if (!positions || source.code != op::input || !(source.derived || leaf_of_(source).fixed)) return std::nullopt;
    const buffer& data = source.derived ? *source.derived : leaf_of_(source).fixed->storage;
    with_elements(data.type, data.memory, [&](const auto* all) {
      for (std::size_t i = 0; i < rows; ++i) values[i] = all[static_cast<std::size_t>((*positions)[i])];
    });
  } else if (what.code <= op::library) {
    std::array<const double*, 3> operands{values.data(), values.data(), values.data()};
    for (std::size_t k = 0; k < what.operands.size(); ++k) {
      const column& operand = values_of(what.operands[k], rows);
      if (!operand) return std::nullopt;
      operands[k] = operand->data();
    }
    for (std::size_t i = 0; i < rows; ++i)
      values[i] = compute(what.code, operands[0][i], operands[1][i], operands[2][i], what.function);
  } else if (what.code != op::constant) {
    return std::nullopt;
  }
  return values;
}

plan_dependence::column plan_dependence::positions_of(const instruction& access, std::size_t rows) {
  if (access.code == op::gather || access.code == op::scatter) return values_of(access.operands[1], rows);
  column positions = shift_of(access) < 0 ? std::vector<double>(rows) : values_of(shift_of(access), rows);
  for (std::size_t i = 0; positions && i < rows; ++i)
    (*positions)[i] += access.offset + access.step * static_cast<double>(i);
  return positions;
}

/// By row. Empty if nothing that it may read depends on an input.
std::vector<dependence> plan_dependence::read(const instruction& access, std::size_t rows) {
  const std::span<const dependence> source = elements_[access.operands[access.code == op::dot ? 1 : 0]];
  if (source.empty()) return {};
  std::vector<dependence> by_row(rows);
  if (access.code == op::dot) {
    by_row.assign(rows, sets_.joined(source.subspan(access.offset, access.width)));
  } else if (const column positions = positions_of(access, rows)) {
    for (std::size_t i = 0; i < rows; ++i) by_row[i] = source[static_cast<std::size_t>((*positions)[i])];
  } else {
    by_row.assign(rows, sets_.joined(source));
  }
  if (std::ranges::all_of(by_row, [](dependence set) { return set == 0; })) by_row.clear();
  return by_row;
}

void plan_dependence::write(int sink, std::span<const dependence> by_row) {
  const instruction& what = whole_.code[sink];
  if (is_reduction(what.code)) return void(elements_[sink][0] = sets_.joined(by_row));
  std::span<dependence> target = elements_[whole_.targets[sink]];
  if (what.code == op::dot_transposed) {
    target = target.subspan(what.offset, what.width);
  } else if (const column positions = positions_of(what, by_row.size())) {
    for (std::size_t i = 0; i < by_row.size(); ++i)
      sets_.add_to(target[static_cast<std::size_t>((*positions)[i])], by_row[i]);
    return;
  }
  const dependence all = sets_.joined(by_row);
  for (dependence& element : target) sets_.add_to(element, all);
}

void plan_dependence::follow(std::span<const int> nodes, std::size_t rows) {
  known_.clear();
  std::map<int, std::set<int>> reads_of;  // The reads and uniform values behind each node.
  std::map<std::set<int>, std::vector<dependence>> by_row{{{}, std::vector<dependence>(rows)}};
  const auto reads_behind = [&](int node) {
    if (whole_.code[node].length > 0) return reads_of[node];
    if (elements_[node][0] == 0) return std::set<int>();
    by_row.try_emplace({node}, rows, elements_[node][0]);
    return std::set{node};
  };
  const auto rows_of = [&](const std::set<int>& reads) -> const std::vector<dependence>& {
    const auto [entry, is_new] = by_row.try_emplace(reads, rows);
    for (const int next : is_new ? reads : std::set<int>()) {
      const std::vector<dependence>& more = by_row.at({next});
      for (std::size_t i = 0; i < rows; ++i) sets_.add_to(entry->second[i], more[i]);
    }
    return entry->second;
  };
  for (const int node : nodes) {
    const instruction& what = whole_.code[node];
    if (is_sink(what.code)) {
      write(node, rows_of(reads_behind(what.operands[0])));
      continue;
    }
    std::set<int>& own = reads_of[node];
    if (what.code == op::load || what.code == op::gather || what.code == op::dot) {
      if (std::vector<dependence> found = read(what, rows); !found.empty()) by_row[own = {node}] = std::move(found);
    } else {
      for (const int operand : operands_that_count(what)) own.merge(reads_behind(operand));
    }
    if (what.length == 0 && !own.empty()) elements_[node][0] = rows_of(own)[0];
  }
}

}  // namespace stan_math_like::detail
