#include "stan_math_like/samplers/chain_pulse.hpp"

#include <algorithm>

#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

std::size_t place_of_statistic(const sampler& moves, std::string_view name) {
  const std::vector<std::string> names = moves.statistic_names();
  return std::ranges::find(names, name) - names.begin();
}

std::string duration_text(double seconds) {
  if (seconds < 100) return fixed_text(seconds, 0) + " s";
  return seconds < 6000 ? fixed_text(seconds / 60, 0) + " min" : fixed_text(seconds / 3600, 1) + " h";
}

}  // namespace

chain_pulse::chain_pulse(const sampler& moves)
    : sampler_(moves),
      step_size_(place_of_statistic(moves, "stepsize__")),
      depth_(place_of_statistic(moves, "treedepth__")),
      divergent_(place_of_statistic(moves, "divergent__")) {}

void chain_pulse::start(double seconds, std::int64_t done) {
  seconds_ = seconds;
  done_ = done;
  depths_ = 0;
}

void chain_pulse::count(bool is_first_draw) {
  const std::span<const double> statistics = sampler_.statistics();
  if (is_first_draw) divergences_ = 0;
  if (depth_ < statistics.size()) depths_ += statistics[depth_];
  if (divergent_ < statistics.size() && statistics[divergent_] != 0) ++divergences_;
}

std::string chain_pulse::line(double seconds, std::int64_t done, std::int64_t total) {
  const std::span<const double> statistics = sampler_.statistics();
  const auto iterations = static_cast<double>(done - done_);
  recent_seconds_ = recent_seconds_ / 2 + seconds - seconds_;
  recent_iterations_ = recent_iterations_ / 2 + iterations;
  std::string text;
  if (std::max({step_size_, depth_, divergent_}) < statistics.size()) {
    text = concat("step ", number_text(statistics[step_size_], 2), ", depth ", fixed_text(depths_ / iterations, 1),
                  ", ", divergences_, " divergent");
  }
  // The first iteration pays for the recording.
  if (done > 1 && done < total) {
    const double left = recent_seconds_ / recent_iterations_ * static_cast<double>(total - done);
    text += concat(text.empty() ? "" : ", ", duration_text(left), " left");
  }
  if (done == 1) recent_seconds_ = recent_iterations_ = 0;
  start(seconds, done);
  return text;
}

}  // namespace stan_math_like::detail
