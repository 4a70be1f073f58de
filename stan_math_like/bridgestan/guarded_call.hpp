// The border between a client in another language and the library.
#pragma once

#include <atomic>
#include <cstring>
#include <exception>
#include <new>

#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/process.hpp"
#include "stan_math_like/platform/shared_library.hpp"
#include "stan_math_like/runtime/device_status.hpp"

namespace stan_math_like::detail {

inline std::atomic<bool> just_forked{false};
inline const bool watches_forks = in_forked_children([] { just_forked = true; });

/// A driver's threads stay behind in the parent, so a launch in the child would never end.
inline void leave_inherited_driver() {
  if (shared_library::is_loaded("libOpenCL.so.1")) {
    report_device_failure("OpenCL was opened before this process was forked");
  }
  just_forked = false;
}

/// Runs one call of an ABI, which no exception may leave. On failure it gives -1, and a message from `malloc`.
int guarded_call(char** error, const auto& body) noexcept {
  const auto fail = [&](const char* reason) {
    if (error != nullptr) *error = ::strdup(reason);
    return -1;
  };
  try {
    if (just_forked.load(std::memory_order_relaxed)) leave_inherited_driver();
    // The client's threads are its chains.
    const core_claim busy;
    body();
    return 0;
  } catch (const std::bad_alloc&) {
    return fail("out of memory");
  } catch (const std::exception& failure) {
    return fail(failure.what());
  } catch (...) {
    return fail("an exception of unknown type");
  }
}

}  // namespace stan_math_like::detail
