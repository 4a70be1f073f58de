// Groups the rows of a sweep by the data that they read, and restates the sweep over chosen rows.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "stan_math_like/plan/known_data.hpp"

namespace stan_math_like::detail {

/// All that makes one row of some values differ from another.
struct row_data {
  std::set<int> columns;   // Data nodes.
  std::set<int> matrices;  // `dot` nodes over data.
  int cost = 0;
  bool only_indices = true;  // Every column is used as the position of a gather, and in no other way.
};

/// Nothing if the values read a parameter of their own in each row.
std::optional<row_data> data_read_by(const graph& code, const std::vector<int>& values);

struct row_classes {
  std::vector<std::uint32_t> class_of;    // By row.
  std::vector<std::uint32_t> first_rows;  // By class.
};

/// Nothing if there are more than `most` classes.
std::optional<row_classes> classify_rows(const graph& code, known_data& known, const row_data& read, std::size_t length,
                                         std::size_t most);

/// Copies values within their own graph, so that index i of the copy is row `rows[i]` of the original.
graph_copier over_rows(graph& code, known_data& known, const std::vector<std::uint32_t>& rows);

/// The sums that the program's value or its checks depend on, and that vary from run to run, by length.
std::map<std::uint32_t, std::vector<int>> long_sums(const rooted_graph& program);

/// The program with some nodes replaced by others of the same graph.
rooted_graph substituted(rooted_graph program, const std::map<int, int>& replacements);

}  // namespace stan_math_like::detail
