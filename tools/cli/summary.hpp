// `stanfuse summary`: a table of the posterior from Stan CSV files, and plain advice on what went wrong.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

namespace stan_math_like::detail::cli {

struct summary_row;

struct summary_request {
  /// One chain to a file. A folder stands for the chains in it.
  std::vector<std::string> files;
  /// Which variables to list; empty for all.
  std::vector<std::string> variables;
  /// The table's length, or 0 for no limit. The advice covers the rows left out too.
  std::size_t most_rows = 0;
  /// How many of the files' columns to look at, or 0 for all.
  std::size_t most_columns = 0;
  /// The table alone, as CSV with all its digits.
  bool csv = false;
  /// Where to write a page with plots too, if anywhere.
  std::string html{};
};

/// The first column to the left, the others to the right.
void print_aligned(const std::vector<std::vector<std::string>>& table, std::ostream& out);

/// With a heading; aligned, or as CSV with all its digits.
void print_summary_table(std::span<const summary_row> rows, bool csv, std::ostream& out);

void print_summary(const summary_request& request, std::ostream& out);

}  // namespace stan_math_like::detail::cli
