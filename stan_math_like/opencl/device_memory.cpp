#include "stan_math_like/opencl/device_memory.hpp"

#include "stan_math_like/opencl/device_timers.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/opencl/user_kernel.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

device_memory* copies_of(const buffer& array) {
  return static_cast<device_memory*>(array.on_device.load(std::memory_order_acquire));
}

cl_mem copy_on(const opened_device& open, const buffer& array) {
  for (const device_memory* copy = copies_of(array); copy != nullptr; copy = copy->others.get()) {
    if (&copy->owner == &open) return copy->memory.get();
  }
  return nullptr;
}

}  // namespace

void device_memory::allocate(std::size_t bytes, cl_mem_flags flags, const void* content) {
  if (bytes > owner.largest_buffer) {
    throw device_error(concat("an array of ", bytes >> 20, " MB is too big for ", owner.device.name(),
                              ", which takes at most ", owner.largest_buffer >> 20, " MB in one piece"));
  }
  ++device_usage_so_far().allocations;
  memory = compute_api::buffer(owner.context, std::max<std::size_t>(bytes, 1), CL_MEM_READ_WRITE | flags,
                               const_cast<void*>(content));
}

cl_mem memory_of(const buffer& array, bool needs_content) {
  const opened_device& open = opened_device::get();
  if (cl_mem found = copy_on(open, array)) return found;
  needs_content = needs_content || array.is_resident;
  bring_home(array);

  const transfer_timer timer;
  static std::mutex lock;  // Chains that share data make one copy of it on each device.
  const std::lock_guard hold(lock);
  if (cl_mem found = copy_on(open, array)) return found;
  auto copy = std::make_unique<device_memory>();
  const cl_mem_flags flags = open.shares_host_memory ? CL_MEM_USE_HOST_PTR : needs_content ? CL_MEM_COPY_HOST_PTR : 0;
  copy->allocate(array.padded_bytes(), flags, flags != 0 ? array.memory : nullptr);
  device_usage_so_far().data_uploads += needs_content;
  device_usage_so_far().bytes_moved += flags == CL_MEM_COPY_HOST_PTR ? array.padded_bytes() : 0;
  copy->others.reset(copies_of(array));
  cl_mem made = copy->memory.get();
  array.on_device = copy.release();
  return made;
}

int home_of(const buffer& resident) { return copies_of(resident)->owner.index; }

void run_user_kernel(const user_kernel& code, const buffer& result, std::span<const kernel_argument> arguments) try {
  if (result.size == 0) return;
  if (!device_has_doubles())
    throw device_error(concat("the kernel ", code.name, " takes doubles, which the OpenCL device lacks"));
  opened_device& open = opened_device::get();
  compute_api::kernel kernel(open.program_for("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#line 1\n" + code.source),
                             code.name);
  if (kernel.arity() != arguments.size() + 1) {
    throw device_error(concat("the kernel ", code.name, " has ", kernel.arity(),
                              " parameters, but was given its result and ", arguments.size(), " more"));
  }
  std::size_t next = 0;
  kernel.set_arg(next++, memory_of(result, false));
  for (const kernel_argument& argument : arguments) {
    std::visit(
        [&]<typename T>(T x) {
          if constexpr (std::is_pointer_v<T>) {
            kernel.set_arg(next++, memory_of(*x, true));
          } else {
            kernel.set_arg(next++, x);
          }
        },
        argument);
  }
  const first_launch_guard guard;
  const std::size_t items = code.items != 0 ? code.items : result.size;
  open.queue().launch(kernel.get(), items, code.group_size);
  ++device_usage_so_far().launches;
  open.queue().read(memory_of(result, false), result.memory, result.size * sizeof(double));
  open.queue().finish();
  ++device_usage_so_far().read_backs;
} catch (const compute_api::opencl_error& error) {
  throw device_error(concat("the kernel ", code.name, " could not run (", error.what(), ')'));
}

}  // namespace stan_math_like::detail
