// One run of a stage is one upload of the packed arguments, one launch (two where a GPU has many sums to finish), and
// one read-back of the totals; or the launches alone, with a mailbox. Arrays are copied to the device when first used,
// and stay there until they are written.
#include "stan_math_like/opencl/device_stage.hpp"

#include <algorithm>
#include <optional>

#include "stan_math_like/opencl/finish_pieces.hpp"
#include "stan_math_like/opencl/group_tuning.hpp"
#include "stan_math_like/opencl/mailbox.hpp"
#include "stan_math_like/opencl/queued_stage.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// More partial results than this are added up by a second kernel, and not read back.
constexpr std::size_t most_partials_read = 8192;
constexpr std::size_t most_partials_posted = 1024;
/// A shorter sweep waits on its launch, however many work-groups it has.
constexpr std::size_t least_rows_tuned = std::size_t{1} << 18;

std::size_t group_count(const opened_device& open, const stage& sweep, const kernel_text& text, std::size_t per_unit) {
  if (!text.gpu) return is_open(sweep.length) ? chunking::most_chunks : sweep.rows_in({}).chunks();
  return std::min<std::size_t>({(sweep.length + text.group_size - 1) / text.group_size,
                                per_unit * open.device.compute_units(), text.most_groups});
}

/// How a kernel gets its arguments and gives its totals.
enum class route { copies, posting, posting_by_value };

class opencl_stage : public queued_stage {
 public:
  opencl_stage(const plan& whole, const stage& sweep, opened_device& open, const kernel_text& text, route way,
               std::size_t groups_per_unit)
      : queued_stage(whole, sweep, open, text),
        route_(way),
        groups_(group_count(open, sweep, text_, groups_per_unit)),
        arguments_(text_.arguments.size()) {
    std::copy(text_.arguments.begin(), text_.arguments.end(), arguments_.data());
    const std::size_t partials = groups_ * text_.partial_width;
    const bool posts = route_ != route::copies;
    if (route_ != route::posting_by_value) {
      packed_.allocate(text_.arguments.size() * sizeof(double));
      kernel_.set_arg(0, packed_.memory.get());
    }
    partials_.allocate((partials + posts) * sizeof(double));
    kernel_.set_arg(1, partials_.memory.get());
    // Bins are written more than once, so they cannot be watched.
    const bool has_bins =
        std::ranges::any_of(sweep.totals, [&](const total& part) { return whole.code[part.sink].code == op::scatter; });
    const bool many =
        posts ? has_bins || partials > most_partials_posted : !text_.scatters.empty() || partials > most_partials_read;
    partials_read_ = text_.gpu && many && has_only_sums(whole, text_) ? 0 : partials;
    if (text_.gpu && many) prepare_finish(open);
    if (posts) mailbox_ = mailbox::make(partials_read_ + owners_.size() + 1);
    if (!mailbox_) {
      results_.emplace(partials_read_ + owners_.size());
    } else if (many) {
      finish_.set_arg(4, mailbox_->memory());
    } else {
      kernel_.set_arg(1, mailbox_->memory());
    }
  }

 private:
  void prepare_finish(opened_device& open) {
    finish_pieces work = cut_into_pieces(whole_, sweep_, text_, partials_read_ == 0 ? groups_ : 0);
    owners_ = std::move(work.owners);
    if (route_ != route::copies)
      work.pieces.push_back({static_cast<std::int32_t>(groups_ * text_.partial_width), 1, 1, 0});
    finish_count_ = work.pieces.size();  // The ticket's piece is the last.
    if (finish_count_ == 0) return;
    pieces_.fill_from(work.pieces);
    order_.fill_from(work.order);
    scratch_.allocate(text_.scatters.size() * sweep_.length * sizeof(double));
    finished_.allocate(finish_count_ * sizeof(double));
    if (!text_.scatters.empty()) kernel_.set_arg(first_bound_++, scratch_.memory.get());
    finish_ = finish_kernel_for(open, finish_items_);
    finish_.set_args(pieces_.memory.get(), order_.memory.get(), partials_.memory.get(), scratch_.memory.get(),
                     finished_.memory.get(), static_cast<cl_int>(finish_count_), static_cast<cl_int>(sweep_.length));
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

  void read(cl_mem from, double* to, std::size_t count) { read_bytes(from, to, count * sizeof(double)); }

  /// On a GPU the groups stay as they are, and those that find no rows give what a total starts from.
  void set_length(chunking rows) {
    arguments_.data()[text_.length_place] = static_cast<double>(rows.length);
    if (text_.gpu) return;
    arguments_.data()[text_.length_place + 1] = static_cast<double>(rows.chunk_rows);
    groups_ = rows.chunks();
    partials_read_ = groups_ * text_.partial_width;
  }

  bool run_on_device(const frame& state, double* totals) override {
    if (is_open(sweep_.length)) set_length(sweep_.rows_in(state));
    device_usage& usage = device_usage_so_far();
    pack(state, arguments_.data());
    bind_arrays(state);
    if (mailbox_) arguments_.data()[text_.arguments.size() - 1] = mailbox_->new_ticket();
    send_arguments();
    start_kernel(kernel_, groups_, text_.group_size);
    if (finish_count_ > 0) start_kernel(finish_, finish_groups(finish_count_, finish_items_), finish_items_);
    usage.elements_stored += text_.scatters.size() * sweep_.length;
    await_results();
    read_stores(state);
    // The host writes the plan's own arrays without notice, so no copy of one may outlast the stage.
    for (const int node : text_.bound) {
      const buffer& array = *state.arrays[node];
      if (whole_.code[node].code != op::input && !array.is_resident) array.drop_device_copy();
    }
    double* const results = mailbox_ ? mailbox_->data() : results_->data();
    collect(results, partials_read_ > 0 ? groups_ : 0, results + partials_read_, owners_, totals);
    return true;
  }

  void send_arguments() {
    const std::size_t bytes = text_.arguments.size() * sizeof(double);
    if (route_ == route::posting_by_value) return kernel_.set_arg(0, bytes, arguments_.data());
    ++device_usage_so_far().uploads;
    if (needs_events_) return write_bytes(packed_.memory.get(), arguments_.data(), bytes);
    queue_.write_unwatched(packed_.memory.get(), arguments_.data(), bytes);
    device_usage_so_far().bytes_moved += bytes;
  }

  void start_kernel(const compute_api::kernel& kernel, std::size_t groups, std::size_t group_size) {
    if (needs_events_) return launch(kernel.get(), groups, group_size);
    queue_.launch_unwatched(kernel.get(), groups * group_size, group_size);
    ++device_usage_so_far().launches;
  }

  void await_results() {
    if (mailbox_) {
      mailbox_->await(queue_);
      device_usage_so_far().bytes_moved += (partials_read_ + owners_.size()) * sizeof(double);
      needs_events_ = false;
      return;
    }
    read(partials_.memory.get(), results_->data(), partials_read_);
    read(finished_.memory.get(), results_->data() + partials_read_, owners_.size());
    if (queue_.meanwhile != nullptr) queue_.start();
    queue_.finish();
  }

  void read_stores(const frame& state) {
    if (sweep_.stores.empty()) return;
    const transfer_timer timer;
    for (const int node : sweep_.stores) {
      const buffer& array = *state.arrays[node];
      if (!array.is_resident) read(memory_of(array, false), array.values(), array.size);
      device_usage_so_far().elements_stored += array.size;
    }
    queue_.finish();
  }

  route route_;
  bool needs_events_ = true;  // A first run has them in any case, since they name the cause of a failure.
  std::size_t groups_;
  compute_api::kernel finish_;
  std::size_t finish_items_ = 0;  // In a group.
  std::size_t finish_count_ = 0;  // Of its pieces.
  std::size_t first_bound_ = 2;
  std::size_t partials_read_ = 0;
  std::vector<std::uint32_t> owners_;
  pinned_doubles arguments_;
  std::unique_ptr<mailbox> mailbox_;
  std::optional<pinned_doubles> results_;  // If there is no mailbox.
  device_memory packed_;
  device_memory partials_;
  device_memory pieces_;
  device_memory order_;
  device_memory scratch_;
  device_memory finished_;
};

std::pair<kernel_text, route> choose_kernel(const plan& whole, const stage& sweep, opened_device& open) {
  if (auto posting = posting_form(whole, sweep, write_kernel(whole, sweep, shape_for(open)))) {
    if (posting->text.group_size <=
        open.group_limit(compute_api::kernel(open.program_for(posting->text.source), "sweep")))
      return {std::move(posting->text), posting->takes_values ? route::posting_by_value : route::posting};
  }
  return {write_fitting_kernel(whole, sweep, open, shape_for(open)), route::copies};
}

template <typename Make>
std::unique_ptr<device_stage> prepared(const Make& make) try {
  const start_up_timer timer;
  return make();
} catch (const compute_api::opencl_error& error) {
  check_status(error.error_code(), "preparing a kernel");
  throw;
}

}  // namespace

void require_device() {
  if (devices_are_listed() && opened_device::if_open(chosen_index()) != nullptr) return;
  const start_up_timer timer;
  opened_device::get();
}

std::unique_ptr<device_stage> make_device_stage(const plan& whole, const stage& sweep) {
  return prepared([&]() -> std::unique_ptr<device_stage> {
    opened_device& open = opened_device::get();
    if (!has_kernel(whole, sweep)) return nullptr;
    if (!device_has_precision_of(sweep)) return nullptr;
    const std::pair<kernel_text, route> chosen = choose_kernel(whole, sweep, open);
    const kernel_text& text = chosen.first;
    const auto make = [&whole, &sweep, &open, text, way = chosen.second](std::size_t per_unit) {
      return prepared([&] { return std::make_unique<opencl_stage>(whole, sweep, open, text, way, per_unit); });
    };
    if (!text.gpu || sweep.length < least_rows_tuned || whole.is_general || !sweep.stores.empty())
      return make(usual_groups_per_unit(text));
    return make_tuned_stage(concat(chosen_device().label(), '\n', sweep.length, '\n', text.source),
                            usual_groups_per_unit(text), make);
  });
}

bool device_has_doubles() { return !this_thread.hides_doubles && opened_device::get().has_doubles; }

device_usage& device_usage_so_far() { return this_thread.usage.get(); }

}  // namespace stan_math_like::detail
