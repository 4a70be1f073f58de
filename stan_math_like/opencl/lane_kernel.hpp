// Runs a kernel in which each work-item is a lane of a folded loop, and adds up what the lanes leave.
//
//   void sweep(const double* packed, double* scratch, const int* places, const double* data, double* outputs)
//
// `packed` holds the number of points, 1 in the reverse pass and else 0, and then each point's inputs. The items, the
// scratch array and the outputs are those of one point after another.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

struct lane_tables {
  /// A place in the scratch array, and the total to which it belongs.
  struct term {
    std::uint32_t total;
    std::int32_t place;
  };

  std::size_t items = 0, inputs = 0, outputs = 0, scratch = 0;
  std::vector<std::int32_t> places;
  std::vector<double> data;
  std::vector<term> terms[2];  // Of each pass.
};

/// Belongs to the thread that made it. Everything here throws `device_error`.
class lane_kernel {
 public:
  /// Of `text`, only the source and the size of a group matter.
  static std::unique_ptr<lane_kernel> make(const kernel_text& text, lane_tables tables);
  virtual ~lane_kernel() = default;

  /// The place for the inputs of the next passes, which take that many points.
  virtual double* inputs_of(std::size_t points) = 0;
  /// The forward pass writes `outputs`, and the reverse one reads them. The pass's sums are added to `totals`, of which
  /// each point has an equal share.
  virtual void run(bool is_reverse, std::span<double* const> outputs, std::span<double> totals) = 0;
};

}  // namespace stan_math_like::detail
