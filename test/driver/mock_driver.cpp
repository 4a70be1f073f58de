#include "test/driver/mock_driver.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>

#include "stan_math_like/opencl/device_list.hpp"

namespace stan_math_like::test {
namespace {

const bool only_pocl_is_listed = ::setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd", 1) == 0 &&
                                 ::setenv("POCL_DEVICES", "pthread pthread", 1) == 0 &&
                                 ::setenv("STANFUSE_OPENCL_DEVICE", "0:0", 1) == 0;

struct counted_buffer {
  int device;
  std::size_t bytes;
  int references = 1;
};
std::mutex buffers_lock;
auto& buffers = *new std::map<cl_mem, counted_buffer>;  // Some are released as the process ends.

void count_references(cl_mem memory, int more) {
  const std::lock_guard hold(buffers_lock);
  const auto found = buffers.find(memory);
  if (found == buffers.end() || (found->second.references += more) > 0) return;
  mock.bytes_held[found->second.device] -= found->second.bytes;
  buffers.erase(found);
}

cl_mem make_host_buffer(cl_context context, cl_mem_flags flags, cl_bitfield /*location*/, std::size_t bytes,
                        void* content, cl_int* status) {
  return clCreateBuffer(context, flags | CL_MEM_ALLOC_HOST_PTR, mock.grants_host_buffers ? bytes : 0, content, status);
}

cl_event failed_event() { return reinterpret_cast<cl_event>(&mock); }

bool is_lost(cl_event* event) {
  mock.events_made += event != nullptr;
  if (--mock.commands_to_failure != 0) return false;
  if (event != nullptr) *event = failed_event();
  return true;
}

}  // namespace

extern "C" {

decltype(clCreateBuffer) __real_clCreateBuffer;
decltype(clEnqueueFillBuffer) __real_clEnqueueFillBuffer;
decltype(clEnqueueNDRangeKernel) __real_clEnqueueNDRangeKernel;
decltype(clEnqueueReadBuffer) __real_clEnqueueReadBuffer;
decltype(clEnqueueWriteBuffer) __real_clEnqueueWriteBuffer;
decltype(clGetDeviceInfo) __real_clGetDeviceInfo;
decltype(clGetEventInfo) __real_clGetEventInfo;
decltype(clReleaseEvent) __real_clReleaseEvent;
decltype(clReleaseMemObject) __real_clReleaseMemObject;
decltype(clRetainMemObject) __real_clRetainMemObject;

cl_mem __wrap_clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* content, cl_int* status) {
  cl_mem made = __real_clCreateBuffer(context, flags, bytes, content, status);
  if (made == nullptr || (flags & CL_MEM_ALLOC_HOST_PTR) != 0) return made;
  const int device = detail::chosen_index();
  const std::lock_guard hold(buffers_lock);
  buffers[made] = {device, bytes};
  mock.most_bytes_held = std::max(mock.bytes_held[device] += bytes, mock.most_bytes_held.load());
  return made;
}

cl_int __wrap_clRetainMemObject(cl_mem memory) {
  count_references(memory, 1);
  return __real_clRetainMemObject(memory);
}

cl_int __wrap_clReleaseMemObject(cl_mem memory) {
  count_references(memory, -1);
  return __real_clReleaseMemObject(memory);
}

void* __wrap_clGetExtensionFunctionAddressForPlatform(cl_platform_id /*platform*/, const char* name) {
  const bool is_offered = mock.offers_host_buffers && std::string_view(name) == "clCreateBufferNV";
  return is_offered ? reinterpret_cast<void*>(make_host_buffer) : nullptr;
}

cl_int __wrap_clEnqueueFillBuffer(cl_command_queue queue, cl_mem to, const void* pattern, std::size_t pattern_bytes,
                                  std::size_t offset, std::size_t bytes, cl_uint waits, const cl_event* events,
                                  cl_event* event) {
  if (is_lost(event)) return CL_SUCCESS;
  return __real_clEnqueueFillBuffer(queue, to, pattern, pattern_bytes, offset, bytes, waits, events, event);
}

cl_int __wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const std::size_t* offset,
                                     const std::size_t* items, const std::size_t* group_size, cl_uint waits,
                                     const cl_event* events, cl_event* event) {
  const std::size_t size = group_size != nullptr ? *group_size : 1;
  if (size > mock.device_limit || size > mock.kernel_limit) return CL_INVALID_WORK_GROUP_SIZE;
  mock.largest_group_launched = std::max(size, mock.largest_group_launched.load());
  if (is_lost(event)) return CL_SUCCESS;
  return __real_clEnqueueNDRangeKernel(queue, kernel, rank, offset, items, group_size, waits, events, event);
}

cl_int __wrap_clEnqueueReadBuffer(cl_command_queue queue, cl_mem from, cl_bool blocks, std::size_t offset,
                                  std::size_t bytes, void* to, cl_uint waits, const cl_event* events, cl_event* event) {
  if (is_lost(event)) return CL_SUCCESS;
  return __real_clEnqueueReadBuffer(queue, from, blocks, offset, bytes, to, waits, events, event);
}

cl_int __wrap_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem to, cl_bool blocks, std::size_t offset,
                                   std::size_t bytes, const void* from, cl_uint waits, const cl_event* events,
                                   cl_event* event) {
  if (is_lost(event)) return CL_SUCCESS;
  return __real_clEnqueueWriteBuffer(queue, to, blocks, offset, bytes, from, waits, events, event);
}

cl_int __wrap_clGetDeviceInfo(cl_device_id device, cl_device_info what, std::size_t bytes, void* value,
                              std::size_t* written) {
  const cl_int status = __real_clGetDeviceInfo(device, what, bytes, value, written);
  if (value == nullptr) return status;
  if (what == CL_DEVICE_TYPE && mock.device_type != 0) *static_cast<cl_device_type*>(value) = mock.device_type;
  if (what == CL_DEVICE_GLOBAL_MEM_SIZE && mock.memory != 0) *static_cast<cl_ulong*>(value) = mock.memory;
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && mock.largest_buffer != 0)
    *static_cast<cl_ulong*>(value) = mock.largest_buffer;
  if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE) *static_cast<std::size_t*>(value) = mock.device_limit;
  return status;
}

decltype(clCreateProgramWithSource) __real_clCreateProgramWithSource;
cl_program __wrap_clCreateProgramWithSource(cl_context context, cl_uint count, const char** sources,
                                            const std::size_t* lengths, cl_int* status) {
  if (std::string_view(sources[0]).find("packed_values") != std::string_view::npos) mock.last_sweep = sources[0];
  return __real_clCreateProgramWithSource(context, count, sources, lengths, status);
}

cl_int __wrap_clGetKernelWorkGroupInfo(cl_kernel /*kernel*/, cl_device_id /*device*/, cl_kernel_work_group_info what,
                                       std::size_t /*bytes*/, void* value, std::size_t* /*written*/) {
  if (what != CL_KERNEL_WORK_GROUP_SIZE) return CL_INVALID_VALUE;
  *static_cast<std::size_t*>(value) = mock.kernel_limit;
  return CL_SUCCESS;
}

cl_int __wrap_clGetEventInfo(cl_event event, cl_event_info what, std::size_t bytes, void* value, std::size_t* written) {
  if (event != failed_event()) return __real_clGetEventInfo(event, what, bytes, value, written);
  *static_cast<cl_int*>(value) = CL_OUT_OF_RESOURCES;
  return CL_SUCCESS;
}

cl_int __wrap_clReleaseEvent(cl_event event) {
  return event == failed_event() ? CL_SUCCESS : __real_clReleaseEvent(event);
}
}

}  // namespace stan_math_like::test
