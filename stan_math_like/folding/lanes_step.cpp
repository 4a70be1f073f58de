#include "stan_math_like/folding/lanes_step.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "stan_math_like/folding/device_lanes.hpp"
#include "stan_math_like/folding/host_lanes.hpp"
#include "stan_math_like/folding/lane_dependence.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/runtime/device_status.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail {
namespace {

class lanes_step final : public replay_step {
 public:
  explicit lanes_step(lane_work work) : work_(std::move(work)), on_host_(make_host_lanes(work_)) {}

  bool forward(cell_memory cells) override {
    const bool holds = run_forward(cells);
    for (const auto [from, to] : work_.copies) cells.values[to] = cells.values[from];
    for (const auto& [cell, terms] : work_.totals) {
      double sum = 0;
      for (const std::uint32_t term : terms) sum += cells.values[term];
      cells.values[cell] = sum;
    }
    return holds;
  }

  void reverse(cell_memory cells) override {
    if (work_.sum && cells.adjoints[*work_.sum] == 0) return;
    for (const auto [from, to] : work_.copies) cells.adjoints[from] += cells.adjoints[to];
    for (const auto& [cell, terms] : work_.totals) {
      for (const std::uint32_t term : terms) cells.adjoints[term] += cells.adjoints[cell];
    }
    try {
      in_use_->reverse(cells);
    } catch (const device_error& error) {
      report_device_failure(error);
      throw;  // The tape answers this once.
    }
  }

  void add_dependences(dependence_graph& sets, bool is_reverse) const override {
    add_lane_dependences(work_, sets, is_reverse);
  }

  std::size_t cost() const override {
    std::size_t total = 0;
    for (const std::unique_ptr<class_code>& next : work_.classes)
      total += 2 * next->blocks() * next->cost_of_block + 20 * next->own_cells.size();
    return total;
  }

 private:
  bool run_forward(cell_memory cells) {
    try {
      if (current_side() == side::host) rehearse();
      if ((in_use_ = current_side() == side::device ? on_device() : nullptr) != nullptr) return in_use_->forward(cells);
    } catch (const device_error& error) {
      report_device_failure(error);
    }
    return (in_use_ = on_host_.get())->forward(cells);
  }

  /// A lane is one work-item, which on the CPU cannot keep up with the host's vectors.
  bool may_use_device() const {
    if (this_thread.is_in_step || work_.classes_in_kernel == 0 || !device_is_usable()) return false;
    require_device();
    return device_has_doubles() && (!chosen_device().is_the_cpu || current_settings().device == device_setting::opencl);
  }

  lane_executor* on_device() {
    if (!device_is_usable()) return nullptr;
    require_device();
    auto found = on_devices_.find(chosen_index());
    if (found == on_devices_.end())
      found = on_devices_.emplace(chosen_index(), may_use_device() ? make_device_lanes(work_) : nullptr).first;
    return found->second.get();
  }

  void rehearse() {
    const placement now = current_placement();
    if (now.notes == nullptr || !rehearsed_for_.insert(now.device).second || !may_use_device()) return;
    kernel_text text = kernel_of_lanes(work_);
    const std::lock_guard hold(now.notes->lock);
    now.notes->kernels.push_back(std::move(text));
  }

  const lane_work work_;
  std::unique_ptr<lane_executor> on_host_;
  std::map<int, std::unique_ptr<lane_executor>> on_devices_;  // Null where the lanes stay on the host.
  std::set<int> rehearsed_for_;
  lane_executor* in_use_ = nullptr;  // It holds what the reverse pass needs.
};

}  // namespace

std::unique_ptr<replay_step> make_lanes_step(lane_work work) {
  if (!work.strands.empty()) return std::make_unique<lanes_step>(std::move(work));
  std::ranges::stable_sort(work.classes, std::greater(), [](const auto& code) { return code->lanes; });
  work.classes_in_kernel = classes_for_a_kernel(work);
  for (const std::unique_ptr<class_code>& code : work.classes) {
    work.inputs.insert(work.inputs.end(), code->shared_cells.begin(), code->shared_cells.end());
    work.inputs.insert(work.inputs.end(), code->own_cells.begin(), code->own_cells.end());
  }
  std::ranges::sort(work.inputs);
  work.inputs.erase(std::unique(work.inputs.begin(), work.inputs.end()), work.inputs.end());
  return std::make_unique<lanes_step>(std::move(work));
}

}  // namespace stan_math_like::detail
