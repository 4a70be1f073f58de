// The step of a replay that runs a folded loop's lanes: on the host's cores, on a device, or on all MPI ranks.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "stan_math_like/folding/lane_class.hpp"
#include "stan_math_like/folding/lane_order.hpp"

namespace stan_math_like::detail {

struct lane_work {
  struct copy {
    std::uint32_t from, to;
  };
  struct total {
    std::uint32_t cell;
    std::vector<std::uint32_t> terms;
  };

  std::vector<std::unique_ptr<class_code>> classes;
  /// A device runs this many of the first classes, and leaves the rest to the host.
  std::size_t classes_in_kernel = 0;
  /// The cell of the sum of the lanes' results, unless they have outputs.
  std::optional<std::uint32_t> sum = {};
  /// The outputs' cells. Those that no lane writes are copies of others.
  std::uint32_t first_output = 0;
  std::size_t output_count = 0;
  std::vector<copy> copies = {};
  /// The cells that lanes read, sorted.
  std::vector<std::uint32_t> inputs = {};
  /// Sums of outputs.
  std::vector<total> totals = {};

  // Only where lanes read one another's outputs. The copies are made before they run.
  std::vector<lane_strand> strands = {};
  std::vector<copy> input_copies = {};
};

class lane_executor {
 public:
  virtual ~lane_executor() = default;
  /// Writes the sum or the outputs. False if a requirement fails in some lane.
  virtual bool forward(cell_memory cells) = 0;
  /// Adds to the inputs' adjoints.
  virtual void reverse(cell_memory cells) = 0;
};

struct lane_point {
  cell_memory cells;
  /// Whether the lanes' requirements held, and a reverse pass has anything to pass on.
  bool holds = false;
};

class lanes_step : public replay_step {
 public:
  // The passes at several points, which a device takes in one launch. The reverse one needs the same points.
  virtual void forward_all(std::span<lane_point> points) = 0;
  virtual void reverse_all(std::span<lane_point> points) = 0;

  virtual bool has_a_kernel() const = 0;
  virtual std::size_t bytes_for_each_point() const = 0;
};

std::unique_ptr<replay_step> make_lanes_step(lane_work work);

}  // namespace stan_math_like::detail
