#include "stan_math_like/folding/lanes_step.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "stan_math_like/folding/device_lanes.hpp"
#include "stan_math_like/folding/host_lanes.hpp"
#include "stan_math_like/folding/lane_dependence.hpp"
#include "stan_math_like/host/paced_loop.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/runtime/device_status.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail {
namespace {

class placed_lanes final : public lanes_step {
 public:
  explicit placed_lanes(lane_work work) : work_(std::move(work)) { on_host_.push_back(make_host_lanes(work_)); }

  bool forward(cell_memory cells) override {
    lane_point alone{cells};
    forward_all({&alone, 1});
    return alone.holds;
  }

  void reverse(cell_memory cells) override {
    lane_point alone{cells, true};
    reverse_all({&alone, 1});
  }

  void forward_all(std::span<lane_point> points) override {
    if (!ran_on_device(points)) {
      while (on_host_.size() < points.size()) on_host_.push_back(make_host_lanes(work_));
      for_each(points, forward_loop_, [&](std::size_t p) { points[p].holds = on_host_[p]->forward(points[p].cells); });
    }
    for (const lane_point& next : points) {
      double* const values = next.cells.values;
      for (const auto [from, to] : work_.copies) values[to] = values[from];
      for (const auto& [cell, terms] : work_.totals) {
        double sum = 0;
        for (const std::uint32_t term : terms) sum += values[term];
        values[cell] = sum;
      }
    }
  }

  void reverse_all(std::span<lane_point> points) override {
    for (lane_point& next : points) {
      double* const adjoints = next.cells.adjoints;
      next.holds = next.holds && !(work_.sum && adjoints[*work_.sum] == 0);
      for (const auto [from, to] : work_.copies) adjoints[from] += adjoints[to];
      for (const auto& [cell, terms] : work_.totals) {
        for (const std::uint32_t term : terms) adjoints[term] += adjoints[cell];
      }
    }
    if (in_use_ == nullptr) {
      return for_each(points, reverse_loop_, [&](std::size_t p) {
        if (points[p].holds) on_host_[p]->reverse(points[p].cells);
      });
    }
    try {
      in_use_->reverse(points);
    } catch (const device_error& error) {
      report_device_failure(error);
      throw;  // The tape answers this once.
    }
  }

  bool has_a_kernel() const override { return work_.classes_in_kernel > 0; }
  std::size_t bytes_for_each_point() const override { return bytes_of_host_lanes(work_); }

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
  static void for_each(std::span<lane_point> points, paced_loop& loop, const auto& task) {
    points.size() == 1 ? task(0) : loop.run(points.size(), task);
  }

  bool ran_on_device(std::span<lane_point> points) {
    try {
      if (current_side() == side::host) rehearse();
      in_use_ = current_side() == side::device ? on_device() : nullptr;
      if (in_use_ != nullptr) in_use_->forward(points);
    } catch (const device_error& error) {
      in_use_ = nullptr;
      report_device_failure(error);
    }
    return in_use_ != nullptr;
  }

  /// A lane is one work-item, which on the CPU cannot keep up with the host's vectors.
  bool may_use_device() const {
    if (this_thread.is_in_step || work_.classes_in_kernel == 0 || !device_is_usable()) return false;
    require_device();
    return device_has_doubles() && (!chosen_device().is_the_cpu || current_settings().device == device_setting::opencl);
  }

  device_lanes* on_device() {
    if (!device_is_usable()) return nullptr;
    require_device();
    auto found = on_devices_.find(chosen_index());
    if (found == on_devices_.end())
      found =
          on_devices_.emplace(chosen_index(), may_use_device() ? std::make_unique<device_lanes>(work_) : nullptr).first;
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
  std::vector<std::unique_ptr<lane_executor>> on_host_;  // By point.
  paced_loop forward_loop_, reverse_loop_;
  std::map<int, std::unique_ptr<device_lanes>> on_devices_;  // Null where the lanes stay on the host.
  std::set<int> rehearsed_for_;
  device_lanes* in_use_ = nullptr;  // It holds what the reverse pass needs; if null, the host does.
};

}  // namespace

std::unique_ptr<replay_step> make_lanes_step(lane_work work) {
  if (!work.strands.empty()) return std::make_unique<placed_lanes>(std::move(work));
  std::ranges::stable_sort(work.classes, std::greater(), [](const auto& code) { return code->lanes; });
  work.classes_in_kernel = classes_for_a_kernel(work);
  for (const std::unique_ptr<class_code>& code : work.classes) {
    work.inputs.insert(work.inputs.end(), code->shared_cells.begin(), code->shared_cells.end());
    work.inputs.insert(work.inputs.end(), code->own_cells.begin(), code->own_cells.end());
  }
  std::ranges::sort(work.inputs);
  work.inputs.erase(std::unique(work.inputs.begin(), work.inputs.end()), work.inputs.end());
  return std::make_unique<placed_lanes>(std::move(work));
}

}  // namespace stan_math_like::detail
