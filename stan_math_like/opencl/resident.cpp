#include "stan_math_like/opencl/resident.hpp"

#include <deque>

#include "stan_math_like/opencl/device_memory.hpp"
#include "stan_math_like/opencl/device_timers.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_idle_buffers = 64;
constexpr std::size_t idle_share_of_memory = 8;

/// A buffer goes back to the queue that used it, so commands that are still pending end before the next ones start.
struct idle_buffer {
  cl_command_queue queue;
  std::size_t bytes;
  room_taken room;
  compute_api::buffer memory;
};

class idle_buffers {
 public:
  static idle_buffers& all() {
    static auto* const buffers = new idle_buffers;
    return *buffers;
  }

  /// Its memory is null if there is none of this size.
  idle_buffer take(cl_command_queue queue, std::size_t bytes) {
    const std::lock_guard hold(lock_);
    const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const idle_buffer& next) {
      return next.queue == queue && next.bytes == bytes;
    });
    if (found == idle_.end()) {
      make_room();
      return {};
    }
    idle_buffer taken = std::move(*found);
    idle_.erase(found);
    bytes_ -= bytes;
    return taken;
  }

  /// Makes no OpenCL call, so an ending thread may use it.
  void keep(idle_buffer buffer) {
    const std::lock_guard hold(lock_);
    bytes_ += buffer.bytes;
    idle_.push_back(std::move(buffer));
  }

  void release_all() {
    const std::lock_guard hold(lock_);
    idle_.clear();
    bytes_ = 0;
  }

 private:
  void make_room() {
    const std::size_t most_bytes = room_on_device().in_all / idle_share_of_memory;
    for (; idle_.size() > most_idle_buffers || bytes_ > most_bytes; idle_.pop_front()) bytes_ -= idle_.front().bytes;
  }

  std::mutex lock_;
  std::deque<idle_buffer> idle_;
  std::size_t bytes_ = 0;
};

class reused_memory : public device_memory {
 public:
  explicit reused_memory(std::size_t bytes) : queue_(opened_device::get().queue().get()), bytes_(bytes) {
    idle_buffer idle = idle_buffers::all().take(queue_, bytes);
    room = std::move(idle.room);
    memory = std::move(idle.memory);
    if (memory.get() == nullptr) allocate(bytes);
  }
  ~reused_memory() override { idle_buffers::all().keep({queue_, bytes_, std::move(room), std::move(memory)}); }

 private:
  cl_command_queue queue_;
  std::size_t bytes_;
};

}  // namespace

void release_idle_buffers() { idle_buffers::all().release_all(); }

void reside_on_device(const buffer& array) try {
  array.drop_device_copy();
  if (opened_device::get().shares_host_memory) {
    memory_of(array, false);
  } else {
    array.on_device = new reused_memory(array.padded_bytes());
  }
  array.is_resident = true;
} catch (const compute_api::opencl_error& error) {
  check_status(error.error_code(), "allocating an array");
}

void reside_as_zeros(const buffer& array) {
  reside_on_device(array);
  checked_queue& queue = opened_device::get().queue();
  queue.fill_with_zeros(memory_of(array, false), array.size);
  // The host's memory may be freed before any later command is waited for.
  if (opened_device::get().shares_host_memory) queue.finish();
}

void fetch_resident(const buffer& array) {
  const scoped_value there(this_thread.at.device, home_of(array));
  checked_queue& queue = opened_device::get().queue();
  queue.finish();
  const transfer_timer timer;
  const std::size_t bytes = array.size * sizeof(double);
  queue.read(memory_of(array, false), array.memory, bytes);
  queue.finish();
  ++device_usage_so_far().read_backs;
  device_usage_so_far().bytes_moved += bytes;
  array.drop_device_copy();
}

}  // namespace stan_math_like::detail
