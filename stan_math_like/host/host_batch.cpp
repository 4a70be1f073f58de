#include "stan_math_like/host/host_batch.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/pool.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_points_in_a_task = 16;
/// Bytes: the slots and totals of a task's points stay in L2.
constexpr std::size_t task_budget = std::size_t{256} << 10;

}  // namespace

host_batch::host_batch(const plan& whole, const stage& sweep, const host_stage& alone)
    : whole_(whole), sweep_(sweep), alone_(alone) {
  std::int32_t at = 0, first = 0;
  for (tile_step step : alone.steps()) {
    const bool is_product = (step.code == op::dot || step.code == op::dot_transposed) && step.blocked;
    if (stretches_.empty() || is_product || stretches_.back().is_product) {
      stretches_.push_back({{}, is_product});
      first = at;
    }
    // No loop holds a product.
    if (step.code == op::jump || step.code == op::leave_unless) step.offset -= first;
    stretches_.back().steps.push_back(step);
    ++at;
  }
}

std::size_t host_batch::points_in_a_task(std::size_t points, std::size_t chunks) const {
  const std::size_t bytes = (alone_.scratch_size() + sweep_.totals_width) * sizeof(double);
  std::size_t count = most_points_in_a_task;
  while (count > 1 && count * bytes > task_budget) count /= 2;
  const auto tasks = [&] { return chunks * ((points + count - 1) / count); };
  const auto threads = static_cast<std::size_t>(thread_limit());
  while (count > 1 && tasks() < (count > points_in_a_product ? 4 * threads : threads)) count /= 2;
  return count;
}

void host_batch::run_tile(std::span<tile_job> jobs) const {
  with_host_lanes([&](auto lanes) {
    for (const stretch& next : stretches_) {
      if (next.is_product && jobs.size() > 1) {
        run_product<lanes>(next.steps[0], jobs.data(), jobs.size());
        continue;
      }
      for (tile_job& job : jobs) {
        job.steps = next.steps.data();
        job.step_count = next.steps.size();
        run_tiles<lanes>(job);
      }
    }
  });
}

void host_batch::run(std::span<const point_frame> points) const {
  const chunking rows = sweep_.rows_in(points[0].state);
  const std::size_t chunks = rows.chunks();
  const std::size_t together = points_in_a_task(points.size(), chunks);
  const std::size_t squads = (points.size() + together - 1) / together;
  const std::size_t stride = (sweep_.totals_width + 15) / 16 * 16;
  const workspace partials(points.size() * chunks * stride);

  parallel_for(chunks * squads, [&](std::size_t task) {
    const std::size_t chunk = task / squads, first = task % squads * together;
    const std::size_t count = std::min(together, points.size() - first);
    const workspace scratch(count * alone_.scratch_size());
    std::array<tile_job, most_points_in_a_task> jobs{};
    for (std::size_t p = 0; p < count; ++p) {
      jobs[p] = alone_.start_chunk(points[first + p].state, rows, chunk, scratch.data() + p * alone_.scratch_size(),
                                   partials.data() + ((first + p) * chunks + chunk) * stride);
    }
    if (count == 1) return with_host_lanes([&](auto lanes) { run_tiles<lanes>(jobs[0]); });
    const std::size_t end = jobs[0].end_row, tile_rows = jobs[0].tile_rows;
    for (std::size_t row = jobs[0].first_row; row < end; row += tile_rows) {
      for (tile_job& job : std::span(jobs).first(count)) {
        job.first_row = row;
        job.end_row = std::min(row + tile_rows, end);
        job.streams_end = job.streams;
      }
      for (std::size_t p = 0; p < count; p += points_in_a_product)
        run_tile(std::span(jobs).subspan(p, std::min(points_in_a_product, count - p)));
    }
  });
  for (std::size_t p = 0; p < points.size(); ++p) {
    double* const own = partials.data() + p * chunks * stride;
    combine_chunks(whole_.code, sweep_.totals, own, chunks, stride);
    std::copy_n(own, sweep_.totals_width, points[p].totals);
  }
}

}  // namespace stan_math_like::detail
