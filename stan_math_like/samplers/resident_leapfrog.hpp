// The sampler's passes over its vectors (sweeps.hpp, metric.hpp) and the gradient between them, all on the device.
//
// The sampler still names each vector by its address on the host, whose values mean nothing between `enter` and
// `leave`. A step is one run of launches and one wait, for a few numbers. A point at which the device's recording does
// not hold, or the energy is not finite, goes to the host, which so decides and words every rejection.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "stan_math_like/opencl/pass_runner.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/runtime/resident_replay.hpp"
#include "stan_math_like/samplers/metric.hpp"
#include "stan_math_like/samplers/resident_centring.hpp"

namespace stan_math_like::detail {

/// It belongs to one device. Everything here throws `device_error`, after which it is of no more use.
class resident_leapfrog {
 public:
  /// Sets a point's density and gradient, on the host.
  using evaluator = std::function<void(phase_point&)>;

  struct stretch_pair {
    stretch_momenta early, late;
  };

  /// The metric must be diagonal, but for its correction.
  resident_leapfrog(const replay& recorded, const metric& geometry, evaluator on_host, const placement& at);

  /// The kernels that one would build.
  static std::vector<kernel_text> sources(const replay& recorded, const metric& geometry, const resident_centring& map,
                                          const placement& at);

  int device() const { return at_.device; }
  /// About the most that it will hold on the device, with this many vectors of the sampler's.
  std::size_t bytes(std::size_t vectors) const { return model_.bytes() + vectors * dimension_ * sizeof(double); }

  void set_centring(const resident_centring& map);
  /// The host has written to the position that the last trajectory left.
  void forget_position() { held_ = nullptr; }

  /// Takes the point's position and momentum. Sets its density, and returns its kinetic energy.
  double enter(phase_point& start);
  /// Sets the density of `to`, and returns its kinetic energy. Given a `sum`, it looks ahead: the next calls of `join`
  /// must be for `from` and `to`, and then for each of `further`, all into `sum`, as far as they go.
  double step(const phase_point& from, double size, phase_point& to, lane_group* sum = nullptr,
              std::span<const stretch_pair> further = {});
  /// As `join_stretches`.
  bool join(const stretch_pair& stretches, lane_group* sum);
  /// Brings the point's vectors to the host.
  void leave(phase_point& end);

  /// Of the steps since `enter`: those that the host had to evaluate, and those of them that it found usable.
  std::size_t host_steps = 0, misses = 0;

 private:
  struct point_names {
    device_span position, gradient, momentum, force;
  };

  resident_leapfrog(const replay& recorded, const metric& geometry, const placement& at);

  void add_model(pass_list& list, const replay& recorded) const;
  void add_drift(pass_list& list) const;
  void add_kick(pass_list& list) const;
  void add_join(pass_list& list) const;
  device_pass stretching(pass_list& list, const device_span& x) const;
  void make_correction();
  void follow_metric();

  const device_span& vector_named(const lane_group* name);
  void bind(const device_span& stand_in, const lane_group* name);
  void start_join(const stretch_pair& stretches, std::size_t place);
  std::span<const double> finish_step(double size, std::span<const stretch_pair> further);

  const metric& geometry_;
  evaluator on_host_;
  placement at_;
  std::size_t dimension_;

  resident_cells cells_;
  device_span results_, half_kicked_, unwanted_sum_;
  device_span scale_, directions_, stretches_;
  point_names from_, to_;
  std::vector<device_span> joined_;  // The first, last and sum of each of two stretches.
  device_span sum_;
  std::map<const lane_group*, device_span> vectors_;

  written_passes drift_, to_model_, model_, pull_back_, kick_, join_;
  std::optional<written_passes> take_gradient_;

  std::uint64_t metric_revision_ = 0;
  const phase_point* held_ = nullptr;  // Whose position the host and the device both have.
  std::vector<bool> answers_;          // For `join`, the next one last.
};

}  // namespace stan_math_like::detail
