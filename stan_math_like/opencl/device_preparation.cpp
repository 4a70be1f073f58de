#include "stan_math_like/opencl/device_preparation.hpp"

#include "stan_math_like/opencl/device_memory.hpp"
#include "stan_math_like/opencl/device_timers.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/opencl/mailbox.hpp"

namespace stan_math_like::detail {
namespace {

/// POCL makes machine code at the first launch. With all its sizes zero, a sweep reads no array.
void launch_over_no_rows(opened_device& open, const kernel_text& text) {
  device_memory packed;
  packed.fill_from(std::vector<double>(text.arguments.size()));
  device_memory partials;
  partials.allocate(text.partial_width * sizeof(double));
  compute_api::kernel kernel(open.program_for(text.source), "sweep");
  std::size_t k = 0;
  for (; k < 2 + text.bound.size(); ++k) kernel.set_arg(k, (k == 1 ? partials : packed).memory.get());
  if (k < kernel.arity()) kernel.set_arg(k++, cl_uint{1});  // A batch of one point.
  for (; k < kernel.arity(); ++k) kernel.set_arg(k, cl_long{0});
  const compile_timer timer;
  const first_launch_guard guard;
  open.queue().launch(kernel.get(), text.group_size, text.group_size);
  open.queue().finish();
}

}  // namespace

bool device_is_open(int device) { return opened_device::if_open(device) != nullptr; }

void open_device(int device) {
  const scoped_value there(this_thread.at.device, device);
  opened_device::get();
}

std::optional<kernel_text> kernel_for(const plan& whole, const stage& sweep) {
  if (!device_has_precision_of(sweep)) return std::nullopt;
  return first_choice_of_kernel(whole, sweep);
}

void build_kernels(int device, std::span<const kernel_text> kernels) try {
  const scoped_value there(this_thread.at.device, device);
  opened_device& open = opened_device::get();
  for (const kernel_text& text : kernels) {
    open.program_for(text.source);
    if (text.gpu) open.program_for(finish_source(finish_group_size(open.largest_group)));
    if (open.is_pocl && text.group_size == 1) launch_over_no_rows(open, text);
  }
} catch (const compute_api::opencl_error& error) {
  check_status(error.error_code(), "preparing a kernel");
}

// A command without an event has been waited for through its mailbox.
void wait_for_device() {
  if (const checked_queue& queue = opened_device::get().queue(); queue.has_events()) clFinish(queue.get());
}

}  // namespace stan_math_like::detail
