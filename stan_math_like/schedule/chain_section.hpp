// The section "(chain)": a sampler's leapfrog steps, which run on the host or wholly on a device. Each step counts as
// one run, so the section is tried, saved, pinned and profiled like any other.
#pragma once

#include <optional>

#include "stan_math_like/schedule/stopwatch.hpp"

namespace stan_math_like::detail {

/// Some steps in one place. Unlike other sections it leaves the thread's placement alone, so the model's own sections
/// still choose for themselves.
class chain_run_site {
 public:
  /// Given `demanded`, the place is the thread's device with no trial, and its failures go to those notes.
  explicit chain_run_site(device_notes* demanded);

  const run_site& site() const { return site_; }

  /// `typical` is the time of a step that the choice should hear of, if not the mean.
  void end(std::size_t steps, bool has_used_device, std::optional<double> typical = {});

 private:
  section_record& section_;
  section_choice* choice_ = nullptr;
  run_site site_;
  pass_stopwatch watch_;
};

}  // namespace stan_math_like::detail
