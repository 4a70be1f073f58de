// Times all that a fit does besides its gradients, on a correlated normal whose gradient is nearly free. Each figure is
// CPU time, the least of many short turns.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <string>
#include <vector>

#include "stan_math_like/diagnostics/diagnostics.hpp"
#include "stan_math_like/draws/csv_writer.hpp"
#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/platform/files.hpp"
#include "stan_math_like/samplers/nuts_sampler.hpp"

namespace {

namespace sml = stan_math_like;

/// The first three pairs of coordinates are correlated.
struct pairs_model final : sml::model {
  explicit pairs_model(std::size_t dimension) : size(dimension) {}
  std::string name() const override { return "pairs"; }
  std::size_t dimension() const override { return size; }
  double log_density(std::span<const double> x, std::span<double> slope, sml::density_terms /*terms*/) const override {
    double firsts = 0, seconds = 0;
    for (std::size_t i = 0; i < size; i += 2) {
      const double pull = i < 6 ? 3 : 0, first = x[i], second = x[i + 1] - pull * first;
      firsts += first * first;
      seconds += second * second;
      slope[i] = pull * second - first;
      slope[i + 1] = -second;
    }
    return -0.5 * (firsts + seconds);
  }
  std::size_t size;
};

double cpu_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e9 * static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec);
}

/// `turn` returns how many units of work it did.
double least_per_unit(int turns, const auto& turn) {
  double least = 1e300;
  for (int i = 0; i < turns; ++i) {
    const double start = cpu_nanoseconds(), units = turn();
    least = std::min(least, (cpu_nanoseconds() - start) / units);
  }
  return least;
}

void time_steps(std::size_t dimension, bool low_rank) {
  constexpr int warmup = 1000;
  const pairs_model target(dimension);
  sml::rng random(1);
  sml::nuts_settings settings;
  settings.adaptation = {.fisher = true, .low_rank = low_rank};
  std::vector<double> point(dimension, 0.1), slope(dimension);
  std::unique_ptr<sml::sampler> moves;
  const double warming = least_per_unit(5, [&] {
    moves = sml::make_nuts({target, random = sml::rng(1), warmup, {}}, settings);
    moves->move_to(point);
    moves->begin();
    for (int i = 0; i < warmup; ++i) moves->transition(), moves->learn(i);
    moves->end_warm_up();
    return 1e6;
  });
  double steps = 0;
  const double step = least_per_unit(300, [&] {
    steps = 0;
    for (int i = 0; i < 100; ++i) moves->transition(), steps += moves->statistics()[3];
    return steps;
  });
  const sml::model* volatile opaque = &target;
  const double gradient = least_per_unit(100, [&] {
    for (int i = 0; i < 1000; ++i) opaque->log_density(point, slope, {});
    return 1000;
  });
  std::printf(
      "%3zu parameters, %s: %4.0f ns a step, of which the gradient %3.0f; %4.1f steps a draw; warm-up %.1f ms\n",
      dimension, low_rank ? "low rank" : "diagonal", step, gradient, steps / 100, warming);
}

void time_draws() {
  constexpr std::size_t rows = 4000, columns = 20;
  const sml::detail::scratch_folder folder;
  sml::rng random(2);
  std::vector<double> values(rows * columns);
  for (double& value : values) value = 20 * (random.uniform() - random.uniform()) * random.uniform();
  const double writing = least_per_unit(30, [&] {
    sml::detail::csv_writer file(folder / "draws.csv", 8);
    file.comment("num_samples = 4000");
    file.header(std::vector<std::string>(columns, "lp__"));
    for (std::size_t i = 0; i < rows; ++i) file.row({std::span(values).subspan(i * columns, columns)});
    file.close();
    return rows * columns;
  });
  sml::detail::chain_draws chain;
  const double reading = least_per_unit(30, [&] {
    chain = sml::detail::read_draws(folder / "draws.csv");
    return rows * columns;
  });
  const sml::detail::summariser summarise(4, rows / 4, {0.05, 0.5, 0.95});
  const double summarising = least_per_unit(30, [&] {
    for (const std::vector<double>& column : chain.columns) summarise(column);
    return rows * columns;
  });
  std::printf("a number takes %.0f ns to write, %.0f to read and %.0f to summarise\n", writing, reading, summarising);
}

}  // namespace

int main() {
  for (const bool low_rank : {false, true}) {
    for (const std::size_t dimension : {2, 10, 30, 100}) time_steps(dimension, low_rank);
  }
  time_draws();
}
