// The quickest way to a sweep's totals: the kernel writes them to the host's memory, and the host watches them arrive.
// Only files of this folder include this header.
//
// It needs no read-back and no event, and no upload where the arguments can go by value: on an H100 these take 17 of
// the 26 us that a run costs beside its kernel. In place of events, each run has a ticket, which must come back with
// its results. OpenCL does not promise that the host sees a kernel's writes to mapped memory, so this is only for the
// buffers of `cl_nv_create_buffer`, and each is tried first.
#pragma once

#include <memory>
#include <optional>

#include "stan_math_like/opencl/device_memory.hpp"

namespace stan_math_like::detail {

/// Each result crosses the bus by itself, so more are quicker read back together.
inline constexpr std::size_t most_totals_posted = 4096;

/// A kernel whose last packed argument is the ticket. It leaves that behind the partial results of the last group.
struct posting_kernel {
  kernel_text text;
  /// Its first parameter is then the packed arguments themselves.
  bool takes_values;
};

/// Whether the thread's device has mailboxes, and all that the stage gives is a few totals.
bool can_post(const plan& whole, const stage& sweep, const kernel_text& text);
/// Nothing unless it `can_post`.
std::optional<posting_kernel> posting_form(const plan& whole, const stage& sweep, const kernel_text& text);

/// The kernel that a stage tries first on the thread's device: the posting form if there is one.
kernel_text first_choice_of_kernel(const plan& whole, const stage& sweep);

class mailbox {
 public:
  /// For `size` doubles, of which the last is the ticket. Null if the host does not see what a kernel writes there.
  static std::unique_ptr<mailbox> make(std::size_t size);

  cl_mem memory() const { return places_.memory(); }
  double* data() const { return places_.data(); }

  /// Empties it, and gives the next run's ticket.
  double new_ticket();
  /// The same for a run that fills only its first `size` places.
  double new_ticket(std::size_t size) { return size_ = size, new_ticket(); }
  /// Waits for that run. Throws `device_error` if it was lost.
  void await(checked_queue& queue) const;

 private:
  mailbox(cl_mem memory, std::size_t size) : places_(memory, size), size_(size) {}

  pinned_doubles places_;
  std::size_t size_;
  std::size_t ticket_ = 0;
};

}  // namespace stan_math_like::detail
