#include "stan_math_like/opencl/checked_queue.hpp"

#include <utility>

#include "stan_math_like/opencl/device.hpp"

namespace stan_math_like::detail {
namespace {

/// A negative status is an error code.
cl_int outcome_of(cl_event event) {
  cl_int status = CL_COMPLETE;
  const cl_int asked = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return asked != CL_SUCCESS ? asked : status < 0 ? status : CL_SUCCESS;
}

}  // namespace

void checked_queue::submit(const char* doing, const auto& enqueue) {
  cl_event event = nullptr;
  check_status(enqueue(&event), doing);
  pending_.push_back({event, doing});
}

void checked_queue::launch(cl_kernel kernel, std::size_t items, std::size_t group_size) {
  submit("running a kernel", [&](cl_event* event) {
    return clEnqueueNDRangeKernel(get(), kernel, 1, nullptr, &items, group_size != 0 ? &group_size : nullptr, 0,
                                  nullptr, event);
  });
}

void checked_queue::write(cl_mem to, const void* from, std::size_t bytes) {
  submit("uploading arguments",
         [&](cl_event* event) { return clEnqueueWriteBuffer(get(), to, CL_FALSE, 0, bytes, from, 0, nullptr, event); });
}

void checked_queue::read(cl_mem from, void* to, std::size_t bytes, std::size_t offset) {
  submit("reading results", [&](cl_event* event) {
    return clEnqueueReadBuffer(get(), from, CL_FALSE, offset, bytes, to, 0, nullptr, event);
  });
}

void checked_queue::fill_with_zeros(cl_mem to, std::size_t doubles) {
  const double zero = 0;
  submit("clearing an array", [&](cl_event* event) {
    return clEnqueueFillBuffer(get(), to, &zero, sizeof zero, 0, doubles * sizeof zero, 0, nullptr, event);
  });
}

void* checked_queue::map(cl_mem memory, std::size_t bytes) {
  void* mapped = nullptr;
  submit("mapping memory", [&](cl_event* event) {
    cl_int status = CL_SUCCESS;
    mapped =
        clEnqueueMapBuffer(get(), memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, event, &status);
    return status;
  });
  finish();
  return mapped;
}

void checked_queue::launch_unwatched(cl_kernel kernel, std::size_t items, std::size_t group_size) {
  check_status(clEnqueueNDRangeKernel(get(), kernel, 1, nullptr, &items, &group_size, 0, nullptr, nullptr),
               "running a kernel");
}

void checked_queue::write_unwatched(cl_mem to, const void* from, std::size_t bytes) {
  check_status(clEnqueueWriteBuffer(get(), to, CL_FALSE, 0, bytes, from, 0, nullptr, nullptr), "uploading arguments");
}

void checked_queue::start() {
  check_status(clFlush(get()), "running a kernel");
  if (const std::function<void()>* const work = std::exchange(meanwhile, nullptr)) (*work)();
}

void checked_queue::finish() {
  cl_int status = clFinish(get());
  const char* doing = "running a kernel";
  for (const command& next : pending_) {
    if (status != CL_SUCCESS) break;
    status = outcome_of(next.event);
    doing = next.doing;
  }
  release_events();
  check_status(status, doing);
}

void checked_queue::abandon() noexcept {
  clFinish(get());
  release_events();
}

void checked_queue::release_events() noexcept {
  for (const command& next : pending_) clReleaseEvent(next.event);
  pending_.clear();
}

}  // namespace stan_math_like::detail
