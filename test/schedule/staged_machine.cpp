#include "test/schedule/staged_machine.hpp"

#include <CL/cl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/schedule/contender.hpp"
#include "stan_math_like/schedule/schedule_file.hpp"
#include "stan_math_like/schedule/section.hpp"

namespace stan_math_like::test {
namespace {

std::atomic<double> staged_time{0};

const bool devices_are_staged = [] {
  ::setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd", 1);
  ::setenv("POCL_DEVICES", "basic pthread pthread", 1);
  ::setenv("STANFUSE_OPENCL_DEVICE", "0:1,0:2,0:0", 1);
  return true;
}();

}  // namespace

// make/schedule.mk sends the library's calls here.
extern "C" {

decltype(clBuildProgram) __real_clBuildProgram;
decltype(clCreateBuffer) __real_clCreateBuffer;
decltype(clEnqueueNDRangeKernel) __real_clEnqueueNDRangeKernel;
decltype(clGetDeviceInfo) __real_clGetDeviceInfo;

cl_int __wrap_clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                             void (*notify)(cl_program, void*), void* context) {
  ++driver.builds_begun;
  driver.holds_builds.wait(true);
  const cl_int status = __real_clBuildProgram(program, count, devices, options, notify, context);
  return driver.failing == fault::build ? CL_BUILD_PROGRAM_FAILURE : status;
}

cl_mem __wrap_clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* content, cl_int* status) {
  if (driver.failing != fault::allocation) return __real_clCreateBuffer(context, flags, bytes, content, status);
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_int __wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const std::size_t* offset,
                                     const std::size_t* items, const std::size_t* group_size, cl_uint waits,
                                     const cl_event* events, cl_event* event) {
  if (driver.failing == fault::launch) return CL_OUT_OF_RESOURCES;
  if (const auto seconds = driver.launch_seconds.load()) pass_time(seconds(*items / *group_size));
  return __real_clEnqueueNDRangeKernel(queue, kernel, rank, offset, items, group_size, waits, events, event);
}

cl_int __wrap_clGetDeviceInfo(cl_device_id device, cl_device_info what, std::size_t bytes, void* value,
                              std::size_t* written) {
  const cl_int status = __real_clGetDeviceInfo(device, what, bytes, value, written);
  std::array<char, 256> name{};
  __real_clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr);
  const std::string_view text = name.data();
  if (value == nullptr || !(text.starts_with("basic") || text.starts_with("cpu-minimal"))) return status;
  if (what == CL_DEVICE_TYPE) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE) *static_cast<cl_ulong*>(value) = largest_gpu_buffer;
  return status;
}
}

std::size_t present_place() {
  if (detail::current_side() == detail::side::host) return host;
  return detail::chosen_device().gpu ? gpu : cpu;
}

std::string address_of(std::size_t place) {
  return place == host ? "host" : detail::list_devices()[detail::own_device(place - 1)].address();
}

void pass_time(double seconds) { staged_time += seconds; }

void await_jobs() {
  while (detail::background_job::any_running()) ::usleep(1000);
}

void as_a_chain(const std::function<void()>& body) { std::thread(body).join(); }

section_profile latest_profile_of(const std::string& name) {
  const std::vector<section_profile> all = section_profiles();
  return *std::find_if(all.rbegin(), all.rend(), [&](const auto& one) { return one.name == name; });
}

std::string scratch_path(const std::string& name) { return detail::cache_folder("test") + '/' + name; }

StagedMachine::StagedMachine() {
  detail::inject_clock([] { return staged_time.load(); });
}

StagedMachine::~StagedMachine() {
  detail::inject_clock(nullptr);
  detail::forget_schedule();
  driver.failing = fault::none;
  driver.launch_seconds = nullptr;
}

std::size_t StagedMachine::run_section(const std::string& name, run_seconds seconds, std::size_t size) {
  start_profile_section(name, size == 0 ? select_device(name) : select_device(name, size));
  const std::size_t place = present_place();
  pass_time(seconds[place] * (noise.uniform() < 0.05 ? 10 : 0.9 + 0.2 * noise.uniform()));
  end_profile_section(name);
  await_jobs();
  return place;
}

run_seconds StagedMachine::run_sections(int count, const std::string& name, run_seconds seconds) {
  run_seconds spent{};
  for (int run = 0; run < count; ++run) {
    const double before = staged_time;
    const std::size_t place = run_section(name, seconds);
    spent[place] += staged_time - before;
  }
  return spent;
}

}  // namespace stan_math_like::test
