#include "tools/cli/draw_sweep.hpp"

#include <algorithm>
#include <array>
#include <barrier>
#include <latch>
#include <utility>

#include "stan_math_like/cmdstan/jobs.hpp"
#include "stan_math_like/model/column_values.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/support/text.hpp"
#include "tools/runner/runner.hpp"

namespace stan_math_like::detail::cli {
namespace {

/// A batch is stored in tiles of this many columns, each of which fits the L1 cache. With a power of two, the draws of
/// one column would share a few of its sets.
constexpr std::size_t tile_columns = 56;
constexpr std::size_t tile_values = tile_columns * draws_in_a_batch;

void scatter_to_tiles(std::span<const double> values, double* first_tile) {
  for (std::size_t done = 0; done < values.size(); done += tile_columns, first_tile += tile_values) {
    std::copy_n(&values[done], std::min(tile_columns, values.size() - done), first_tile);
  }
}

}  // namespace

fitted_model::fitted_model(const stored_run& run, std::shared_ptr<const compiler::program> form, data_source& data,
                           std::uint64_t seed, message_sink say)
    : target_(runner::start_model(std::move(form), run.program.settings, data, run.seed)),
      length_(-1),
      seed_(seed),
      say_(std::move(say)) {
  for (const std::string& file : run.files) {
    length_ = std::min(length_, chains_.emplace_back(*target_, file, draw_rows::after_warm_up).size());
  }
}

std::size_t fitted_model::choose(const std::vector<std::string>& variables) {
  std::size_t columns = 0;
  choice_.keep.clear();
  for (const std::string_view column : target_->column_names({})) {
    const auto chosen = std::ranges::find(variables, variable_of(column));
    if (chosen == variables.end()) continue;
    if (columns++ == 0 || choice_.keep.back() != *chosen) choice_.keep.push_back(*chosen);
  }
  return columns;
}

bool fitted_model::for_draws(std::size_t first, std::size_t count, draw_maker& maker,
                             function_ref<bool(std::size_t, std::span<const double>)> take) const {
  // No stream of a chain has the top bit.
  constexpr std::uint64_t later_streams = std::uint64_t{1} << 63;
  return maker.for_each(
      count, [&](std::size_t i) { return chains_[(first + i) / length_][(first + i) % length_]; },
      [&](std::size_t i, std::span<const double> values) { return take(first + i, values); },
      [&](std::size_t i) { return rng(seed_, later_streams + ((first + i) / length_ << 32) + (first + i) % length_); });
}

std::string fitted_model::place_of(std::size_t draw) const {
  return concat("draw ", draw % length_ + 1, " of chain ", draw / length_ + 1);
}

// The threads last for the whole pass, since each has its own plans and recordings.
void sweep_draws(const fitted_model& fitted, std::size_t first, std::size_t count, const column_sink& take) {
  const std::size_t tiles = (count + tile_columns - 1) / tile_columns;
  std::vector<double> batch(tiles * tile_values);
  const int threads = std::min<int>(thread_limit(), draws_in_a_batch);
  std::atomic<std::size_t> next{0};
  std::atomic<bool> has_failed{false};
  std::barrier all_arrive(threads, [&]() noexcept { next = 0; });

  const auto take_tile = [&](std::size_t tile, std::size_t first_draw, std::size_t draws) {
    std::array<double, draws_in_a_batch> values{};
    for (std::size_t column = tile * tile_columns; column < std::min(count, (tile + 1) * tile_columns); ++column) {
      const double* const stored = &batch[tile * tile_values + column % tile_columns];
      for (std::size_t i = 0; i < draws; ++i) values[i] = stored[i * tile_columns];
      take(column, first_draw, std::span(values).first(draws));
    }
  };
  const auto work = [&] {
    const core_claim claim;
    draw_maker maker = fitted.new_maker();
    for (std::size_t done = 0; done < fitted.draws(); done += draws_in_a_batch) {
      const std::size_t draws = std::min(draws_in_a_batch, fitted.draws() - done);
      const auto store = [&](std::size_t draw, std::span<const double> values) {
        scatter_to_tiles(values.subspan(first, count), &batch[(draw - done) * tile_columns]);
        return !has_failed;
      };
      const std::size_t share = std::min(draw_maker::batch_size, draws_in_a_batch / threads);
      for (std::size_t i = share * next++; i < draws && !has_failed; i = share * next++)
        fitted.for_draws(done + i, std::min(share, draws - i), maker, store);
      all_arrive.arrive_and_wait();
      for (std::size_t tile = next++; tile < tiles && !has_failed; tile = next++) take_tile(tile, done, draws);
      all_arrive.arrive_and_wait();
    }
  };
  std::latch all_started(threads);
  run_jobs(threads, threads, [&](std::size_t /*job*/, const auto& /*failed*/) {
    all_started.arrive_and_wait();  // After a failure no job would start, and the others would wait for it.
    try {
      work();
    } catch (...) {
      has_failed = true;
      all_arrive.arrive_and_drop();
      throw;
    }
  });
}

std::size_t columns_in_a_pass(std::size_t columns, std::size_t bytes_for_each, int megabytes) {
  const std::size_t bytes = bytes_for_each + draws_in_a_batch * sizeof(double);
  const std::size_t most = std::max<std::size_t>(1, (static_cast<std::size_t>(megabytes) << 20) / bytes);
  const std::size_t passes = std::max<std::size_t>(1, (columns + most - 1) / most);
  return (columns + passes - 1) / passes;
}

}  // namespace stan_math_like::detail::cli
