// What a stage at one point and a batch share: the queue's commands, what happens when one fails, and the layout of
// arguments and results. Only files of this folder include this header.
#pragma once

#include <memory>
#include <span>

#include "stan_math_like/opencl/device_memory.hpp"
#include "stan_math_like/opencl/device_timers.hpp"

namespace stan_math_like::detail {

class queued_stage : public device_stage {
 public:
  bool run(const frame& state, double* totals) final;

 protected:
  queued_stage(const plan& whole, const stage& sweep, opened_device& open, kernel_text text);

  /// As `run`, but it may throw with commands still in the queue.
  virtual bool run_on_device(const frame& state, double* totals) = 0;

  // These count their work. None of them waits.
  void launch(cl_kernel kernel, std::size_t groups, std::size_t group_size);
  void write_bytes(cl_mem to, const void* from, std::size_t bytes);
  void read_bytes(cl_mem from, void* to, std::size_t bytes);

  /// Puts a point's scalars and small arrays in their places among the packed arguments.
  void pack(const frame& state, double* into) const;
  /// A point's totals, from the partial results of `groups` work-groups, if any, and the sum of each piece.
  void collect(double* partials, std::size_t groups, const double* pieces, std::span<const std::uint32_t> owners,
               double* totals) const;

  const plan& whole_;
  const stage& sweep_;
  checked_queue& queue_;
  kernel_text text_;
  compute_api::kernel kernel_;

 private:
  bool has_run_ = false;
};

/// Builds the kernel, and writes it anew with smaller groups for as long as the driver allows it fewer work-items.
kernel_text write_fitting_kernel(const plan& whole, const stage& sweep, opened_device& open, kernel_shape shape);

}  // namespace stan_math_like::detail
