#include "stan_math_like/opencl/device_batch.hpp"

#include <tbb/spin_mutex.h>

#include <algorithm>
#include <limits>

#include "stan_math_like/opencl/finish_pieces.hpp"
#include "stan_math_like/opencl/mailbox.hpp"
#include "stan_math_like/opencl/product_shape.hpp"
#include "stan_math_like/opencl/queued_stage.hpp"
#include "stan_math_like/opencl/tensor_cores.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// The most bytes of partial results and scratch in one launch. More points take more launches.
constexpr std::size_t most_bytes_in_a_launch = std::size_t{1} << 30;

kernel_shape batch_shape_for(const opened_device& open) {
  kernel_shape shape = shape_for(open);
  shape.batched = true;
  return shape;
}

/// With few rows, each group still gets enough of them to repay its own sums.
std::size_t groups_of_a_point(const opened_device& open, const stage& sweep, const kernel_text& text,
                              std::size_t squad) {
  if (!text.gpu) return sweep.rows_in({}).chunks();
  const std::size_t rows_each = squad > 1 ? 2 * block_rows : 4 * text.group_size, per_unit = squad > 1 ? 6 : 2;
  return std::min<std::size_t>(
      {(sweep.length + rows_each - 1) / rows_each, per_unit * open.device.compute_units(), text.most_groups});
}

/// Each point's last argument is then a ticket, which the kernel leaves behind that point's partial results.
kernel_text with_tickets(kernel_text text, std::size_t squad) {
  text.source.insert(
      text.source.rfind('}'),
      concat("  if (get_group_id(0) < points && item < ", squad, ")\n    partials[item * (partials_apart / ", squad,
             ") + get_num_groups(0) / points * ", text.partial_width, "] = packed[", text.arguments.size(), "];\n"));
  text.arguments.push_back(0);
  return text;
}

struct batch_kernel {
  batch_kernel(const plan& whole, const stage& sweep, const kernel_text& plain, std::size_t points)
      : posts(can_post(whole, sweep, plain)), squad(points), text(posts ? with_tickets(plain, squad) : plain) {}

  bool posts;
  std::size_t squad;  // The points that it takes at a time.
  kernel_text text;
};

std::optional<batch_kernel> product_kernel_for(const plan& whole, const stage& sweep, opened_device& open) {
  if (!suits_product_shape(whole, sweep)) return std::nullopt;
  const tensor_cores cores = tensor_cores_of(open);
  const bool is_emulated = this_thread.forces_gpu_shape && !open.is_gpu;
  if (cores == tensor_cores::none && !is_emulated) return std::nullopt;
  return batch_kernel(whole, sweep, write_product_kernel(whole, sweep, cores), points_in_a_squad);
}

class opencl_batch final : public device_batch, queued_stage {
 public:
  opencl_batch(const plan& whole, const stage& sweep, opened_device& open, batch_kernel kernel)
      : queued_stage(whole, sweep, open, std::move(kernel.text)),
        posts_(kernel.posts),
        squad_(kernel.squad),
        groups_(groups_of_a_point(open, sweep, text_, squad_)),
        partials_apart_(groups_ * text_.partial_width + posts_),
        scratch_apart_(text_.scatters.size() * sweep.length) {
    reads_partials_ = !text_.gpu || !has_only_sums(whole, text_);
    if (text_.gpu) work_ = cut_into_pieces(whole, sweep, text_, reads_partials_ ? 0 : groups_);
    if (posts_) work_.pieces.push_back({static_cast<std::int32_t>(partials_apart_ - 1), 1, 1, 0});
    if (!work_.pieces.empty()) {
      order_.fill_from(std::exchange(work_.order, {}));
      finish_ = finish_kernel_for(open, finish_items_);
    }
    const std::size_t bytes = (partials_apart_ + scratch_apart_ + 3 * work_.pieces.size() + 1) * sizeof(double);
    most_points_ =
        std::max<std::size_t>(std::min(most_bytes_in_a_launch, open.largest_buffer) / bytes / squad_, 1) * squad_;
  }

  void run_all(std::span<const point_frame> points) override {
    for (; !points.empty(); points = points.subspan(points_.size())) {
      points_ = points.first(std::min(points.size(), most_points_));
      run(points_[0].state, nullptr);
    }
  }

 private:
  std::size_t partials_read(std::size_t points) const { return reads_partials_ ? points * partials_apart_ : 0; }

  /// Each point gets the first one's pieces, moved to its own partial results and columns of the scratch array.
  void make_room(std::size_t points) {
    const start_up_timer timer;
    room_ = 0;
    const std::size_t apart = text_.arguments.size();
    arguments_.emplace(points * apart);
    for (std::size_t p = 0; p < points; ++p) std::ranges::copy(text_.arguments, arguments_->data() + p * apart);
    results_.emplace(partials_read(points) + points * work_.pieces.size());
    packed_.allocate(points * apart * sizeof(double));
    partials_.allocate(points * partials_apart_ * sizeof(double));
    scratch_.allocate(points * scratch_apart_ * sizeof(double));
    finished_.allocate(points * work_.pieces.size() * sizeof(double));
    decltype(work_.pieces) pieces;
    for (std::size_t p = 0; p < points; ++p) {
      for (const auto& [first, count, step, column] : work_.pieces) {
        pieces.push_back({first + static_cast<std::int32_t>(step != 0 ? p * partials_apart_ : 0), count, step,
                          column + static_cast<std::int32_t>(p * text_.scatters.size())});
      }
    }
    pieces_.fill_from(pieces);
    mailbox_ = posts_ && pieces.size() <= most_totals_posted ? mailbox::make(pieces.size()) : nullptr;
    room_ = points;
  }

  std::size_t first_bound() const { return text_.scatters.empty() ? 2 : 3; }

  void bind_data(const frame& state) {
    for (std::size_t k = 0; k < text_.bound.size(); ++k)
      kernel_.set_arg(first_bound() + k, memory_of(*state.arrays[text_.bound[k]], true));
  }

  void bind_sizes(std::size_t squads, std::size_t pieces) {
    kernel_.set_arg(0, packed_.memory.get());
    kernel_.set_arg(1, partials_.memory.get());
    if (!text_.scatters.empty()) kernel_.set_arg(2, scratch_.memory.get());
    std::size_t next = first_bound() + text_.bound.size();
    kernel_.set_arg(next++, static_cast<cl_uint>(squads));
    for (const std::size_t apart : {text_.arguments.size(), partials_apart_, scratch_apart_})
      kernel_.set_arg(next++, static_cast<cl_long>(squad_ * apart));
    if (pieces == 0) return;
    finish_.set_args(pieces_.memory.get(), order_.memory.get(), partials_.memory.get(), scratch_.memory.get(),
                     mailbox_ ? mailbox_->memory() : finished_.memory.get(), static_cast<cl_int>(pieces),
                     static_cast<cl_int>(sweep_.length));
  }

  void start(std::size_t bytes, std::size_t squads, std::size_t pieces, bool with_events) {
    device_usage& usage = device_usage_so_far();
    ++usage.uploads;
    if (with_events) {
      write_bytes(packed_.memory.get(), arguments_->data(), bytes);
      launch(kernel_.get(), squads * groups_, text_.group_size);
      if (pieces > 0) launch(finish_.get(), finish_groups(pieces, finish_items_), finish_items_);
      return;
    }
    // A thread that meets the driver's own lock goes to sleep, for far longer than these commands take.
    static tbb::spin_mutex turn;
    const tbb::spin_mutex::scoped_lock hold(turn);
    queue_.write_unwatched(packed_.memory.get(), arguments_->data(), bytes);
    queue_.launch_unwatched(kernel_.get(), squads * groups_ * text_.group_size, text_.group_size);
    queue_.launch_unwatched(finish_.get(), finish_groups(pieces, finish_items_) * finish_items_, finish_items_);
    queue_.start();
    usage.bytes_moved += bytes;
    usage.launches += 2;
  }

  /// Gives the partial results of `count` points, and then their pieces.
  double* await(std::size_t count, std::size_t pieces) {
    device_usage_so_far().elements_stored += count * scratch_apart_;
    if (mailbox_) {
      mailbox_->await(queue_);
      device_usage_so_far().bytes_moved += pieces * sizeof(double);
      return mailbox_->data();
    }
    read_bytes(partials_.memory.get(), results_->data(), partials_read(count) * sizeof(double));
    read_bytes(finished_.memory.get(), results_->data() + partials_read(count), pieces * sizeof(double));
    queue_.finish();
    return results_->data();
  }

  bool run_on_device(const frame& state, double* /*totals*/) override {
    const std::size_t count = points_.size(), squads = (count + squad_ - 1) / squad_, filled = squads * squad_;
    // The first launch has events, since they name the cause of a failure.
    const bool is_new = filled > room_;
    if (is_new) make_room(filled);
    const std::size_t apart = text_.arguments.size(), pieces = count * work_.pieces.size();
    const double ticket = mailbox_ ? mailbox_->new_ticket(pieces) : 0;
    // The spare places of a squad get a real point, so that its loops end and its positions are in range.
    for (std::size_t p = 0; p < filled; ++p) {
      pack(points_[std::min(p, count - 1)].state, arguments_->data() + p * apart);
      if (mailbox_) arguments_->data()[(p + 1) * apart - 1] = ticket;
    }
    bind_data(state);
    if (std::exchange(bound_count_, count) != count || is_new) bind_sizes(squads, pieces);
    start(filled * apart * sizeof(double), squads, pieces, is_new || !mailbox_);
    double* const results = await(count, pieces);
    for (std::size_t p = 0; p < count; ++p) {
      collect(results + partials_read(p), reads_partials_ ? groups_ : 0,
              results + partials_read(count) + p * work_.pieces.size(), work_.owners, points_[p].totals);
    }
    return true;
  }

  bool posts_;
  std::size_t squad_, groups_, partials_apart_, scratch_apart_;
  bool reads_partials_ = false;
  finish_pieces work_;
  compute_api::kernel finish_;
  std::size_t finish_items_ = 0;
  std::size_t most_points_ = 0, room_ = 0, bound_count_ = 0;
  std::span<const point_frame> points_;  // Of the launch in progress.
  std::optional<pinned_doubles> arguments_, results_;
  std::unique_ptr<mailbox> mailbox_;
  device_memory packed_, partials_, scratch_, pieces_, order_, finished_;
};

}  // namespace

bool can_share_a_launch(const plan& whole, const stage& sweep) {
  if (!sweep.stores.empty() || whole.is_general || !has_kernel(whole, sweep)) return false;
  const kernel_text text = write_kernel(whole, sweep, {});
  const auto is_data = [&](int array) { return whole.code[array].data; };
  return std::ranges::all_of(text.bound, is_data) && std::ranges::none_of(text.arrays, [&](const auto& packed) {
           return whole.code[packed.node].derived != nullptr;
         });
}

std::optional<kernel_text> batch_kernel_for(const plan& whole, const stage& sweep) {
  if (!device_has_precision_of(sweep)) return std::nullopt;
  opened_device& open = opened_device::get();
  if (const std::optional<batch_kernel> product = product_kernel_for(whole, sweep, open)) return product->text;
  return batch_kernel(whole, sweep, write_kernel(whole, sweep, batch_shape_for(open)), 1).text;
}

std::unique_ptr<device_batch> make_device_batch(const plan& whole, const stage& sweep) try {
  const start_up_timer timer;
  if (!device_has_precision_of(sweep)) return nullptr;
  opened_device& open = opened_device::get();
  const auto fits = [&](const kernel_text& text) {
    return open.group_limit(compute_api::kernel(open.program_for(text.source), "sweep")) >= text.group_size;
  };
  std::optional<batch_kernel> kernel = product_kernel_for(whole, sweep, open);
  for (kernel_shape shape = batch_shape_for(open); !kernel || !fits(kernel->text);) {
    kernel.emplace(whole, sweep, write_kernel(whole, sweep, shape), 1);
    shape.most_items = kernel->text.group_size / 2;
  }
  return std::make_unique<opencl_batch>(whole, sweep, open, std::move(*kernel));
} catch (const compute_api::opencl_error& error) {
  check_status(error.error_code(), "preparing a kernel");
  throw;
}

}  // namespace stan_math_like::detail
