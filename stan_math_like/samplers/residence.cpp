#include "stan_math_like/samplers/residence.hpp"

#include <algorithm>
#include <cstdio>

#include "stan_math_like/model/precision_model.hpp"
#include "stan_math_like/opencl/device_room.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/runtime/device_status.hpp"
#include "stan_math_like/schedule/chain_section.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// Those of a tree of Stan's greatest depth, with a correction of the metric and a centring.
constexpr std::size_t vectors_of_a_chain = 160;
/// From here on, chains that each stay on the device beat a batch whose vectors cross the bus.
constexpr std::size_t least_dimension_unbatched = 50'000;

bool is_allowed(const evaluation_settings& settings, std::size_t dimension, std::size_t least) {
  return settings.resident_chains != switch_setting::off && settings.device != device_setting::host &&
         dimension >= (settings.resident_chains == switch_setting::on ? 1 : least);
}

}  // namespace

std::unique_ptr<residence> residence::for_chain(const model& target, const metric& geometry,
                                                resident_leapfrog::evaluator on_host) {
  const evaluation_settings& settings = current_settings();
  if (!is_allowed(settings, target.dimension(), least_dimension)) return nullptr;
  const bool is_demanded = settings.resident_chains == switch_setting::on;
  return std::unique_ptr<residence>(new residence(target, geometry, std::move(on_host), is_demanded));
}

bool residence::beats_batches(const replay& recorded, std::size_t dimension) {
  const evaluation_settings& settings = current_settings();
  return is_allowed(settings, dimension, least_dimension_unbatched) &&
         settings.precision == precision_setting::doubles && obstacle_to_residence(recorded) == nullptr;
}

residence::residence(const model& target, const metric& geometry, resident_leapfrog::evaluator on_host,
                     bool is_demanded)
    : centred_(dynamic_cast<const centred_model*>(&target)),
      plain_(centred_ != nullptr ? centred_->plain() : target),
      geometry_(geometry),
      on_host_(std::move(on_host)),
      demanded_(is_demanded ? std::make_unique<device_notes>() : nullptr) {}

void residence::note_move() {
  map_.reset();
  knows_map_ = false;
  if (leapfrog_) leapfrog_->forget_position();
}

const char* residence::find_obstacle() {
  if (lasting_obstacle_ != nullptr) return lasting_obstacle_;
  if (const auto* const switched = dynamic_cast<const precision_model*>(&plain_);
      switched != nullptr && switched->in_singles)
    return "its rows are in single precision";
  const replay* const recorded = plain_.gradient_replay();
  if (recorded == nullptr) return "its gradient is not replayed";
  if (const char* const found = leapfrog_ ? nullptr : obstacle_to_residence(*recorded)) return found;
  if (geometry_.kind() == metric_kind::dense) return "its metric is dense";
  if (!geometry_.basis().empty()) return "its metric is sparse";
  if (!map_) map_.emplace(centred_ != nullptr ? centred_->map : centring(), geometry_.dimension());
  return map_->is_too_deep() ? "its centring has too many levels" : nullptr;
}

bool residence::may_reside() {
  if (demanded_ && demanded_->failed) return false;
  const char* const obstacle = find_obstacle();
  if (obstacle != nullptr && demanded_ && !std::exchange(has_explained_, true))
    std::fputs(concat("stanfuse: a chain keeps its vectors on the host, since ", obstacle, '\n').c_str(), stderr);
  return obstacle == nullptr;
}

/// Null if the device will not do.
resident_leapfrog* residence::prepare(const placement& at) {
  const side_scope there(at);
  if (!device_is_usable()) return nullptr;
  if (leapfrog_ && leapfrog_->device() != at.device) leapfrog_.reset();
  if (!leapfrog_) {
    const replay& recorded = *plain_.gradient_replay();
    if (obstacle_to_residence(recorded) != nullptr) return nullptr;
    require_device();
    if (!device_has_doubles()) return lasting_obstacle_ = "the device has no double precision", nullptr;
    if (divides_rows(recorded))
      return lasting_obstacle_ = "its rows are too many for one device, or shared among several", nullptr;
    leapfrog_ = std::make_unique<resident_leapfrog>(recorded, geometry_, on_host_, at);
    knows_map_ = false;
    // The rest is for other chains, and for the points that go back to the host.
    if (leapfrog_->bytes(vectors_of_a_chain) > room_on_device().in_all / 2) {
      leapfrog_.reset();
      return lasting_obstacle_ = "they and the data would take over half of the device's memory", nullptr;
    }
  }
  if (!std::exchange(knows_map_, true)) leapfrog_->set_centring(map_.value());
  return leapfrog_.get();
}

void residence::rehearse(const placement& at) {
  const side_scope there(at);
  if (leapfrog_ || !device_has_doubles()) return;
  std::vector<kernel_text> kernels = resident_leapfrog::sources(*plain_.gradient_replay(), geometry_, map_.value(), at);
  const std::lock_guard hold(at.notes->lock);
  at.notes->kernels = std::move(kernels);
}

void residence::run_in_place(function_ref<int(resident_leapfrog*, std::optional<double>&)> work) {
  chain_run_site run(demanded_.get());
  const run_site& site = run.site();
  std::optional<double> typical;
  try {
    if (site.is_rehearsal()) rehearse(site.at);
    if (resident_leapfrog* const device = site.place == host_place ? nullptr : prepare(site.at)) {
      const int steps = work(device, typical);
      return run.end(steps, true, typical);
    }
  } catch (const device_error& error) {
    const side_scope blamed(site.at);
    leapfrog_.reset();
    report_device_failure(error);
  }
  if (leapfrog_) leapfrog_->forget_position();
  const int steps = work(nullptr, typical);
  run.end(steps, false, typical);
}

void residence::run(function_ref<int(resident_leapfrog*)> trajectory) {
  if (!may_reside()) {
    if (leapfrog_) leapfrog_->forget_position();
    trajectory(nullptr);
    return;
  }
  run_in_place([&](resident_leapfrog* device, std::optional<double>& /*typical*/) {
    const int steps = trajectory(device);
    usual_steps_ += (steps - usual_steps_) / (usual_steps_ == 0 ? 1 : 4);
    if (device == nullptr) return steps;
    if (centred_ != nullptr) centred_->evaluations += steps - device->host_steps;
    watch_misses(steps);
    return steps;
  });
}

/// Where the device's recording has stopped holding, the host has by now put another first.
void residence::watch_misses(int steps) {
  misses_ = 2 * leapfrog_->misses > static_cast<std::size_t>(steps) ? misses_ + leapfrog_->misses : 0;
  if (misses_ <= misses_borne_) return;
  leapfrog_.reset();
  misses_ = 0;
  misses_borne_ *= 4;
}

bool residence::take_spare_step(phase_point& current, phase_point& spare) {
  if (demanded_ || usual_steps_ == 0 || !may_reside()) return false;
  run_in_place([&](resident_leapfrog* device, std::optional<double>& typical) {
    if (spare_sum_.size() == 0) spare_sum_ = padded_vector(geometry_.dimension());
    if (device == nullptr) {
      geometry_.begin_trajectory(current);
      const double started = seconds_now();
      geometry_.begin_step(current, 0, spare);
      on_host_(spare);
      geometry_.finish_step(0, spare);
      join_points(current.momentum.groups(), spare.momentum.groups(), spare_sum_.groups(), spare_sum_.group_count());
      typical = seconds_now() - started;
      return 1;
    }
    // The way there and back is shared among the steps of a trajectory.
    const scoped_value unchanged(current.log_density, current.log_density);
    const double entering = seconds_now();
    device->enter(current);
    const double stepping = seconds_now();
    device->step(current, 0, spare);
    const double step = seconds_now() - stepping;
    device->leave(spare);
    typical = step + (seconds_now() - entering - step) / usual_steps_;
    return 1;
  });
  return true;
}

}  // namespace stan_math_like::detail
