#include "stan_math_like/opencl/device_list.hpp"

#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/discovery.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/opencl/loader.hpp"
#include "stan_math_like/support/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::string& preferred_device() {
  static std::string choice(environment("STANFUSE_OPENCL_DEVICE"));
  return choice;
}

/// POCL reads these when it is loaded. A user's own settings stand.
void configure_pocl() {
  ::setenv("POCL_CACHE_DIR", prepare_pocl_cache().c_str(), 0);
  ::setenv("POCL_MAX_PTHREAD_COUNT", concat(thread_limit()).c_str(), 0);
  ::setenv("POCL_SIGFPE_HANDLER", "0", 0);  // Its handler would hide a division by zero anywhere in the process.
}

template <typename Id>
std::vector<Id> listed_by(auto query) {
  cl_uint count = 0;
  if (query(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Id> ids(count);
  query(count, ids.data(), nullptr);
  return ids;
}

/// The loader's functions serve any driver's objects, whoever opened the driver.
std::vector<cl_platform_id> unlisted_platforms(const std::filesystem::path& driver) {
  // The driver opens its compilers by name, and their folder need not be on the search path.
  for (const char* helper : {"libcuda.so.1", "libnvidia-ptxjitcompiler.so.1", "libnvidia-nvvm.so.4"}) {
    ::dlopen((driver.parent_path() / helper).c_str(), RTLD_NOW);
  }
  void* const library = ::dlopen(driver.c_str(), RTLD_NOW);
  const auto find = library == nullptr
                        ? nullptr
                        : reinterpret_cast<void* (*)(const char*)>(::dlsym(library, "clGetExtensionFunctionAddress"));
  const auto query =
      find == nullptr ? nullptr : reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR"));
  return query == nullptr ? std::vector<cl_platform_id>() : listed_by<cl_platform_id>(query);
}

std::string text_of(auto query, auto id, cl_uint what) {
  std::size_t size = 0;
  query(id, what, 0, nullptr, &size);
  std::string text(size, '\0');
  query(id, what, size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

template <typename T>
T property_of(cl_device_id id, cl_device_info what) {
  T value{};
  clGetDeviceInfo(id, what, sizeof value, &value, nullptr);
  return value;
}

std::string why_unusable(cl_device_id id) {
  if (property_of<cl_bool>(id, CL_DEVICE_AVAILABLE) == 0) return "it is not available";
  return property_of<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == 0 ? "its driver has no compiler" : "";
}

std::vector<device_entry> find_devices() {
  if (!survey_drivers().any) return {};
  open_loader();
  configure_pocl();
  std::vector<cl_platform_id> platforms = listed_by<cl_platform_id>(clGetPlatformIDs);
  const auto is_nvidia = [](cl_platform_id id) {
    return text_of(clGetPlatformInfo, id, CL_PLATFORM_NAME).starts_with("NVIDIA");
  };
  if (const std::string& driver = survey_drivers().nvidia;
      !driver.empty() && std::none_of(platforms.begin(), platforms.end(), is_nvidia)) {
    for (cl_platform_id platform : unlisted_platforms(driver)) platforms.push_back(platform);
  }
  std::vector<device_entry> all;
  for (std::size_t p = 0; p < platforms.size(); ++p) {
    int d = 0;
    for (cl_device_id id : listed_by<cl_device_id>(
             [&](auto... rest) { return clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, rest...); })) {
      all.push_back({static_cast<int>(p), d++, text_of(clGetPlatformInfo, platforms[p], CL_PLATFORM_NAME),
                     text_of(clGetDeviceInfo, id, CL_DEVICE_NAME),
                     property_of<cl_device_type>(id, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU,
                     text_of(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos,
                     property_of<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE), why_unusable(id), id});
    }
  }
  return all;
}

}  // namespace

const std::vector<device_entry>& list_devices() {
  static const std::vector<device_entry> devices = find_devices();
  return devices;
}

void prefer_device(int platform, int device) { preferred_device() = concat(platform, ':', device); }

const device_entry& chosen_device() {
  const std::vector<device_entry>& all = list_devices();
  if (all.empty()) throw device_error("no OpenCL platform was found");
  const auto merit = [](const device_entry& entry) {
    return entry.why_unusable.empty() ? 1 + entry.gpu + 2 * entry.doubles : 0;
  };
  auto chosen =
      std::max_element(all.begin(), all.end(), [&](const auto& a, const auto& b) { return merit(a) < merit(b); });
  if (const std::string& wanted = preferred_device(); !wanted.empty()) {
    chosen = std::find_if(all.begin(), all.end(), [&](const device_entry& entry) {
      return concat(entry.platform, ':', entry.device) == wanted;
    });
    if (chosen == all.end())
      throw device_error(concat("there is no OpenCL device ", wanted, " (`stanfuse devices` lists them)"));
  }
  if (!chosen->why_unusable.empty())
    throw device_error(concat("the OpenCL device ", chosen->name, " cannot be used: ", chosen->why_unusable));
  return *chosen;
}

}  // namespace stan_math_like::detail
