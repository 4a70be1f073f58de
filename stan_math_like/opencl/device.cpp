#include "stan_math_like/opencl/device.hpp"

#include <atomic>
#include <cstdlib>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::atomic<bool> process_is_ending{false};

std::string platform_name(const compute_api::device& device) {
  return compute_api::detail::get_object_info<std::string>(
      clGetPlatformInfo, device.get_info<cl_platform_id>(CL_DEVICE_PLATFORM), CL_PLATFORM_NAME);
}

/// A queue is never released, least of all by an ending thread: the next thread takes it over.
class borrowed_queue {
 public:
  explicit borrowed_queue(const opened_device& open) {
    const std::lock_guard hold(lock);
    if (idle().empty()) idle().push_back(new compute_api::command_queue(open.context, open.device));
    queue_ = idle().back();
    idle().pop_back();
  }
  ~borrowed_queue() {
    const std::lock_guard hold(lock);
    idle().push_back(queue_);
  }
  borrowed_queue(const borrowed_queue&) = delete;
  borrowed_queue& operator=(const borrowed_queue&) = delete;

  cl_command_queue get() const { return queue_->get(); }

 private:
  static std::vector<compute_api::command_queue*>& idle() {
    static auto* const queues = new std::vector<compute_api::command_queue*>;
    return *queues;
  }
  static inline std::mutex lock;
  compute_api::command_queue* queue_;
};

}  // namespace

opened_device::opened_device(const compute_api::device& chosen)
    : device(chosen),
      context(chosen),
      shares_host_memory(chosen.type() == CL_DEVICE_TYPE_CPU),
      is_pocl(platform_name(chosen).find("Portable Computing Language") != std::string::npos),
      has_doubles(chosen_device().doubles) {
  std::atexit([] { process_is_ending = true; });
}

opened_device& opened_device::get() {
  static opened_device* const open = [] {
    try {
      return new opened_device(compute_api::device(static_cast<cl_device_id>(chosen_device().id)));
    } catch (const compute_api::opencl_error& error) {
      throw device_error(concat("the OpenCL device could not be opened (", error.what(), ')'));
    }
  }();
  return *open;
}

cl_command_queue opened_device::queue() const {
  thread_local const borrowed_queue mine(*this);
  return mine.get();
}

const compute_api::program& opened_device::program_for(const std::string& source) {
  const std::lock_guard hold(lock_);
  const auto found = programs_.find(source);
  return found != programs_.end() ? found->second : programs_.emplace(source, build(source)).first->second;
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
  if (gpu_shape_is_forced() || open.device.type() == CL_DEVICE_TYPE_GPU) return {true, 1};
  // Four native vectors at a time give the processor independent work while it waits on an exp or a division.
  const auto native = static_cast<int>(open.device.get_info<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE));
  return {false, native < 2 ? 1 : std::min(4 * native, 16)};
}

bool drivers_are_closing() { return process_is_ending; }

void check_status(cl_int status, const char* doing) {
  if (status == CL_SUCCESS) return;
  throw device_error(
      concat("the OpenCL device failed while ", doing, " (", compute_api::opencl_error::to_string(status), ')'));
}

}  // namespace stan_math_like::detail
