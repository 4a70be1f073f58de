// The tree of CmdStan's arguments, one row to a node. The parser, the help and the record of a run all read it.
#pragma once

#include <limits>
#include <span>
#include <string_view>

namespace stan_math_like {

enum class argument_kind {
  group,   ///< A bare word that opens a scope.
  choice,  ///< `key=word`, where each word is a group below it.
  integer,
  real,
  flag,
  text,
};

struct argument_range {
  double least = std::numeric_limits<double>::lowest();
  double most = std::numeric_limits<double>::max();
  std::string_view in_words{};
};

struct argument_row {
  /// The names from the root, joined by dots. A node's children follow it in the table.
  std::string_view path;
  argument_kind kind;
  std::string_view fallback;
  std::string_view help;
  argument_range range{};
  /// Unknown to CmdStan. It is recorded only when given, so that clients meet no new line unasked.
  bool is_extension = false;

  std::string_view name() const { return path.substr(path.rfind('.') + 1); }
  std::string_view parent() const { return path.substr(0, path.size() - name().size() - (path == name() ? 0 : 1)); }
};

namespace detail {

inline constexpr double most_int_argument = std::numeric_limits<int>::max();
inline constexpr argument_range one_or_more{1, most_int_argument, "an integer, 1 or more"};
inline constexpr argument_range above_zero{std::numeric_limits<double>::min(), std::numeric_limits<double>::max(),
                                           "a positive number"};
inline constexpr argument_range zero_or_more{0, std::numeric_limits<double>::max(), "a number, 0 or more"};

/// With the rows of algorithms.cpp in their places.
std::span<const argument_row> argument_table();
/// After an algorithm has been added.
void renew_argument_table();

}  // namespace detail
}  // namespace stan_math_like
