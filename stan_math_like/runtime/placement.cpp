#include "stan_math_like/runtime/placement.hpp"

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/record/recording.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t longest_short_array = 16;

}  // namespace

bool prefers_graph(std::size_t size) {
  if (this_thread.recorder != nullptr && this_thread.recorder->shuns_plans) return false;
  // A launch for each short array of each iteration would take minutes, and keep the loop from being folded.
  return size > longest_short_array ||
         (current_settings().device == device_setting::opencl && !this_thread.is_in_scalar_loop);
}

}  // namespace stan_math_like::detail
