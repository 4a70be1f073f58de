// Reads one chain back from a Stan CSV file, ours or CmdStan's, or from an Arrow file; finished or not.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace stan_math_like::detail {

struct chain_draws {
  /// The `key = value` comments before the header.
  std::map<std::string, std::string, std::less<>> settings;
  std::vector<std::string> names;
  /// The draws after the warm-up, a column for each name.
  std::vector<std::vector<double>> columns;
  /// How many more columns the file has.
  std::size_t unread_columns = 0;
  /// Whether the file ends with the timing lines.
  bool finished = false;
  /// The time after the warm-up, or 0 if the file does not give it.
  double sampling_seconds = 0;

  std::size_t draw_count() const { return columns.empty() ? 0 : columns.front().size(); }
  /// A setting that is a number.
  double number(std::string_view key, double fallback) const;
};

/// Whether it ends as those of CSV and Arrow files do.
bool is_table_name(std::string_view path);

/// A last line that was cut short is left out. Throws std::invalid_argument, with the line, for any other damage.
/// With `most_columns`, the rest of each row is passed over. With `variables`, which are spelt as in Stan and may have
/// indices, the result has only the columns of those whole variables, the sampler's, and the first.
chain_draws read_draws(const std::string& path, std::size_t most_columns = 0,
                       const std::vector<std::string>& variables = {});

/// Whether the file is there and ends with the timing lines, or with Arrow's footer. Only its end is read.
bool is_finished_chain(const std::string& path);

/// The settings and the names, with no draws.
chain_draws read_settings(const std::string& path);

enum class draw_rows { all, after_warm_up };

/// With values only in the first column and those that are `wanted`.
chain_draws read_columns(const std::string& path, const std::vector<std::string>& wanted,
                         draw_rows rows = draw_rows::all);

}  // namespace stan_math_like::detail
