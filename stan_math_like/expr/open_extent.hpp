// The lengths and offsets that a general plan leaves open, and is given in each run.
//
// An open `extent` names a multiple of one of the run's sizes, and is at least 2 in every run. It compares as greater
// than any fixed one, and as equal only to one that is equal in every run. A `hidden` argument is one of those sizes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {

/// Empty for an ordinary plan.
using run_sizes = std::vector<std::int32_t>;

/// Thrown where planning needs the value of an open size.
struct cannot_generalise {};

constexpr bool is_open(std::uint32_t extent) { return extent >> 31 != 0; }

/// The extent `factor * sizes[which]`.
inline std::uint32_t open_extent(std::int64_t which, std::int64_t factor) {
  if (which >= 1 << 15 || factor < 1 || factor >= 1 << 16) throw cannot_generalise{};
  return static_cast<std::uint32_t>(1U << 31 | which << 16 | factor);
}

inline std::size_t extent_in_run(std::uint32_t extent, const std::int32_t* sizes) {
  return is_open(extent) ? static_cast<std::size_t>(sizes[extent >> 16 & 0x7fff]) * (extent & 0xffff) : extent;
}

inline int add_run_size(graph& code, int which, std::int64_t factor) {
  const int size = code.add({.code = op::argument, .offset = which, .hidden = true});
  return code.add(op::multiply, {size, code.constant(static_cast<double>(factor), true)});
}

/// A node whose value is the extent.
inline int add_extent(graph& code, std::uint32_t extent) {
  if (!is_open(extent)) return code.constant(extent, true);
  return add_run_size(code, static_cast<int>(extent >> 16 & 0x7fff), extent & 0xffff);
}

/// The uniform node that a load or a store adds to its `offset`, or -1.
inline int shift_of(const instruction& access) {
  return (access.code == op::load || access.code == op::store) && access.operands.size() > 1 ? access.operands[1] : -1;
}

}  // namespace stan_math_like::detail
