#include "stan_math_like/platform/clock.hpp"

#include <atomic>
#include <chrono>

namespace stan_math_like::detail {
namespace {

std::atomic<double (*)()> injected_clock{nullptr};

}  // namespace

double seconds_now() {
  if (const auto source = injected_clock.load(std::memory_order_relaxed)) return source();
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void inject_clock(double (*source)()) { injected_clock = source; }

}  // namespace stan_math_like::detail
