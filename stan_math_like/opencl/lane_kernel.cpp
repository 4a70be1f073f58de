#include "stan_math_like/opencl/lane_kernel.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "stan_math_like/opencl/device_memory.hpp"
#include "stan_math_like/opencl/device_timers.hpp"
#include "stan_math_like/opencl/finish_pieces.hpp"
#include "stan_math_like/opencl/kernel_cache.hpp"

namespace stan_math_like::detail {
namespace {

/// The sums of one pass, in a fixed order.
class lane_sums {
 public:
  lane_sums(opened_device& open, std::vector<lane_tables::term> terms, cl_mem scratch) : queue_(open.queue()) {
    std::ranges::stable_sort(terms, {}, &lane_tables::term::total);
    for (const auto [total, place] : terms) {
      if (work_.owners.empty() || work_.owners.back() != total || work_.pieces.back()[1] == longest_piece) {
        work_.pieces.push_back({static_cast<std::int32_t>(work_.order.size()), 0, 0, 0});
        work_.owners.push_back(total);
      }
      ++work_.pieces.back()[1];
      work_.order.push_back(place);
    }
    pieces_.fill_from(std::exchange(work_.pieces, {}));
    order_.fill_from(std::exchange(work_.order, {}));
    sums_.allocate(count() * sizeof(double));
    read_.emplace(count());
    kernel_ = finish_kernel_for(open, group_);
    kernel_.set_args(pieces_.memory.get(), order_.memory.get(), scratch, scratch, sums_.memory.get(),
                     static_cast<cl_int>(count()), cl_int{0});
  }

  void start() {
    if (count() == 0) return;
    queue_.launch(kernel_.get(), (count() * finish_team(group_) + group_ - 1) / group_ * group_, group_);
    queue_.read(sums_.memory.get(), read_->data(), count() * sizeof(double));
    ++device_usage_so_far().launches;
    ++device_usage_so_far().read_backs;
    device_usage_so_far().bytes_moved += count() * sizeof(double);
  }

  void add_to(std::span<double> totals) const {
    for (std::size_t k = 0; k < count(); ++k) totals[work_.owners[k]] += read_->data()[k];
  }

 private:
  std::size_t count() const { return work_.owners.size(); }

  checked_queue& queue_;
  finish_pieces work_;
  device_memory pieces_, order_, sums_;
  std::optional<pinned_doubles> read_;
  compute_api::kernel kernel_;
  std::size_t group_ = 0;
};

class queued_lanes final : public lane_kernel {
 public:
  queued_lanes(opened_device& open, const kernel_text& text, lane_tables tables)
      : queue_(open.queue()),
        kernel_(open.program_for(text.source), "sweep"),
        group_(std::min(text.group_size, open.group_limit(kernel_))),
        items_((tables.items + group_ - 1) / group_ * group_),
        packed_bytes_((header + tables.inputs) * sizeof(double)),
        output_count_(tables.outputs),
        arguments_(header + tables.inputs),
        staged_(tables.outputs) {
    arguments_.data()[0] = static_cast<double>(tables.items);
    packed_.allocate(packed_bytes_);
    scratch_.allocate(tables.scratch * sizeof(double));
    places_.fill_from(tables.places);
    data_.fill_from(tables.data);
    outputs_.allocate(output_count_ * sizeof(double));
    kernel_.set_args(packed_.memory.get(), scratch_.memory.get(), places_.memory.get(), data_.memory.get(),
                     outputs_.memory.get());
    for (const int pass : {0, 1}) sums_[pass].emplace(open, std::move(tables.terms[pass]), scratch_.memory.get());
  }

  double* inputs() override { return arguments_.data() + header; }

  void run(bool is_reverse, double* outputs, std::span<double> totals) override {
    opened_device::get();  // Refuses a forked process, whose queue has no workers.
    std::optional<start_up_timer> timer;
    std::optional<first_launch_guard> guard;
    if (!std::exchange(has_run_, true)) timer.emplace(), guard.emplace();
    lane_sums& sums = *sums_[is_reverse ? 1 : 0];
    try {
      launch(is_reverse, outputs);
      sums.start();
      queue_.finish();
    } catch (const device_error&) {
      queue_.abandon();
      throw;
    }
    if (!is_reverse) std::copy_n(staged_.data(), output_count_, outputs);
    sums.add_to(totals);
  }

 private:
  static constexpr std::size_t header = 2;

  void launch(bool is_reverse, const double* outputs) {
    const std::size_t arguments = is_reverse ? header * sizeof(double) : packed_bytes_;
    const std::size_t bytes = output_count_ * sizeof(double);
    arguments_.data()[1] = is_reverse ? 1 : 0;
    queue_.write(packed_.memory.get(), arguments_.data(), arguments);
    if (is_reverse && bytes > 0) {
      std::copy_n(outputs, output_count_, staged_.data());
      queue_.write(outputs_.memory.get(), staged_.data(), bytes);
    }
    queue_.launch(kernel_.get(), items_, group_);
    if (!is_reverse && bytes > 0) queue_.read(outputs_.memory.get(), staged_.data(), bytes);
    device_usage& usage = device_usage_so_far();
    ++usage.uploads;
    ++usage.launches;
    usage.bytes_moved += arguments + bytes;
  }

  checked_queue& queue_;
  compute_api::kernel kernel_;
  std::size_t group_, items_, packed_bytes_, output_count_;
  pinned_doubles arguments_, staged_;
  device_memory packed_, scratch_, places_, data_, outputs_;
  std::array<std::optional<lane_sums>, 2> sums_;
  bool has_run_ = false;
};

}  // namespace

std::unique_ptr<lane_kernel> lane_kernel::make(const kernel_text& text, lane_tables tables) try {
  const start_up_timer timer;
  return std::make_unique<queued_lanes>(opened_device::get(), text, std::move(tables));
} catch (const compute_api::opencl_error& error) {
  check_status(error.error_code(), "preparing a kernel");
  throw;
}

}  // namespace stan_math_like::detail
