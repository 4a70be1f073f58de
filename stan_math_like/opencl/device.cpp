#include "stan_math_like/opencl/device.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "stan_math_like/opencl/device_room.hpp"
#include "stan_math_like/opencl/device_timers.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr int most_devices = 64;

std::atomic<bool> process_is_ending{false};
std::atomic<bool> is_forked_child{false};
std::array<std::atomic<opened_device*>, most_devices> open_devices{};

std::string platform_name(const compute_api::device& device) {
  return compute_api::detail::get_object_info<std::string>(
      clGetPlatformInfo, device.get_info<cl_platform_id>(CL_DEVICE_PLATFORM), CL_PLATFORM_NAME);
}

std::size_t largest_group_of(const compute_api::device& device) {
  const auto sides = device.get_info<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  return std::max<std::size_t>(1, std::min(device.max_work_group_size(), sides.at(0)));
}

/// A queue is never released, least of all by an ending thread: the next thread takes it over.
class borrowed_queue {
 public:
  explicit borrowed_queue(const opened_device& open) : device_(open.index) {
    const std::lock_guard hold(lock);
    if (idle().empty()) idle().push_back(new checked_queue(open.context, open.device));
    queue_ = idle().back();
    idle().pop_back();
  }
  ~borrowed_queue() {
    const std::lock_guard hold(lock);
    idle().push_back(queue_);
  }
  borrowed_queue(const borrowed_queue&) = delete;
  borrowed_queue& operator=(const borrowed_queue&) = delete;

  checked_queue& get() const { return *queue_; }

 private:
  std::vector<checked_queue*>& idle() const {
    static auto* const queues = new std::map<int, std::vector<checked_queue*>>;
    return (*queues)[device_];
  }
  static inline std::mutex lock;
  int device_;
  checked_queue* queue_;
};

}  // namespace

struct borrowed_queues {
  std::map<int, borrowed_queue> by_device;
};

opened_device::opened_device(int chosen, const device_entry& entry)
    : index(chosen),
      device(static_cast<cl_device_id>(entry.id)),
      context(device),
      is_gpu(entry.gpu),
      shares_host_memory(entry.is_the_cpu && (device.type() & CL_DEVICE_TYPE_GPU) == 0),
      is_pocl(entry.platform_name.find("Portable Computing Language") != std::string::npos),
      has_doubles(entry.doubles),
      largest_buffer(device.max_memory_alloc_size()),
      largest_group(largest_group_of(device)) {
  std::atexit([] { process_is_ending = true; });
  in_forked_children([] { is_forked_child = true; });
}

opened_device* opened_device::if_open(int index) {
  return index < most_devices ? open_devices[index].load(std::memory_order_acquire) : nullptr;
}

opened_device& opened_device::get() {
  if (is_forked_child.load(std::memory_order_relaxed))
    throw device_error("an OpenCL driver does not work in a forked process");
  const int index = chosen_index();
  if (opened_device* const open = if_open(index)) return *open;
  if (index >= most_devices) throw device_error(concat("only the first ", most_devices, " OpenCL devices can be used"));
  static std::mutex lock;
  const std::lock_guard hold(lock);
  try {
    if (if_open(index) == nullptr) open_devices[index] = new opened_device(index, list_devices()[index]);
  } catch (const compute_api::opencl_error& error) {
    throw device_error(concat("the OpenCL device could not be opened (", error.what(), ')'));
  }
  return *if_open(index);
}

checked_queue& opened_device::queue() const {
  return this_thread.queues.get().by_device.try_emplace(index, *this).first->second.get();
}

const compute_api::program& opened_device::program_for(const std::string& source) {
  std::unique_lock table(lock_);
  built_program& entry = programs_[source];
  table.unlock();
  const start_up_timer timer;
  const std::lock_guard hold(entry.lock);
  if (entry.program.get() == nullptr) {
    const compile_timer compiling;
    entry.program = build(source);
  }
  return entry.program;
}

std::size_t opened_device::group_limit(const compute_api::kernel& kernel) const {
  return std::clamp<std::size_t>(kernel.get_work_group_info<std::size_t>(device, CL_KERNEL_WORK_GROUP_SIZE), 1,
                                 largest_group);
}

compute_api::program opened_device::build(const std::string& source) const {
  // Oclgrind lacks some of the intrinsics that the optimiser emits.
  const std::string options = platform_name(device) == "Oclgrind" ? "-w -cl-opt-disable" : "-w";
  // POCL keeps a cache of its own, and asking it for a binary would compile each kernel a second time.
  const std::string key =
      is_pocl ? "" : concat(device.name(), '\n', device.driver_version(), '\n', options, '\n', source);
  if (const std::vector<unsigned char> binary = is_pocl ? std::vector<unsigned char>() : load_kernel_binary(key);
      !binary.empty()) {
    try {
      compute_api::program program = compute_api::program::create_with_binary(binary, context);
      program.build(options);
      return program;
    } catch (const compute_api::opencl_error&) {
      // The driver no longer takes it, so it is built anew.
    }
  }
  ++device_usage_so_far().builds;
  compute_api::program program = compute_api::program::create_with_source(source, context);
  try {
    program.build(options);
  } catch (const compute_api::opencl_error& error) {
    throw device_error(
        concat("a kernel did not build on ", device.name(), " (", error.what(), "): ", program.build_log()));
  }
  if (!is_pocl) save_kernel_binary(key, program.binary());
  return program;
}

kernel_shape shape_for(const opened_device& open) {
  if (this_thread.forces_gpu_shape || open.is_gpu) return {.gpu = true, .most_items = open.largest_group};
  // Four native vectors at a time give the processor independent work while it waits on an exp or a division.
  const auto native = static_cast<int>(open.device.get_info<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE));
  return {false, native < 2 ? 1 : std::min(4 * native, 16)};
}

compute_api::kernel finish_kernel_for(opened_device& open, std::size_t& group_size) {
  for (std::size_t limit = open.largest_group;;) {
    group_size = finish_group_size(limit);
    compute_api::kernel kernel(open.program_for(finish_source(group_size)), "finish");
    limit = open.group_limit(kernel);
    if (group_size <= limit) return kernel;
  }
}

bool drivers_are_closing() { return process_is_ending || is_forked_child; }

void check_status(cl_int status, const char* doing) {
  if (status == CL_SUCCESS) return;
  const std::string message =
      concat("the OpenCL device failed while ", doing, " (", compute_api::opencl_error::to_string(status), ')');
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) throw device_full(message);
  throw device_error(message);
}

}  // namespace stan_math_like::detail
