#include "stan_math_like/opencl/pass_runner.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "stan_math_like/opencl/device_memory.hpp"
#include "stan_math_like/opencl/device_timers.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"
#include "stan_math_like/opencl/kernel_writer.hpp"

namespace stan_math_like::detail {
namespace {

struct array_memory : device_memory {
  std::optional<pinned_doubles> on_host;
};

struct built_passes : device_copy {
  std::vector<compute_api::kernel> kernels;
  bool has_run = false;

  ~built_passes() override {
    if (!drivers_are_closing()) return;
    for (compute_api::kernel& next : kernels) next.get() = nullptr;
  }
};

pass_shape shape_of_passes(const opened_device& open, std::size_t most_items) {
  constexpr std::size_t usual_group = 256, groups_per_unit = 4, groups_on_a_cpu = 16;
  kernel_shape sweeps = shape_for(open);
  sweeps.most_items = std::min(sweeps.most_items, most_items);
  const std::size_t units = open.device.compute_units();
  if (!sweeps.gpu || sweeps.most_items < gpu_team) return {sweeps, units, 1, groups_on_a_cpu};
  return {sweeps, units, std::min(usual_group, std::bit_floor(sweeps.most_items)), groups_per_unit * units};
}

written_passes write_passes(pass_maker make, const opened_device& open, std::size_t most_items) {
  pass_list list(shape_of_passes(open, most_items));
  make(list);
  return list.write();
}

/// Nothing may still be using the host's memory when the host takes over.
auto in_queue(const auto& work) {
  checked_queue& queue = opened_device::get().queue();
  try {
    return work(queue);
  } catch (const compute_api::opencl_error& error) {
    queue.abandon();
    check_status(error.error_code(), "preparing a kernel");
    throw;
  } catch (const device_error&) {
    queue.abandon();
    throw;
  }
}

array_memory& memory_for(device_array& array, checked_queue& queue) {
  if (array.memory) return static_cast<array_memory&>(*array.memory);
  const start_up_timer timer;
  auto made = std::make_unique<array_memory>();
  const std::size_t bytes = (array.size + buffer::padding) * bytes_of(array.type);
  if (array.data) {
    made->memory = compute_api::buffer(memory_of(*array.data, true));
  } else if (array.first_values.empty()) {
    made->allocate(bytes);
    queue.fill_with_zeros(made->memory.get(), bytes / sizeof(double));
  } else {
    array.first_values.resize(bytes);
    made->fill_from(std::exchange(array.first_values, {}));
    device_usage_so_far().bytes_moved += bytes;
  }
  return static_cast<array_memory&>(*(array.memory = std::move(made)));
}

void launch_all(const written_passes& passes, built_passes& built, double given, checked_queue& queue) {
  for (std::size_t k = 0; k < passes.calls.size(); ++k) {
    const written_passes::call& call = passes.calls[k];
    compute_api::kernel& kernel = built.kernels[k];
    for (std::size_t place = 0; place < call.arrays.size(); ++place) {
      device_array& array = *call.arrays[place];
      if (array.is_stand_in || !built.has_run)
        kernel.set_arg(place, memory_for(array.is_stand_in ? *array.stands_for : array, queue).memory.get());
    }
    if (call.takes_given) kernel.set_arg(call.arrays.size(), given);
    queue.launch(kernel.get(), call.groups * call.group_size, call.group_size);
    ++device_usage_so_far().launches;
  }
}

}  // namespace

written_passes build_passes(pass_maker make) {
  const start_up_timer timer;
  opened_device& open = opened_device::get();
  return in_queue([&](checked_queue& /*queue*/) {
    for (std::size_t limit = open.largest_group;;) {
      written_passes passes = write_passes(make, open, limit);
      auto built = std::make_unique<built_passes>();
      bool fits = true;
      for (const written_passes::call& call : passes.calls) {
        const std::size_t allowed = open.group_limit(
            built->kernels.emplace_back(open.program_for(passes.sources[call.source].source), call.name));
        fits = fits && call.group_size <= allowed;
        if (call.group_size > allowed) limit = std::min(limit, allowed);
      }
      if (!fits) continue;
      passes.sources.clear();
      passes.kernels = std::move(built);
      return passes;
    }
  });
}

std::vector<kernel_text> sources_of_passes(pass_maker make) {
  const opened_device& open = opened_device::get();
  return write_passes(make, open, open.largest_group).sources;
}

void start_passes(written_passes& passes, double given) {
  auto& built = static_cast<built_passes&>(*passes.kernels);
  in_queue([&](checked_queue& queue) {
    if (built.has_run) return launch_all(passes, built, given, queue);
    const start_up_timer timer;
    const first_launch_guard guard;
    launch_all(passes, built, given, queue);
    queue.finish();
    built.has_run = true;
  });
}

void start_upload(const double* from, const device_span& to) {
  in_queue([&](checked_queue& queue) {
    queue.write(memory_for(*to.array, queue).memory.get(), from, to.count * sizeof(double));
  });
  ++device_usage_so_far().data_uploads;
  device_usage_so_far().bytes_moved += to.count * sizeof(double);
}

void start_download(const device_span& from, double* to) {
  in_queue([&](checked_queue& queue) {
    queue.read(memory_for(*from.array, queue).memory.get(), to, from.count * sizeof(double));
  });
  ++device_usage_so_far().read_backs;
  device_usage_so_far().bytes_moved += from.count * sizeof(double);
}

std::span<const double> wait_for(const device_span& results) {
  return in_queue([&](checked_queue& queue) {
    std::optional<pinned_doubles>& on_host = memory_for(*results.array, queue).on_host;
    if (!on_host) on_host.emplace(results.array->size);
    if (results.count > 0) start_download(results, on_host->data());
    queue.finish();
    return std::span<const double>(on_host->data(), results.count);
  });
}

}  // namespace stan_math_like::detail
