// One run of a stage is one upload of the packed arguments, one launch (two where a GPU has many sums to finish), and
// one read-back of the totals. Arrays are copied to the device when first used, and stay there until they are written.
#include "stan_math_like/opencl/device_stage.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <optional>

#include "stan_math_like/opencl/device_memory.hpp"
#include "stan_math_like/opencl/finish_pieces.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"

namespace stan_math_like::detail {
namespace {

/// More partial results than this are added up by a second kernel, and not read back.
constexpr std::size_t most_partials_read = 8192;

constinit thread_local bool force_gpu_shape = false;

/// Counts its lifetime as a one-time cost.
class start_up_timer {
 public:
  start_up_timer() = default;
  ~start_up_timer() {
    device_usage_so_far().start_up_seconds =
        before_ + std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  }
  start_up_timer(const start_up_timer&) = delete;
  start_up_timer& operator=(const start_up_timer&) = delete;

 private:
  double before_ = device_usage_so_far().start_up_seconds;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

std::size_t group_count(const opened_device& open, const stage& sweep, const kernel_text& text) {
  if (!text.gpu) return sweep.chunks();
  // Anything from 2 to 16 groups for each compute unit measures within 15% on an H100, so this is not tuned.
  const std::size_t per_unit = text.group_size == 128 ? 2 : 8;
  return std::min<std::size_t>((sweep.length + text.group_size - 1) / text.group_size,
                               per_unit * open.device.compute_units());
}

class opencl_stage : public device_stage {
 public:
  opencl_stage(const plan& whole, const stage& sweep, opened_device& open)
      : whole_(whole),
        sweep_(sweep),
        queue_(open.queue()),
        text_(write_kernel(whole, sweep, shape_for(open))),
        groups_(group_count(open, sweep, text_)),
        kernel_(open.program_for(text_.source), "sweep"),
        arguments_(text_.arguments.size()) {
    std::copy(text_.arguments.begin(), text_.arguments.end(), arguments_.data());
    packed_.allocate(text_.arguments.size() * sizeof(double));
    partials_.allocate(groups_ * text_.partial_width * sizeof(double));
    kernel_.set_arg(first_bound_++, packed_.memory.get());
    kernel_.set_arg(first_bound_++, partials_.memory.get());
    const bool all_sums = std::all_of(text_.totals.begin(), text_.totals.end(),
                                      [&](const total& part) { return identity_of(whole.code[part.sink].code) == 0; });
    const bool many = !text_.scatters.empty() || groups_ * text_.partial_width > most_partials_read;
    partials_read_ = text_.gpu && many && all_sums ? 0 : groups_ * text_.partial_width;
    if (text_.gpu && many) prepare_finish(open);
    results_.emplace(partials_read_ + owners_.size());
  }

  void run(const frame& state, double* totals) override {
    try {
      if (!has_run_) {
        const start_up_timer timer;
        const first_launch_guard guard;
        run_on_device(state);
      } else {
        run_on_device(state);
      }
    } catch (const compute_api::opencl_error& error) {
      clFinish(queue_);
      check_status(error.error_code(), "preparing a kernel");
    } catch (const device_error&) {
      clFinish(queue_);  // Nothing may still be writing to the host's memory when the host takes over.
      throw;
    }
    has_run_ = true;
    collect(totals);
  }

 private:
  void prepare_finish(opened_device& open) {
    finish_pieces work = cut_into_pieces(whole_, sweep_, text_, partials_read_ == 0 ? groups_ : 0);
    owners_ = std::move(work.owners);
    if (owners_.empty()) return;
    pieces_.fill_from(work.pieces);
    order_.fill_from(work.order);
    scratch_.allocate(text_.scatters.size() * sweep_.length * sizeof(double));
    finished_.allocate(owners_.size() * sizeof(double));
    if (!text_.scatters.empty()) kernel_.set_arg(first_bound_++, scratch_.memory.get());
    finish_ = compute_api::kernel(open.program_for(finish_source), "finish");
    finish_.set_args(pieces_.memory.get(), order_.memory.get(), partials_.memory.get(), scratch_.memory.get(),
                     finished_.memory.get(), static_cast<cl_int>(owners_.size()), static_cast<cl_int>(sweep_.length));
  }

  void bind_arrays(const frame& state) {
    for (std::size_t k = 0; k < text_.bound.size(); ++k) {
      const int node = text_.bound[k];
      const bool is_stored = k < sweep_.stores.size();
      const bool assigned_whole = is_stored && whole_.covered[node] && is_only_writer(node);
      kernel_.set_arg(first_bound_ + k, memory_of(*state.arrays[node], !assigned_whole));
    }
  }

  bool is_only_writer(int array) const {
    const std::vector<int>& writes = whole_.code[array].operands;
    return std::all_of(writes.begin(), writes.end(),
                       [&](int write) { return std::binary_search(sweep_.nodes.begin(), sweep_.nodes.end(), write); });
  }

  void launch(cl_kernel kernel, std::size_t groups, std::size_t group_size) {
    const std::size_t items = groups * group_size;
    check_status(clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &items, &group_size, 0, nullptr, nullptr),
                 "launching a kernel");
    ++device_usage_so_far().launches;
  }

  void read(cl_mem from, double* to, std::size_t count) {
    if (count == 0) return;
    check_status(clEnqueueReadBuffer(queue_, from, CL_FALSE, 0, count * sizeof(double), to, 0, nullptr, nullptr),
                 "reading results");
    ++device_usage_so_far().read_backs;
    device_usage_so_far().bytes_moved += count * sizeof(double);
  }

  // The C calls are used here, since Boost.Compute's make an event for each command.
  void run_on_device(const frame& state) {
    device_usage& usage = device_usage_so_far();
    for (const auto& [node, place] : text_.scalars) arguments_.data()[place] = state.scalars[node];
    for (const auto& [node, place] : text_.arrays) {
      const buffer& array = *state.arrays[node];
      std::memcpy(arguments_.data() + place, array.memory, array.size * bytes_of(array.type));
    }
    bind_arrays(state);
    const std::size_t bytes = text_.arguments.size() * sizeof(double);
    check_status(
        clEnqueueWriteBuffer(queue_, packed_.memory.get(), CL_FALSE, 0, bytes, arguments_.data(), 0, nullptr, nullptr),
        "uploading arguments");
    ++usage.uploads;
    usage.bytes_moved += bytes;

    launch(kernel_.get(), groups_, text_.group_size);
    if (!owners_.empty())
      launch(finish_.get(), (owners_.size() * finish_team + finish_group_size - 1) / finish_group_size,
             finish_group_size);
    read(partials_.memory.get(), results_->data(), partials_read_);
    read(finished_.memory.get(), results_->data() + partials_read_, owners_.size());
    usage.elements_stored += text_.scatters.size() * sweep_.length;
    for (const int node : sweep_.stores) {
      const buffer& array = *state.arrays[node];
      read(memory_of(array, false), array.values(), array.size);
      usage.elements_stored += array.size;
    }
    check_status(clFinish(queue_), "running a kernel");
    // The host writes the plan's own arrays without notice, so no copy of one may outlast the stage.
    for (const int node : text_.bound) {
      if (whole_.code[node].code == op::assemble) state.arrays[node]->drop_device_copy();
    }
  }

  void collect(double* totals) const {
    std::fill_n(totals, sweep_.totals_width, 0.0);
    if (partials_read_ > 0) {
      combine_chunks(whole_.code, text_.totals, results_->data(), groups_, text_.partial_width);
      for (const total& part : text_.totals)
        std::copy_n(results_->data() + part.offset, part.width, totals + place_of_total(sweep_, part.sink));
    }
    const double* const pieces = results_->data() + partials_read_;
    for (std::size_t k = 0; k < owners_.size(); ++k) totals[owners_[k]] += pieces[k];
  }

  const plan& whole_;
  const stage& sweep_;
  cl_command_queue queue_;
  kernel_text text_;
  std::size_t groups_;
  compute_api::kernel kernel_;
  compute_api::kernel finish_;
  std::size_t first_bound_ = 0;
  std::size_t partials_read_ = 0;
  std::vector<std::uint32_t> owners_;
  pinned_doubles arguments_;
  std::optional<pinned_doubles> results_;
  device_memory packed_;
  device_memory partials_;
  device_memory pieces_;
  device_memory order_;
  device_memory scratch_;
  device_memory finished_;
  bool has_run_ = false;
};

}  // namespace

void require_device() {
  constinit thread_local bool is_open = false;
  if (is_open) return;
  const start_up_timer timer;
  opened_device::get();
  is_open = true;
}

std::unique_ptr<device_stage> make_device_stage(const plan& whole, const stage& sweep) {
  const start_up_timer timer;
  try {
    return std::make_unique<opencl_stage>(whole, sweep, opened_device::get());
  } catch (const compute_api::opencl_error& error) {
    check_status(error.error_code(), "preparing a kernel");
    throw;
  }
}

bool& gpu_shape_is_forced() { return force_gpu_shape; }

device_usage& device_usage_so_far() {
  constinit thread_local device_usage usage;
  return usage;
}

}  // namespace stan_math_like::detail
