#include "stan_math_like/opencl/device_memory.hpp"

#include <array>
#include <atomic>

#include "stan_math_like/opencl/array_parts.hpp"
#include "stan_math_like/opencl/device_timers.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/opencl/user_kernel.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// The driver and the screen need some of a device's memory.
constexpr std::size_t share_left_to_driver = 16;

std::array<std::atomic<std::size_t>, 64> bytes_held{};  // By device.
std::mutex copies_lock;                                 // Chains that share data make one copy of it on each device.

struct array_part : device_memory {
  array_part(const buffer& array, const array_window& given) : window(given) {
    if (window.step == 1 && window.columns == 1) {
      values = std::make_shared<borrowed_buffer>(array, window.first, window.count);
      return;
    }
    values = std::make_shared<buffer>();
    values->allocate(window.size(), array.type);
    with_elements(array.type, array.memory, [&]<typename T>(const T* all) {
      T* next = static_cast<T*>(values->memory);
      for (std::size_t j = 0; j < window.columns; ++j) {
        const T* const column = all + window.first + static_cast<std::ptrdiff_t>(j) * window.apart;
        for (std::size_t i = 0; i < window.count; ++i) *next++ = column[static_cast<std::ptrdiff_t>(i) * window.step];
      }
    });
  }

  array_window window;
  std::shared_ptr<buffer> values;  // It knows which kind it must destroy.
};

std::string amount(std::size_t bytes) {
  return bytes >> 20 >= 10 ? concat(bytes >> 20, " MB") : concat((bytes + 1023) >> 10, " KB");
}

device_memory* copies_of(const buffer& array) {
  return static_cast<device_memory*>(array.on_device.load(std::memory_order_acquire));
}

cl_mem copy_on(const opened_device& open, const buffer& array) {
  for (const device_memory* copy = copies_of(array); copy != nullptr; copy = copy->others.get()) {
    if (&copy->owner == &open && copy->memory.get() != nullptr) return copy->memory.get();
  }
  return nullptr;
}

}  // namespace

device_room room_on_device() {
  const opened_device& open = opened_device::get();
  const std::size_t memory = list_devices()[open.index].memory_bytes;
  const std::size_t usable = memory - memory / share_left_to_driver;
  const std::size_t cap = current_settings().device_memory;
  return {cap == 0 ? usable : std::min(cap, usable), open.largest_buffer};
}

std::size_t device_bytes_held() { return bytes_held[opened_device::get().index]; }

bool is_short_enough_to_reside(const buffer& array) {
  const device_room room = room_on_device();
  return array.padded_bytes() <= std::min(room.for_a_launch() / 2, room.largest_buffer);
}

room_taken::room_taken(std::size_t bytes) : device_(opened_device::get().index), bytes_(bytes) {
  const std::size_t most = room_on_device().in_all;
  if (bytes_held[device_] + bytes > most) release_idle_buffers();
  std::size_t held = bytes_held[device_];
  do {
    if (held + bytes > most) {
      throw device_full(concat("an array of ", amount(bytes), " is too big for ", list_devices()[device_].name,
                               ", where ", amount(held), " of ", amount(most), " are in use"));
    }
  } while (!bytes_held[device_].compare_exchange_weak(held, held + bytes));
}

room_taken::~room_taken() { bytes_held[device_] -= bytes_; }

void device_memory::allocate(std::size_t bytes, cl_mem_flags flags, const void* content) {
  if (bytes > owner.largest_buffer) {
    throw device_full(concat("an array of ", amount(bytes), " is too big for ", owner.device.name(),
                             ", which takes at most ", amount(owner.largest_buffer), " in one piece"));
  }
  if ((flags & CL_MEM_ALLOC_HOST_PTR) == 0) room = room_taken(bytes);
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
  const std::lock_guard hold(copies_lock);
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

bool is_on_device(const buffer& array) { return copy_on(opened_device::get(), array) != nullptr; }

const buffer& part_of(const buffer& array, const array_window& window) {
  const std::lock_guard hold(copies_lock);
  for (const device_memory* copy = copies_of(array); copy != nullptr; copy = copy->others.get()) {
    const auto* const part = dynamic_cast<const array_part*>(copy);
    if (part != nullptr && part->window == window) return *part->values;
  }
  auto part = std::make_unique<array_part>(array, window);
  const buffer& values = *part->values;
  part->others.reset(copies_of(array));
  array.on_device = part.release();
  return values;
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
