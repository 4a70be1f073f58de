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
  lane_sums(opened_device& open, std::vector<lane_tables::term> terms) : queue_(open.queue()) {
    std::ranges::stable_sort(terms, {}, &lane_tables::term::total);
    for (const auto [total, place] : terms) {
      if (work_.owners.empty() || work_.owners.back() != total || work_.pieces.back()[1] == longest_piece) {
        work_.pieces.push_back({static_cast<std::int32_t>(work_.order.size()), 0, 0, 0});
        work_.owners.push_back(total);
      }
      ++work_.pieces.back()[1];
      work_.order.push_back(place);
    }
    order_.fill_from(std::exchange(work_.order, {}));
    kernel_ = finish_kernel_for(open, group_);
  }

  /// Each point's part of `scratch` is a column of `length`.
  void make_room(std::size_t points, cl_mem scratch, std::size_t length) {
    decltype(work_.pieces) pieces;
    for (std::size_t p = 0; p < points; ++p) {
      for (const auto& piece : work_.pieces) pieces.push_back({piece[0], piece[1], 0, static_cast<std::int32_t>(p)});
    }
    pieces_.fill_from(pieces);
    sums_.allocate(pieces.size() * sizeof(double));
    read_.emplace(pieces.size());
    kernel_.set_args(pieces_.memory.get(), order_.memory.get(), scratch, scratch, sums_.memory.get(), cl_int{0},
                     static_cast<cl_int>(length));
  }

  void start(std::size_t points) {
    const std::size_t count = points * work_.owners.size();
    if (count == 0) return;
    kernel_.set_arg(5, static_cast<cl_int>(count));
    queue_.launch(kernel_.get(), finish_groups(count, group_) * group_, group_);
    queue_.read(sums_.memory.get(), read_->data(), count * sizeof(double));
    ++device_usage_so_far().launches;
    ++device_usage_so_far().read_backs;
    device_usage_so_far().bytes_moved += count * sizeof(double);
  }

  void add_to(std::size_t point, double* totals) const {
    const double* const sums = read_->data() + point * work_.owners.size();
    for (std::size_t k = 0; k < work_.owners.size(); ++k) totals[work_.owners[k]] += sums[k];
  }

 private:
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
        items_(tables.items),
        input_count_(tables.inputs),
        output_count_(tables.outputs),
        scratch_count_(tables.scratch) {
    places_.fill_from(tables.places);
    data_.fill_from(tables.data);
    for (const int pass : {0, 1}) sums_[pass].emplace(open, std::move(tables.terms[pass]));
  }

  double* inputs_of(std::size_t points) override {
    if (points > room_) make_room(points);
    return arguments_->data() + header;
  }

  void run(bool is_reverse, std::span<double* const> outputs, std::span<double> totals) override {
    opened_device::get();  // Refuses a forked process, whose queue has no workers.
    std::optional<start_up_timer> timer;
    std::optional<first_launch_guard> guard;
    if (!std::exchange(has_run_, true)) timer.emplace(), guard.emplace();
    lane_sums& sums = *sums_[is_reverse ? 1 : 0];
    try {
      launch(is_reverse, outputs);
      sums.start(outputs.size());
      queue_.finish();
    } catch (const device_error&) {
      queue_.abandon();
      throw;
    }
    for (std::size_t p = 0; p < outputs.size(); ++p) {
      if (!is_reverse) std::copy_n(staged_->data() + p * output_count_, output_count_, outputs[p]);
      sums.add_to(p, &totals[p * (totals.size() / outputs.size())]);
    }
  }

 private:
  static constexpr std::size_t header = 2;

  void make_room(std::size_t points) try {
    const start_up_timer timer;
    room_ = 0;
    arguments_.emplace(header + points * input_count_);
    staged_.emplace(points * output_count_);
    packed_.allocate((header + points * input_count_) * sizeof(double));
    scratch_.allocate(points * scratch_count_ * sizeof(double));
    outputs_.allocate(points * output_count_ * sizeof(double));
    kernel_.set_args(packed_.memory.get(), scratch_.memory.get(), places_.memory.get(), data_.memory.get(),
                     outputs_.memory.get());
    for (std::optional<lane_sums>& sums : sums_) sums->make_room(points, scratch_.memory.get(), scratch_count_);
    room_ = points;
  } catch (const compute_api::opencl_error& error) {
    check_status(error.error_code(), "preparing a kernel");
  }

  void launch(bool is_reverse, std::span<double* const> outputs) {
    const std::size_t points = outputs.size();
    const std::size_t arguments = (header + (is_reverse ? 0 : points * input_count_)) * sizeof(double);
    const std::size_t bytes = points * output_count_ * sizeof(double);
    arguments_->data()[0] = static_cast<double>(points);
    arguments_->data()[1] = is_reverse ? 1 : 0;
    queue_.write(packed_.memory.get(), arguments_->data(), arguments);
    if (is_reverse && bytes > 0) {
      for (std::size_t p = 0; p < points; ++p)
        std::copy_n(outputs[p], output_count_, staged_->data() + p * output_count_);
      queue_.write(outputs_.memory.get(), staged_->data(), bytes);
    }
    queue_.launch(kernel_.get(), (points * items_ + group_ - 1) / group_ * group_, group_);
    if (!is_reverse && bytes > 0) queue_.read(outputs_.memory.get(), staged_->data(), bytes);
    device_usage& usage = device_usage_so_far();
    ++usage.uploads;
    ++usage.launches;
    usage.bytes_moved += arguments + bytes;
  }

  checked_queue& queue_;
  compute_api::kernel kernel_;
  std::size_t group_, items_, input_count_, output_count_, scratch_count_;
  std::size_t room_ = 0;  // In points.
  std::optional<pinned_doubles> arguments_, staged_;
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
