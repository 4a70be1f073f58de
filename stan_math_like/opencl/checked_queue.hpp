// The one way in which commands reach a device. A command may be accepted and fail later, and `clFinish` succeeds all
// the same: only the command's event tells, or the proof in its results (mailbox.hpp). Only files of this folder
// include this header.
#pragma once

#include <boost/compute/command_queue.hpp>
#include <cstddef>
#include <functional>
#include <vector>

namespace stan_math_like::detail {

/// Belongs to one thread at a time. Commands do not wait, and nothing that they write may be used before `finish`.
/// Failures are thrown as `device_error`.
class checked_queue {
 public:
  checked_queue(const boost::compute::context& context, const boost::compute::device& device)
      : queue_(context, device) {}

  cl_command_queue get() const { return queue_.get(); }

  /// A `group_size` of 0 is the driver's choice.
  void launch(cl_kernel kernel, std::size_t items, std::size_t group_size);
  void write(cl_mem to, const void* from, std::size_t bytes);
  void read(cl_mem from, void* to, std::size_t bytes, std::size_t offset = 0);
  void fill_with_zeros(cl_mem to, std::size_t doubles);
  /// This one finishes.
  void* map(cl_mem memory, std::size_t bytes);

  /// These have no event, which saves NVIDIA's driver 3 us. The caller must prove that they ran.
  void launch_unwatched(cl_kernel kernel, std::size_t items, std::size_t group_size);
  void write_unwatched(cl_mem to, const void* from, std::size_t bytes);
  bool has_events() const { return !pending_.empty(); }

  /// Work for the host, which the next `start` does while the device is busy.
  const std::function<void()>* meanwhile = nullptr;
  /// Sends the commands to the device, and does not wait for them.
  void start();
  /// Waits for all commands, and throws if any has failed.
  void finish();
  /// Waits for all commands, whose results are no longer wanted.
  void abandon() noexcept;

 private:
  struct command {
    cl_event event;
    const char* doing;
  };

  /// `enqueue` takes the place for the event, and returns its status.
  void submit(const char* doing, const auto& enqueue);
  void release_events() noexcept;

  boost::compute::command_queue queue_;
  std::vector<command> pending_;
};

}  // namespace stan_math_like::detail
