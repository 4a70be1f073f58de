// Writes a stage as OpenCL C, in one of two shapes.
//
// For a CPU, each work-item sweeps one chunk with the device's vector type. For a GPU, work-groups stride over the rows
// with coalesced loads, and reduce in local memory. Every
// identifier is generated, and sizes, offsets and scalars are arguments, so stages that differ only in those share one
// source.
//
// For a stage in floats, either shape has the same parameters and leaves the same results, but uses no double: it
// converts their bits by integer arithmetic, and keeps sums as pairs of floats. So any device runs it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

struct kernel_shape {
  bool gpu = false;
  int lanes = 1;                 // Rows in one vector of the CPU shape.
  std::size_t most_items = 256;  // In a work-group.
  /// One launch serves several points, each with packed arguments, partial results and scratch of its own. Neighbouring
  /// work-groups take the same rows for each, and so find them in the cache. The last parameters are then the number
  /// of points, and how far apart their packed arguments, their partial results and their scratch lie.
  bool batched = false;
};

/// The kernel `sweep` takes the packed arguments, the partial results, the scratch array if there are `scatters`, and
/// then the `bound` arrays. It leaves `partial_width` totals for each work-group.
struct kernel_text {
  /// Where a scalar or a small array goes in the packed arguments, counted in doubles.
  struct packed {
    int node;
    std::size_t place;
  };

  std::string source{};
  bool gpu = false;
  std::size_t group_size = 1;
  /// The packed arguments, with the sizes and offsets in place.
  std::vector<double> arguments{};
  /// Where the sweep's length goes in them. In the CPU shape, the rows of a chunk come next.
  std::size_t length_place = 0;
  std::vector<packed> scalars{};
  std::vector<packed> arrays{};
  std::vector<int> bound{};
  /// The totals that `sweep` finds, at their places in a group's partial results.
  std::vector<total> totals{};
  std::size_t partial_width = 0;
  /// More work-groups would cost more in their bins than they save.
  std::size_t most_groups = std::numeric_limits<std::size_t>::max();
  /// On a GPU, those whose positions are data write one column each of the scratch array, for `finish` to add up in an
  /// order sorted once. The others are among the `totals`, with bins for each work-group.
  std::vector<total> scatters{};
};

/// Work-groups for each of a GPU's compute units.
inline std::size_t usual_groups_per_unit(const kernel_text& text) { return text.group_size == 128 ? 2 : 8; }

/// False if the stage has more arrays than a kernel can be given, and cannot pack them since their sizes are open.
bool has_kernel(const plan& whole, const stage& sweep);
kernel_text write_kernel(const plan& whole, const stage& sweep, kernel_shape shape);

/// An element-wise operation on these operands, and a number.
std::string operation_text(op code, const library_function* function, const std::vector<std::string>& x);
std::string literal_text(double value, bool single = false);

/// Its name in OpenCL C.
const char* type_text(element_type type);

/// Definitions that every kernel of the shape starts with.
std::string kernel_prelude(kernel_shape shape, row_precision precision = row_precision::doubles);

/// A second, small kernel for the GPU shape. Each team of `finish_team` work-items adds up one piece: `count` values of
/// the partial results, or of the scratch array, at the places that a list gives. It suits the thread's
/// device, which may lack doubles.
std::string finish_source(std::size_t group_size);
inline std::size_t finish_group_size(std::size_t most_items) {
  return std::min<std::size_t>(256, std::bit_floor(most_items));
}
inline std::size_t finish_team(std::size_t group_size) { return std::min<std::size_t>(32, group_size); }
inline std::size_t finish_groups(std::size_t pieces, std::size_t group_size) {
  return (pieces * finish_team(group_size) + group_size - 1) / group_size;
}

}  // namespace stan_math_like::detail
