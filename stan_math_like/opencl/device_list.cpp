#include "stan_math_like/opencl/device_list.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <sstream>

#include "stan_math_like/opencl/device_room.hpp"
#include "stan_math_like/opencl/discovery.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/opencl/loader.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/platform/shared_library.hpp"
#include "stan_math_like/platform/shared_slot.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

struct device_seats {
  std::map<int, shared_slot> by_first_device;
};

namespace {

std::atomic<bool> listing_is_done{false};

std::string& preferred_device() {
  static auto* const choice = new std::string(environment("STANFUSE_OPENCL_DEVICE"));
  return *choice;
}

const std::string& named_devices() {
  const std::string& named = current_settings().opencl_device;
  return named.empty() ? preferred_device() : named;
}

/// POCL takes these only from the environment, when it is loaded. A user's own settings stand.
void configure_pocl() {
  suggest_environment("POCL_CACHE_DIR", prepare_pocl_cache());
  suggest_environment("POCL_MAX_PTHREAD_COUNT", concat(thread_limit()));
  // Its handler would hide a division by zero anywhere in the process.
  suggest_environment("POCL_SIGFPE_HANDLER", "0");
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
    [[maybe_unused]] const shared_library opened((driver.parent_path() / helper).c_str());
  }
  const auto find =
      reinterpret_cast<void* (*)(const char*)>(shared_library(driver.c_str()).find("clGetExtensionFunctionAddress"));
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
  configure_drivers();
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
      // The type is a set of bits. A simulator claims them all, and is no GPU.
      const auto type = property_of<cl_device_type>(id, CL_DEVICE_TYPE);
      const bool is_the_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
      all.push_back({static_cast<int>(p), d++, text_of(clGetPlatformInfo, platforms[p], CL_PLATFORM_NAME),
                     text_of(clGetDeviceInfo, id, CL_DEVICE_NAME), (type & CL_DEVICE_TYPE_GPU) != 0 && !is_the_cpu,
                     is_the_cpu,
                     text_of(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos,
                     property_of<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE), why_unusable(id), id});
    }
  }
  return all;
}

std::vector<int> preferred_among(const std::vector<device_entry>& all, const std::string& preferred) {
  std::vector<int> found;
  std::istringstream addresses(preferred);
  for (std::string wanted; std::getline(addresses, wanted, devices_share_rows() ? '+' : ',');) {
    const auto entry = std::find_if(all.begin(), all.end(), [&](const auto& one) { return one.address() == wanted; });
    if (entry == all.end())
      throw device_error(concat("there is no OpenCL device ", wanted, " (`stanfuse devices` lists them)"));
    found.push_back(static_cast<int>(entry - all.begin()));
  }
  return found;
}

/// If none is usable, all are named, so that the first one's fault is reported.
std::vector<int> best_among(const std::vector<device_entry>& all) {
  const auto merit = [](const device_entry& entry) { return entry.why_unusable.empty() ? 1 + entry.doubles : 0; };
  int best = 0;
  for (const device_entry& entry : all) best = std::max(best, merit(entry));
  std::vector<int> found;
  for (int k = 0; k < std::ssize(all); ++k) {
    if (merit(all[k]) == best) found.push_back(k);
  }
  std::stable_partition(found.begin(), found.end(), [&](int k) { return all[k].gpu; });
  return found;
}

std::vector<device_kind> find_kinds() {
  const std::vector<device_entry>& all = list_devices();
  if (all.empty()) throw device_error("no OpenCL platform was found");
  const std::string& preferred = named_devices();
  if (devices_share_rows() && preferred.find(',') != std::string::npos)
    throw device_error(
        concat("the OpenCL devices ", preferred, " must be joined by commas or by plus signs, not both"));
  std::vector<device_kind> kinds;
  for (const int k : preferred.empty() ? best_among(all) : preferred_among(all, preferred)) {
    if (!all[k].why_unusable.empty())
      throw device_error(concat("the OpenCL device ", all[k].name, " cannot be used: ", all[k].why_unusable));
    const auto same = std::find_if(kinds.begin(), kinds.end(),
                                   [&](const device_kind& kind) { return all[kind[0]].label() == all[k].label(); });
    if (same != kinds.end() && std::ranges::count(*same, k) > 0) continue;
    (same == kinds.end() ? kinds.emplace_back() : *same).push_back(k);
  }
  if (devices_share_rows() && kinds.size() > 1)
    throw device_error(concat("the OpenCL devices ", preferred, " cannot share rows, since they are not of one model"));
  return kinds;
}

}  // namespace

const std::vector<device_entry>& list_devices() {
  static const auto* const devices = new std::vector(find_devices());  // Reports name them as the process ends.
  listing_is_done.store(true, std::memory_order_relaxed);
  return *devices;
}

bool devices_share_rows() { return named_devices().find('+') != std::string::npos; }

bool devices_are_listed() { return listing_is_done; }

void configure_drivers() {
  static std::once_flag once;
  std::call_once(once, configure_pocl);
}

void prefer_device(int platform, int device) { preferred_device() = concat(platform, ':', device); }

const std::vector<device_kind>& device_kinds() {
  context_state& context = current_context();
  if (!context.knows_device_kinds) {
    std::vector<device_kind> kinds = find_kinds();
    const std::lock_guard hold(context.lock);
    if (!context.knows_device_kinds) context.device_kinds = std::move(kinds);
    context.knows_device_kinds = true;
  }
  return context.device_kinds;
}

int own_device(std::size_t kind) {
  const device_kind& devices = device_kinds()[kind];
  if (devices.size() == 1) return devices[0];
  std::map<int, shared_slot>& seats = this_thread.seats.get().by_first_device;
  const shared_slot& seat = seats.try_emplace(devices[0], list_devices()[devices[0]].label()).first->second;
  return devices[seat.number() % devices.size()];
}

int chosen_index() { return this_thread.at.device == default_device ? own_device(0) : this_thread.at.device; }

const device_entry& chosen_device() {
  const int index = chosen_index();
  return list_devices()[index];
}

}  // namespace stan_math_like::detail
