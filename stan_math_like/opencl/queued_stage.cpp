#include "stan_math_like/opencl/queued_stage.hpp"

#include <algorithm>
#include <cstring>

#include "stan_math_like/opencl/finish_pieces.hpp"
#include "stan_math_like/opencl/resident.hpp"

#include "stan_math_like/opencl/kernel_cache.hpp"

namespace stan_math_like::detail {

kernel_text write_fitting_kernel(const plan& whole, const stage& sweep, opened_device& open, kernel_shape shape) {
  while (true) {
    kernel_text text = write_kernel(whole, sweep, shape);
    if (text.group_size == 1) return text;
    shape.most_items = open.group_limit(compute_api::kernel(open.program_for(text.source), "sweep"));
    if (text.group_size <= shape.most_items) return text;
  }
}

queued_stage::queued_stage(const plan& whole, const stage& sweep, opened_device& open, kernel_text text)
    : whole_(whole),
      sweep_(sweep),
      queue_(open.queue()),
      text_(std::move(text)),
      kernel_(open.program_for(text_.source), "sweep") {}

bool queued_stage::run(const frame& state, double* totals) {
  opened_device::get();  // Refuses a forked process, whose queue has no workers.
  try {
    if (has_run_) return run_on_device(state, totals);
    const start_up_timer timer;
    const first_launch_guard guard;
    return run_on_device(state, totals);
  } catch (const compute_api::opencl_error& error) {
    queue_.abandon();
    check_status(error.error_code(), "preparing a kernel");
    throw;
  } catch (const device_error&) {
    queue_.abandon();  // Nothing may still be writing to the host's memory when the host takes over.
    throw;
  }
}

void queued_stage::pack(const frame& state, double* into) const {
  for (const auto& [node, place] : text_.scalars) into[place] = state.scalars[node];
  for (const auto& [node, place] : text_.arrays) {
    const buffer& array = *state.arrays[node];
    bring_home(array);
    std::memcpy(into + place, array.memory, array.size * bytes_of(array.type));
  }
}

void queued_stage::collect(double* partials, std::size_t groups, const double* pieces,
                           std::span<const std::uint32_t> owners, double* totals) const {
  std::fill_n(totals, sweep_.totals_width, 0.0);
  if (groups > 0) {
    combine_chunks(whole_.code, text_.totals, partials, groups, text_.partial_width);
    for (const total& part : text_.totals)
      std::copy_n(partials + part.offset, part.width, totals + place_of_total(sweep_, part.sink));
  }
  for (std::size_t k = 0; k < owners.size(); ++k) totals[owners[k]] += pieces[k];
}

void queued_stage::launch(cl_kernel kernel, std::size_t groups, std::size_t group_size) {
  queue_.launch(kernel, groups * group_size, group_size);
  ++device_usage_so_far().launches;
  has_run_ = true;
}

void queued_stage::write_bytes(cl_mem to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  queue_.write(to, from, bytes);
  device_usage_so_far().bytes_moved += bytes;
}

void queued_stage::read_bytes(cl_mem from, void* to, std::size_t bytes) {
  if (bytes == 0) return;
  queue_.read(from, to, bytes);
  ++device_usage_so_far().read_backs;
  device_usage_so_far().bytes_moved += bytes;
}

}  // namespace stan_math_like::detail
