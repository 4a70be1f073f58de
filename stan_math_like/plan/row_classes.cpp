#include "stan_math_like/plan/row_classes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::detail {
namespace {

/// Below this a sweep costs less than starting another.
constexpr std::uint32_t least_length_to_shrink = 24;

/// Splits each class by the column's values. Returns false as soon as there are more than `most`.
bool refine(row_classes& classes, const double* column, std::size_t most) {
  constexpr std::uint32_t empty = ~std::uint32_t{0};
  const int bits = static_cast<int>(std::bit_width(2 * most + 1));
  std::vector<std::uint32_t> table(std::size_t{1} << bits, empty);
  std::vector<std::pair<std::uint32_t, std::uint64_t>> keys;
  classes.first_rows.clear();
  for (std::uint32_t row = 0; row < classes.class_of.size(); ++row) {
    const std::pair key{classes.class_of[row], std::bit_cast<std::uint64_t>(column[row])};
    std::size_t slot =
        ((key.second ^ key.second >> 32) * 0xbf58476d1ce4e5b9 + key.first * 0x9e3779b97f4a7c15) >> (64 - bits);
    while (table[slot] != empty && keys[table[slot]] != key) slot = (slot + 1) & (table.size() - 1);
    if (table[slot] == empty) {
      if (keys.size() == most) return false;
      table[slot] = static_cast<std::uint32_t>(keys.size());
      keys.push_back(key);
      classes.first_rows.push_back(row);
    }
    classes.class_of[row] = table[slot];
  }
  return true;
}

/// Spares a long search in vain. If a quarter of the rows repeat others, 12 sqrt(length) random rows hold at least 36
/// equal pairs on average, so fewer than 8 rules that out.
bool sample_has_repeats(const std::vector<const double*>& columns, std::size_t length) {
  const auto count = static_cast<std::size_t>(12 * std::sqrt(length));
  if (8 * count > length) return true;
  rng source(length);
  std::set<std::size_t> rows;
  while (rows.size() < count) rows.insert(source() % length);
  row_classes classes{std::vector<std::uint32_t>(count), {0}};
  std::vector<double> sample(count);
  return std::all_of(columns.begin(), columns.end(), [&](const double* column) {
    std::transform(rows.begin(), rows.end(), sample.begin(), [&](std::size_t row) { return column[row]; });
    return refine(classes, sample.data(), count - 8);
  });
}

shared_buffer chosen_rows(const buffer& matrix, std::size_t column_step, std::size_t cols,
                          const std::vector<std::uint32_t>& rows) {
  const std::shared_ptr<buffer> copy = new_derived(rows.size() * cols);
  double* next = copy->values();
  for (std::size_t c = 0; c < cols; ++c) {
    for (const std::uint32_t row : rows) *next++ = matrix.values()[c * column_step + row];
  }
  return copy;
}

}  // namespace

std::optional<row_data> data_read_by(const graph& code, const std::vector<int>& values) {
  row_data read;
  std::set<int> seen;
  std::vector<std::pair<int, bool>> open;  // A node, and whether its user is a gather.
  open.reserve(values.size());
  for (const int value : values) open.emplace_back(value, false);
  while (!open.empty()) {
    const auto [node, is_index] = open.back();
    open.pop_back();
    const instruction& what = code[node];
    if (what.length == 0) continue;
    if (what.data) {
      read.columns.insert(node);
      read.only_indices &= is_index;
    } else if (what.code == op::load || (what.code == op::dot && !code[what.operands[0]].data)) {
      return std::nullopt;
    } else if (seen.insert(node).second) {
      read.cost += cost_of(what);
      if (what.code == op::dot) read.matrices.insert(node);
      for (const int operand : what.operands) open.emplace_back(operand, what.code == op::gather);
    }
  }
  read.only_indices &= read.matrices.empty();
  return read;
}

std::optional<row_classes> classify_rows(const graph& code, known_data& known, const row_data& read, std::size_t length,
                                         std::size_t most) {
  known.compute({read.columns.begin(), read.columns.end()});
  std::vector<const double*> columns;
  for (const int column : read.columns) columns.push_back(known.values_of(column)->values());
  std::set<std::tuple<int, std::int32_t, std::int32_t>> matrices;
  for (const int dot : read.matrices) matrices.emplace(code[dot].operands[0], code[dot].step, code[dot].width);
  for (const auto& [matrix, step, width] : matrices) {
    for (std::ptrdiff_t c = 0; c < width; ++c) columns.push_back(known.values_of(matrix)->values() + c * step);
  }
  if (!sample_has_repeats(columns, length)) return std::nullopt;

  row_classes classes{std::vector<std::uint32_t>(length), {0}};
  for (const double* column : columns) {
    if (!refine(classes, column, most)) return std::nullopt;
  }
  return classes;
}

graph_copier over_rows(graph& code, known_data& known, const std::vector<std::uint32_t>& rows) {
  return {code, code, true, [&, matrices = std::map<std::pair<int, int>, int>()](int node) mutable {
            instruction what = code[node];
            if (what.length == 0) return node;
            if (what.data) return load_derived(code, chosen_rows(*known.values_of(node), 0, 1, rows)).node();
            if (what.code != op::dot) return -1;
            const auto [entry, is_new] = matrices.emplace(std::pair{what.operands[0], what.step}, 0);
            if (is_new)
              entry->second =
                  add_derived_input(code, chosen_rows(*known.values_of(what.operands[0]), what.step, what.width, rows));
            what.operands[0] = entry->second;
            what.extent = static_cast<std::uint32_t>(rows.size());
            what.step = static_cast<std::int32_t>(rows.size());
            return code.add(what);
          }};
}

std::map<std::uint32_t, std::vector<int>> long_sums(const rooted_graph& program) {
  const std::vector<bool> needed = program.code.reachable({program.value, program.failures});
  std::map<std::uint32_t, std::vector<int>> sums;
  for (int node = 0; node < program.code.size(); ++node) {
    const instruction& what = program.code[node];
    if (needed[node] && what.code == op::sum && !what.data && what.extent >= least_length_to_shrink)
      sums[what.extent].push_back(node);
  }
  return sums;
}

rooted_graph substituted(rooted_graph program, const std::map<int, int>& replacements) {
  if (replacements.empty()) return program;
  return program.rewritten(true, [&](int node, graph& /*into*/, graph_copier& copy) {
    const auto found = replacements.find(node);
    return found == replacements.end() || found->second == node ? -1 : copy(found->second);
  });
}

}  // namespace stan_math_like::detail
