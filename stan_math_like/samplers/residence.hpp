// Whether a chain's next trajectory keeps its vectors on the device, and what happens when the device fails.
#pragma once

#include <memory>
#include <optional>

#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/samplers/resident_leapfrog.hpp"

namespace stan_math_like::detail {

class residence {
 public:
  /// A shorter vector takes less time on the host than the launches would.
  static constexpr std::size_t least_dimension = 8192;

  /// Null for a chain that the settings or its size keep on the host.
  static std::unique_ptr<residence> for_chain(const model& target, const metric& geometry,
                                              resident_leapfrog::evaluator on_host);

  /// Whether several chains that may use a device should each run alone, so that they can stay on it. No timing has a
  /// say, so a seed gives the same draws again.
  static bool beats_batches(const replay& recorded, std::size_t dimension);

  /// The position is new, and the coordinates may be.
  void note_move();

  /// `trajectory` runs on the device that it is given, or else on the host, and returns its number of steps. If the
  /// device fails, it is called once more and must start afresh.
  void run(function_ref<int(resident_leapfrog*)> trajectory);

  /// For a `trajectory_scope`: a step from `current` that changes only `spare`. False if the place is not measured.
  bool take_spare_step(phase_point& current, phase_point& spare);

 private:
  residence(const model& target, const metric& geometry, resident_leapfrog::evaluator on_host, bool is_demanded);

  const char* find_obstacle();
  bool may_reside();
  resident_leapfrog* prepare(const placement& at);
  void rehearse(const placement& at);
  /// `work` gives the number of its steps, and may give the time of a typical one.
  void run_in_place(function_ref<int(resident_leapfrog*, std::optional<double>&)> work);
  void watch_misses(int steps);

  const centred_model* centred_;
  const model& plain_;
  const metric& geometry_;
  resident_leapfrog::evaluator on_host_;
  std::unique_ptr<device_notes> demanded_;  // Null where the scheduler chooses.

  std::optional<resident_centring> map_;
  std::unique_ptr<resident_leapfrog> leapfrog_;
  bool knows_map_ = false;  // Whether `leapfrog_` does.
  const char* lasting_obstacle_ = nullptr;
  bool has_explained_ = false;

  std::size_t misses_ = 0, misses_borne_ = 16;
  double usual_steps_ = 0;
  padded_vector spare_sum_;
};

}  // namespace stan_math_like::detail
