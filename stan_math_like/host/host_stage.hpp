// Runs a stage on the host: chunks of rows on the free cores, and each chunk tile by tile.
#pragma once

#include <vector>

#include "stan_math_like/host/tile_code.hpp"
#include "stan_math_like/plan/plan.hpp"

namespace stan_math_like::detail {

/// The doubles in a vector of the loops in use: the widest that this processor has, unless a test lowers it.
int& host_lanes();

/// Calls `run` with that number as a constant.
void with_host_lanes(auto run) {
#ifdef __x86_64__
  if (host_lanes() == 8) return run(std::integral_constant<int, 8>{});
  if (host_lanes() == 4) return run(std::integral_constant<int, 4>{});
#endif
  run(std::integral_constant<int, 2>{});
}

class host_stage {
 public:
  host_stage(const plan& whole, const stage& sweep, flattener& flat);

  /// Writes the stage's stores, and its totals to `totals`.
  void run(const frame& state, double* totals) const;

  const std::vector<tile_step>& steps() const { return steps_; }
  std::size_t scratch_size() const { return scratch_size_; }

  /// Puts the uniforms in `scratch` and the totals at their starts, and says how to run the chunk with them.
  tile_job start_chunk(const frame& state, chunking rows, std::size_t chunk, double* scratch, double* totals) const;

 private:
  struct uniform {
    std::uint32_t reg;
    std::uint32_t place;
    bool constant;
    double value;
  };

  void run_chunk(const frame& state, chunking rows, std::size_t chunk, double* totals) const;

  const plan& whole_;
  const stage& sweep_;
  std::vector<tile_step> steps_;
  std::vector<std::uint32_t> streams_;
  std::vector<uniform> uniforms_;
  std::vector<std::pair<std::uint32_t, double>> identities_;  // Of the totals that do not start from 0.
  std::size_t tile_rows_ = 0;
  std::size_t scratch_size_ = 0;
};

}  // namespace stan_math_like::detail
