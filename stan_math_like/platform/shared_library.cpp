#include "stan_math_like/platform/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "stan_math_like/platform/process.hpp"

namespace stan_math_like::detail {

shared_library::shared_library(const char* name, bool global)
    : handle_(::dlopen(name, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL))) {}

shared_library shared_library::preloaded() {
  shared_library rest;
  rest.handle_ = RTLD_NEXT;
  return rest;
}

bool shared_library::is_loaded(const char* name) { return ::dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

void* shared_library::find(const char* symbol) const { return handle_ != nullptr ? ::dlsym(handle_, symbol) : nullptr; }

std::string shared_library::last_error() {
  const char* reason = ::dlerror();
  return reason != nullptr ? reason : "";
}

std::string own_binary() {
  Dl_info object{};
  ::dladdr(reinterpret_cast<void*>(&own_binary), &object);
  return object.dli_fname != nullptr ? object.dli_fname : "";
}

std::string file_of_own_code() {
  Dl_info found{};
  link_map* loaded = nullptr;
  dladdr1(reinterpret_cast<void*>(&file_of_own_code), &found, reinterpret_cast<void**>(&loaded), RTLD_DL_LINKMAP);
  return loaded != nullptr && loaded->l_name[0] != '\0' ? loaded->l_name : own_executable;
}

}  // namespace stan_math_like::detail
