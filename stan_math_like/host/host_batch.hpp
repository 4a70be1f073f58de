// Runs a stage at several points on the host. Each tile of rows is read from memory once and then serves them all, and
// every point gets the bits that `host_stage` gives it.
#pragma once

#include <span>
#include <vector>

#include "stan_math_like/host/host_stage.hpp"
#include "stan_math_like/plan/point_frame.hpp"

namespace stan_math_like::detail {

inline constexpr std::size_t points_in_a_product = 4;

/// One `dot` or `dot_transposed` with a matrix in blocks, on the one tile of `count` jobs: two or more.
template <int Lanes>
void run_product(const tile_step& step, const tile_job* jobs, std::size_t count);

class host_batch {
 public:
  host_batch(const plan& whole, const stage& sweep, const host_stage& alone);

  void run(std::span<const point_frame> points) const;

 private:
  /// Steps that each point runs by itself, or else one product.
  struct stretch {
    std::vector<tile_step> steps;
    bool is_product;
  };

  std::size_t points_in_a_task(std::size_t points, std::size_t chunks) const;
  void run_tile(std::span<tile_job> jobs) const;

  const plan& whole_;
  const stage& sweep_;
  const host_stage& alone_;
  std::vector<stretch> stretches_;
};

}  // namespace stan_math_like::detail
