// Runs a stage in single precision. The host's arrays are doubles, so the stage keeps floats of its own on the device:
// it converts data once, and other arrays in each run. It writes nothing on the host until the run has succeeded.
#include <algorithm>
#include <cmath>

#include "stan_math_like/opencl/queued_stage.hpp"
#include "stan_math_like/opencl/single_work.hpp"

namespace stan_math_like::detail {
namespace {

/// Enough work-items to fill a small GPU, and few enough for the host to add up their sums.
constexpr std::size_t most_single_groups = 256;

/// Returns whether floats hold the values exactly.
bool narrow(const buffer& array, float* to) {
  bool exact = false;
  with_elements(array.type, array.memory, [&](const auto* from) {
    exact = std::all_of(from, from + array.size, float_holds);
    if (exact) std::copy_n(from, array.size, to);
  });
  return exact;
}

/// Floats on both sides.
struct mirrored_floats {
  void allocate(std::size_t size) {
    on_host.resize(size);
    on_device.allocate(bytes());
  }
  std::size_t bytes() const { return on_host.size() * sizeof(float); }

  std::vector<float> on_host;
  device_memory on_device;
};

class single_stage : public queued_stage {
 public:
  single_stage(const plan& whole, const stage& sweep, opened_device& open)
      : queued_stage(whole, sweep, open, write_fitting_kernel(whole, sweep, open, single_shape_for(open))),
        groups_(std::min((sweep.length + text_.group_size - 1) / text_.group_size, most_single_groups)),
        arrays_(text_.bound.size()) {
    packed_.allocate(text_.arguments.size());
    std::copy(text_.arguments.begin(), text_.arguments.end(), packed_.on_host.begin());
    partials_.allocate(partial_rows() * text_.partial_width);
    kernel_.set_arg(0, packed_.on_device.memory.get());
    kernel_.set_arg(1, partials_.on_device.memory.get());
    // Only an offset among a very large number of packed arrays can fail this.
    sizes_fit_ = std::all_of(text_.arguments.begin(), text_.arguments.end(), float_holds);
  }

 private:
  std::size_t partial_rows() const { return 2 * groups_ * text_.group_size; }

  void upload(const mirrored_floats& x) { write_bytes(x.on_device.memory.get(), x.on_host.data(), x.bytes()); }
  void download(mirrored_floats& x) { read_bytes(x.on_device.memory.get(), x.on_host.data(), x.bytes()); }

  bool is_on_device(std::size_t k) const {
    const instruction& array = whole_.code[text_.bound[k]];
    return data_is_uploaded_ && array.code == op::input && array.data;
  }

  bool convert_inputs(const frame& state) {
    for (const auto& [node, place] : text_.scalars) {
      if (!float_holds(state.scalars[node])) return false;
      packed_.on_host[place] = static_cast<float>(state.scalars[node]);
    }
    for (const auto& [node, place] : text_.arrays) {
      if (!narrow(*state.arrays[node], packed_.on_host.data() + place)) return false;
    }
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
      const buffer& array = *state.arrays[text_.bound[k]];
      if (arrays_[k].on_device.memory.get() == nullptr) {
        arrays_[k].allocate(array.size);
        kernel_.set_arg(2 + k, arrays_[k].on_device.memory.get());
      }
      if (k >= sweep_.stores.size() && !is_on_device(k) && !narrow(array, arrays_[k].on_host.data())) return false;
    }
    return true;
  }

  bool run_on_device(const frame& state, double* totals) override {
    if (!sizes_fit_ || !convert_inputs(state)) return false;
    upload(packed_);
    ++device_usage_so_far().uploads;
    for (std::size_t k = sweep_.stores.size(); k < arrays_.size(); ++k) {
      if (is_on_device(k)) continue;
      upload(arrays_[k]);
      ++device_usage_so_far().data_uploads;
    }
    launch(kernel_.get(), groups_, text_.group_size);
    download(partials_);
    for (std::size_t k = 0; k < sweep_.stores.size(); ++k) download(arrays_[k]);
    queue_.finish();
    data_is_uploaded_ = true;

    std::vector<double> sums(partials_.on_host.begin(), partials_.on_host.end());
    combine_chunks(whole_.code, text_.totals, sums.data(), partial_rows(), text_.partial_width);
    sums.resize(text_.partial_width);
    // A sum may have overflowed on the way where a double would not.
    if (!std::all_of(sums.begin(), sums.end(), [](double x) { return std::isfinite(x); })) return false;
    std::copy(sums.begin(), sums.end(), totals);
    widen_stores(state);
    return true;
  }

  /// Other stages may write the rest of an array, so each store gives only its own elements.
  void widen_stores(const frame& state) const {
    for (const int node : sweep_.nodes) {
      const instruction& store = whole_.code[node];
      if (store.code != op::store) continue;
      const int array = whole_.targets[node];
      const auto k = std::find(text_.bound.begin(), text_.bound.end(), array) - text_.bound.begin();
      for (std::int64_t row = 0; row < sweep_.length; ++row) {
        const std::int64_t position = store.offset + store.step * row;
        state.arrays[array]->values()[position] = arrays_[k].on_host[position];
      }
      device_usage_so_far().elements_stored += sweep_.length;
    }
  }

  std::size_t groups_;
  std::vector<mirrored_floats> arrays_;
  mirrored_floats packed_;
  mirrored_floats partials_;
  bool sizes_fit_ = false;
  bool data_is_uploaded_ = false;
};

}  // namespace

std::unique_ptr<device_stage> make_single_stage(const plan& whole, const stage& sweep, opened_device& open) {
  return std::make_unique<single_stage>(whole, sweep, open);
}

}  // namespace stan_math_like::detail
