#include "stan_math_like/opencl/fitted_stage.hpp"

#include <array>
#include <deque>
#include <optional>

#include "stan_math_like/opencl/array_parts.hpp"
#include "stan_math_like/opencl/device_memory.hpp"
#include "stan_math_like/opencl/device_timers.hpp"

namespace stan_math_like::detail {
namespace {

/// Nothing is ever evicted. So a stage that takes more than this share of the room must first show that it runs often,
/// as those of transformed data and of initial values do not.
constexpr std::size_t share_kept_at_once = 16;
constexpr int runs_before_keeping = 2;

/// Held while a stage takes room, or streams through the room that is left free.
std::mutex& room_lock(int device) {
  static std::array<std::mutex, 8> locks;
  return locks[device % locks.size()];
}

}  // namespace

working_bytes working_bytes_of(const plan& whole, const stage& sweep) {
  const opened_device& open = opened_device::get();
  const bool gpu = shape_for(open).gpu;
  const std::size_t most_groups = gpu ? 16 * std::size_t{open.device.compute_units()} : 2 * chunking::most_chunks;
  const std::size_t groups = std::min<std::size_t>(most_groups, sweep.length / 32 + 1);
  working_bytes bytes{.fixed = (sweep.uniforms.size() + 2 * sweep.nodes.size()) * sizeof(double)};
  for (const total& part : sweep.totals) {
    const bool is_sorted = gpu && whole.code[part.sink].code == op::scatter;
    bytes.fixed += part.width * sizeof(double) * ((is_sorted ? 0 : groups) + 3);  // With the second kernel's lists.
    bytes.widest_row += is_sorted ? sizeof(double) : 0;
    bytes.per_row += is_sorted ? sizeof(double) + sizeof(std::int32_t) + 1 : 0;
  }
  return bytes;
}

bool fitted_stage::run(const frame& state, double* totals, const std::function<void()>& meanwhile) {
  bool has_begun = !meanwhile;
  const auto once = [&] {
    if (!std::exchange(has_begun, true)) meanwhile();
  };
  std::optional<bool> ran;
  try {
    if (is_kept_) ran = kept_ && (meanwhile ? run_kept(state, totals, once) : kept_->run(state, totals));
  } catch (const device_full&) {
    if (meanwhile && has_begun) throw;
    is_kept_ = false;
    kept_.reset();
  }
  if (!ran) ran = keep_or_stream(state, totals);
  once();
  return *ran;
}

bool fitted_stage::run_kept(const frame& state, double* totals, const std::function<void()>& meanwhile) {
  const scoped_value lent(opened_device::get().queue().meanwhile, &meanwhile);
  return kept_->run(state, totals);
}

bool fitted_stage::keep_or_stream(const frame& state, double* totals) {
  std::optional<start_up_timer> waiting(std::in_place);
  const std::lock_guard hold(room_lock(opened_device::get().index));
  const device_room room = room_on_device();
  const std::size_t missing = bytes_missing(state);
  if (device_bytes_held() + missing > room.for_keeping()) release_idle_buffers();
  if (runs_streamed_ >= runs_before_keeping) waiting.reset();  // From here on streaming is no one-time cost.
  if (device_bytes_held() + missing > room.for_keeping() ||
      (missing > room.in_all / share_kept_at_once && runs_streamed_ < runs_before_keeping)) {
    runs_streamed_ = std::min(runs_streamed_ + 1, runs_before_keeping);
    // The scheduler must see what each run costs, so the stage's own timers do not count.
    const scoped_value unchanged(device_usage_so_far().start_up_seconds, device_usage_so_far().start_up_seconds);
    return stream(state, totals);
  }
  waiting.reset();
  kept_ = make_device_stage(whole_, sweep_);
  is_kept_ = true;
  return kept_ && kept_->run(state, totals);
}

/// Other threads may be using the inputs, so their copies for this run belong to stand-ins.
bool fitted_stage::stream(const frame& state, double* totals) const {
  std::vector<const buffer*> arrays(whole_.code.size());
  std::deque<borrowed_buffer> stand_ins;
  for (const int node : sweep_.stores) arrays[node] = state.arrays[node];
  for (const int node : sweep_.reads) {
    const buffer& array = *state.arrays[node];
    arrays[node] = array.is_resident || is_on_device(array) ? &array : &stand_ins.emplace_back(array, 0, array.size);
  }
  const std::unique_ptr<device_stage> for_one_run = make_device_stage(whole_, sweep_);
  return for_one_run && for_one_run->run({state.scalars, arrays.data(), state.sizes}, totals);
}

std::size_t fitted_stage::bytes_missing(const frame& state) const {
  const working_bytes working = working_bytes_of(whole_, sweep_);
  std::size_t bytes = working.fixed + working.per_row * sweep_.rows_in(state).length;
  for (const std::vector<int>* nodes : {&sweep_.reads, &sweep_.stores}) {
    for (const int node : *nodes) bytes += is_on_device(*state.arrays[node]) ? 0 : state.arrays[node]->padded_bytes();
  }
  return bytes;
}

}  // namespace stan_math_like::detail
