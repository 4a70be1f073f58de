// A plan: what both executors run. It alternates between a little scalar code and a stage, which is one sweep over one
// index space: a kernel on a device, a run of tiles on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "stan_math_like/expr/open_extent.hpp"

namespace stan_math_like::detail {

/// A graph, and the nodes of it that are wanted.
struct rooted_graph {
  graph code;
  int value = 0;     // The sum of the terms.
  int failures = 0;  // Non-zero if some check may have failed.
  std::vector<int> outputs{};
  // Derivatives of `value`, in step with `leaves`: arguments and inputs.
  std::vector<int> leaves{};
  std::vector<int> partials{};
  /// What the passes did that a user may want to know.
  std::vector<std::string> notes{};
  /// Sweeps up to this length may hold squared residuals that need all the digits of a double.
  std::uint32_t longest_summary = 0;

  std::vector<int> roots() const;
  /// What the roots depend on, in a new graph. `replace` gets the new graph and the copier, and answers as a
  /// `replacer`.
  rooted_graph rewritten(bool keep_markers, const std::function<int(int, graph&, graph_copier&)>& replace = {}) const;
};

/// A sink other than a store yields `width` totals. The executor finds them for each chunk of rows, at `offset` in the
/// chunk's row of partial results, and combines the chunks in order.
struct total {
  int sink;
  std::uint32_t offset;
  std::uint32_t width;
  bool shares_place = false;  // With an earlier scatter to the same array, whose totals then stand for both.
};

/// The state of one run, by node.
struct frame {
  double* scalars;
  const buffer* const* arrays;
  const std::int32_t* sizes = nullptr;  // Those that a general plan leaves open.
};

/// A sweep's rows, in chunks. They never depend on the number of threads, so that sums have a fixed order.
struct chunking {
  static constexpr std::size_t most_chunks = 64;

  std::size_t length;
  std::size_t chunk_rows;

  std::size_t chunks() const { return (length + chunk_rows - 1) / chunk_rows; }
};

/// In floats, a stage still finds its totals, its stores and all but its data as doubles in memory (single_plan.hpp).
enum class row_precision : std::uint8_t {
  doubles,
  singles,        // Near to what doubles give. An `exp` or a logarithm close to the end of the range gives NaN.
  exact_singles,  // For a stage that rounds each result to a float anyway.
};

struct stage {
  std::uint32_t length = 0;
  std::vector<int> nodes{};     // Those that vary, and the sinks; operands first.
  std::vector<int> uniforms{};  // The scalars that they use.
  std::vector<int> reads{};     // The arrays that they read.
  std::vector<int> stores{};    // The arrays that they store to.
  std::vector<total> totals{};
  std::uint32_t totals_width = 0;
  std::uint32_t chunk_rows = 0;  // Unless the length is open.
  std::size_t cost_per_row = 0;
  row_precision precision = row_precision::doubles;

  std::uint32_t rows_per_chunk(std::size_t rows) const;
  chunking rows_in(const frame& state) const {
    const std::size_t rows = extent_in_run(length, state.sizes);
    return {rows, is_open(length) ? rows_per_chunk(rows) : chunk_rows};
  }
};

struct plan_step {
  std::vector<int> scalars;   // Run first.
  std::vector<int> routines;  // Dense ones. A step that has any has no sweep.
  stage sweep;                // Of length 0 if there is none.
};

struct plan : rooted_graph {
  std::vector<plan_step> steps{};
  std::vector<int> targets{};  // By node: the array that a write belongs to.
  /// By node: whether stores cover the array exactly, so that they assign, and it need not start as zeros.
  std::vector<bool> covered{};
  /// Some of its lengths and offsets are given in each run. It derives nothing from data.
  bool is_general = false;
};

/// What a total starts from.
double identity_of(op sink);

/// Combines rows of partial results, `stride` apart, into the first of them.
void combine_chunks(const graph& code, const std::vector<total>& totals, double* partials, std::size_t chunks,
                    std::size_t stride);

/// Splits a graph with no markers into stages.
plan split_into_stages(rooted_graph program);

}  // namespace stan_math_like::detail
