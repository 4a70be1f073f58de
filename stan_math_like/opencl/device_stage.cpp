// One run of a stage is one upload of the packed arguments, one launch (two where a GPU has many sums to finish), and
// one read-back of the totals. Arrays are copied to the device when first used, and stay there until they are written.
#include "stan_math_like/opencl/device_stage.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "stan_math_like/opencl/finish_pieces.hpp"
#include "stan_math_like/opencl/group_tuning.hpp"
#include "stan_math_like/opencl/queued_stage.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// More partial results than this are added up by a second kernel, and not read back.
constexpr std::size_t most_partials_read = 8192;
/// A shorter sweep waits on its launch, however many work-groups it has.
constexpr std::size_t least_rows_tuned = std::size_t{1} << 18;

std::size_t usual_groups_per_unit(const kernel_text& text) { return text.group_size == 128 ? 2 : 8; }

std::size_t group_count(const opened_device& open, const stage& sweep, const kernel_text& text, std::size_t per_unit) {
  if (!text.gpu) return is_open(sweep.length) ? chunking::most_chunks : sweep.rows_in({}).chunks();
  return std::min<std::size_t>({(sweep.length + text.group_size - 1) / text.group_size,
                                per_unit * open.device.compute_units(), text.most_groups});
}

class opencl_stage : public queued_stage {
 public:
  opencl_stage(const plan& whole, const stage& sweep, opened_device& open, const kernel_text& text,
               std::size_t groups_per_unit)
      : queued_stage(whole, sweep, open, text),
        groups_(group_count(open, sweep, text_, groups_per_unit)),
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
    finish_ = finish_kernel_for(open, finish_items_);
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
    for (const auto& [node, place] : text_.scalars) arguments_.data()[place] = state.scalars[node];
    for (const auto& [node, place] : text_.arrays) {
      const buffer& array = *state.arrays[node];
      bring_home(array);
      std::memcpy(arguments_.data() + place, array.memory, array.size * bytes_of(array.type));
    }
    bind_arrays(state);
    write_bytes(packed_.memory.get(), arguments_.data(), text_.arguments.size() * sizeof(double));
    ++usage.uploads;

    launch(kernel_.get(), groups_, text_.group_size);
    if (!owners_.empty())
      launch(finish_.get(), (owners_.size() * finish_team(finish_items_) + finish_items_ - 1) / finish_items_,
             finish_items_);
    read(partials_.memory.get(), results_->data(), partials_read_);
    read(finished_.memory.get(), results_->data() + partials_read_, owners_.size());
    usage.elements_stored += text_.scatters.size() * sweep_.length;
    queue_.finish();
    read_stores(state);
    // The host writes the plan's own arrays without notice, so no copy of one may outlast the stage.
    for (const int node : text_.bound) {
      const buffer& array = *state.arrays[node];
      if (whole_.code[node].code != op::input && !array.is_resident) array.drop_device_copy();
    }
    collect(totals);
    return true;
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

  std::size_t groups_;
  compute_api::kernel finish_;
  std::size_t finish_items_ = 0;  // In a group.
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
};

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
    if (!device_has_doubles() && sweep.precision == row_precision::doubles) return nullptr;
    const kernel_text text = write_fitting_kernel(whole, sweep, open, shape_for(open));
    const auto make = [&whole, &sweep, &open, text](std::size_t per_unit) {
      return prepared([&] { return std::make_unique<opencl_stage>(whole, sweep, open, text, per_unit); });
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
