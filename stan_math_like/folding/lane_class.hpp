// The lanes of a folded loop that did the same operations, and their one copy of the code.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "stan_math_like/record/flat_program.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

struct lane_class {
  explicit lane_class(std::unique_ptr<recording> lane);
  void add(const recording& lane);
  /// Lane `i` becomes what lane `rows[i]` was.
  void rearrange(std::span<const std::uint32_t> rows);
  void forget_lanes() { first = nullptr, data = std::vector<double>(), captured = std::vector<tape_id>(); }

  std::unique_ptr<recording> first;
  std::vector<scalar_id> data_nodes;
  std::size_t lanes = 0;
  /// Whether too few of them can run side by side for vectors to gain.
  bool is_narrow = false;
  // A row for each lane.
  std::vector<double> data;
  std::vector<tape_id> captured;
  /// The variables that outlive some lane, by their place in it. Each has a column among the outputs.
  std::map<std::size_t, std::size_t> outputs;
};

/// What the lanes of a class have in common, and tables of the rest.
///
/// A lane's cells are, in order: the inputs that all lanes share, its own inputs, its data, what the forward pass keeps
/// for the reverse one, the results or their adjoints, and the inputs' adjoints. A table holds one block of `width`
/// lanes after another, each laid out as the cells are. The last lane fills up the last block.
class class_code {
 public:
  static constexpr std::uint32_t no_cell = ~std::uint32_t{0};

  /// Inputs from `first_linked` on are other lanes' outputs, and so are never taken for shared.
  class_code(const lane_class& source, bool is_sum, tape_id first_linked,
             function_ref<std::uint32_t(tape_id)> outer_cell);

  std::size_t first_own() const { return shared_cells.size(); }
  std::size_t first_datum() const { return first_own() + own_inputs; }
  std::size_t first_kept() const { return first_datum() + data_count; }
  std::size_t first_result() const { return first_kept() + kept; }
  std::size_t first_adjoint() const { return first_result() + results; }
  std::size_t blocks() const { return (lanes + width - 1) / width; }
  std::size_t place(std::size_t lane, std::size_t column, std::size_t columns) const {
    return (lane / width * columns + column) * width + lane % width;
  }

  struct pass {
    scalar_graph graph;
    std::optional<flat_program> program;
  };

  std::size_t lanes, results, width = 1, own_inputs = 0, data_count = 0, kept = 0, cost_of_block = 0;
  /// Where the results are summed, the first does both passes, and the second has no program.
  pass forward, backward;
  bool has_adjoints;
  // Cells of the outer recording. Those of the outputs start as `no_cell`.
  std::vector<std::uint32_t> shared_cells, own_cells, output_cells;
  std::vector<double> data;

 private:
  enum class duty : std::uint8_t { both, values, adjoints };

  void find_shared(const scalar_graph& from);
  void choose_kept(const scalar_graph& from);
  void compile(pass& into, const scalar_graph& from, duty wanted, int vector_lanes);

  std::vector<std::uint32_t> cell_of_;  // By use of an input.
  std::vector<bool> is_shared_;         // By node: whether it is the same in all lanes, and so is computed once.
  /// Of the data that differ between lanes, and of what is kept.
  std::unordered_map<scalar_id, std::uint32_t> data_cells_, kept_cells_;
};

}  // namespace stan_math_like::detail
