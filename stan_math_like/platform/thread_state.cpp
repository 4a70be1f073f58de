#include "stan_math_like/platform/thread_state.hpp"

#include <cxxabi.h>

#include "stan_math_like/platform/context_state.hpp"

namespace stan_math_like::detail {
namespace {

side side_outside_sections(const context_state& context) {
  return context.settings.device == device_setting::opencl ? side::device : side::host;
}

placement placement_in(context_state& context) {
  if (this_thread.at.context == &context) return this_thread.at;
  return {side_outside_sections(context), default_device, nullptr, this_thread.at.is_final, &context};
}

}  // namespace

constinit thread_local thread_state this_thread;

// The compiler makes this call for a variable with a destructor. The last address keeps our shared library loaded.
void at_thread_end(void (*end)(void*), void* state) {
  abi::__cxa_thread_atexit(end, state, reinterpret_cast<void*>(end));
}

void enter_default_context() {
  this_thread.at.context = &default_context();
  this_thread.at.where = side_outside_sections(default_context());
}

context_switch::context_switch(context_state& next) : at_(this_thread.at, placement_in(next)) {}

}  // namespace stan_math_like::detail
