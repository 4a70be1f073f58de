// How the columns of a Stan CSV file lie in an Arrow IPC file. doc/formats.md describes it for other readers.
//
// A file is the magic word, a schema, record batches, and once it is complete a footer. Each batch holds whole draws,
// and the file is only appended to, so whatever was written before a stop can be read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stan_math_like::detail {

inline constexpr std::string_view arrow_extension = ".arrow";
/// Ends a complete file. With its padding, it begins each.
inline constexpr std::string_view arrow_magic = "ARROW1", padded_arrow_magic{"ARROW1\0\0", 8};
/// Before the length of each message.
inline constexpr std::uint32_t arrow_continuation = 0xffffffff;

inline constexpr int arrow_draws_version = 1;
inline constexpr const char *arrow_version_key = "stanfuse:version", *arrow_comments_key = "stanfuse:comments",
                            *arrow_shape_key = "stanfuse:shape";

/// A field of the schema: a scalar, or an array with its last index fastest.
struct arrow_variable {
  std::string name;
  std::vector<std::size_t> dims;

  std::size_t size() const;
  /// Appends the names of its columns, whose first index is fastest.
  void append_column_names(std::vector<std::string>& names) const;
  /// Where the value of each of those columns lies among those of one draw.
  std::vector<std::size_t> places() const;
};

/// A column that is not part of a whole array is a scalar of its own.
std::vector<arrow_variable> variables_of_columns(std::span<const std::string> names);

/// Where a record batch lies in the file.
struct arrow_block {
  std::size_t offset, metadata_bytes, body_bytes;
};

}  // namespace stan_math_like::detail
