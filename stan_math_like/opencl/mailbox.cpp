#include "stan_math_like/opencl/mailbox.hpp"

#include <atomic>
#include <bit>
#include <chrono>

#include "stan_math_like/opencl/finish_pieces.hpp"
#include "stan_math_like/opencl/passed_values.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// A signalling NaN, which no arithmetic gives.
constexpr std::uint64_t nothing_yet = 0x7ff4'0000'0bad'cafe;
/// After so long the driver's own wait costs little, and it reports failures.
constexpr std::chrono::milliseconds longest_watch{2};
/// The driver may keep its notes of commands until someone waits for them.
constexpr std::size_t runs_between_waits = 256;

constexpr cl_bitfield location_host = 1;  // CL_MEM_LOCATION_HOST_NV, which Khronos's headers lack.
using buffer_maker = cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);

buffer_maker maker_of(const opened_device& open) {
  return reinterpret_cast<buffer_maker>(clGetExtensionFunctionAddressForPlatform(
      open.device.get_info<cl_platform_id>(CL_DEVICE_PLATFORM), "clCreateBufferNV"));
}

}  // namespace

bool can_post(const plan& whole, const stage& sweep, const kernel_text& text) {
  return text.gpu && sweep.stores.empty() && sweep.totals_width <= most_totals_posted && has_only_sums(whole, text) &&
         maker_of(opened_device::get()) != nullptr;
}

std::optional<posting_kernel> posting_form(const plan& whole, const stage& sweep, const kernel_text& text) {
  if (!can_post(whole, sweep, text)) return std::nullopt;
  kernel_text posting = text;
  posting.source.insert(posting.source.rfind('}'),
                        concat("  if (get_global_id(0) == 0) partials[get_num_groups(0) * ", text.partial_width,
                               "] = packed[", text.arguments.size(), "];\n"));
  posting.arguments.push_back(0);
  const bool takes_values = pass_by_value(whole, sweep, posting);
  return posting_kernel{std::move(posting), takes_values};
}

kernel_text first_choice_of_kernel(const plan& whole, const stage& sweep) {
  const kernel_text text = write_kernel(whole, sweep, shape_for(opened_device::get()));
  const std::optional<posting_kernel> posting = posting_form(whole, sweep, text);
  return posting ? posting->text : text;
}

std::unique_ptr<mailbox> mailbox::make(std::size_t size) {
  opened_device& open = opened_device::get();
  cl_int status = CL_SUCCESS;
  cl_mem memory =
      maker_of(open)(open.context.get(), CL_MEM_READ_WRITE, location_host, size * sizeof(double), nullptr, &status);
  if (status != CL_SUCCESS) return nullptr;
  std::unique_ptr<mailbox> made(new mailbox(memory, size));
  compute_api::kernel clear(open.program_for("__kernel void clear(__global ulong* to) { to[0] = 0; }"), "clear");
  clear.set_arg(0, memory);
  made->data()[0] = 1;
  open.queue().launch(clear.get(), 1, 1);
  open.queue().finish();
  return made->data()[0] == 0 ? std::move(made) : nullptr;
}

double mailbox::new_ticket() {
  std::fill_n(data(), size_, std::bit_cast<double>(nothing_yet));
  return static_cast<double>(++ticket_);
}

void mailbox::await(checked_queue& queue) const {
  queue.start();
  const auto has_come = [&](std::size_t place) {
    return std::bit_cast<std::uint64_t>(std::atomic_ref(data()[place]).load(std::memory_order_acquire)) != nothing_yet;
  };
  const auto limit = std::chrono::steady_clock::now() + longest_watch;
  std::size_t come = 0;
  for (std::size_t looks = 1; come < size_ && (looks % 4096 != 0 || std::chrono::steady_clock::now() < limit); ++looks)
    come += has_come(come);
  if (come < size_ || queue.has_events() || ticket_ % runs_between_waits == 0) queue.finish();
  if (data()[size_ - 1] != static_cast<double>(ticket_))
    throw device_error("the OpenCL device failed while running a kernel (its results did not arrive)");
}

}  // namespace stan_math_like::detail
