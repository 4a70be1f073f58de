// Times a gradient in an executable and in a BridgeStan library of the same program, in turns, by CPU time.
//
//   cost MODEL.stan MODEL.so DATA.json
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <vector>

#include "stan_math_like/bridgestan/bridgestan.hpp"
#include "stan_math_like/platform/shared_library.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/runner.hpp"

namespace {

namespace detail = stan_math_like::detail;

double seconds_of(int calls, const auto& gradient) {
  const std::clock_t start = std::clock();
  for (int i = 0; i < calls; ++i) gradient();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / calls;
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) return std::fputs("usage: cost MODEL.stan MODEL.so DATA.json\n", stderr), 2;
  auto data = stan_math_like::data_source::from_file(words[3]);
  const auto form = detail::compiler::form_of({{words[1], words[1], detail::compiler::read_source(words[1])}}, {});
  const auto linked = detail::runner::start_model(form, {}, data, 1);

  const detail::shared_library library(words[2]);
  const auto construct = reinterpret_cast<decltype(&bs_model_construct)>(library.find("bs_model_construct"));
  const auto call = reinterpret_cast<decltype(&bs_log_density_gradient)>(library.find("bs_log_density_gradient"));
  const bs_model* const loaded = construct != nullptr ? construct(words[3], 1, nullptr) : nullptr;
  if (loaded == nullptr) return std::fprintf(stderr, "cannot start %s\n", words[2]), 1;

  std::vector<double> point(linked->dimension()), gradient(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = 0.1 * std::sin(0.7 * static_cast<double>(i + 1));
  double density = 0;
  const auto in_executable = [&] { linked->log_density(point, gradient, {}); };
  const auto in_library = [&] { call(loaded, true, true, point.data(), &density, gradient.data(), nullptr); };
  seconds_of(100, in_executable);
  const int calls = 1 + static_cast<int>(0.002 / seconds_of(1000, in_executable));
  double executable = HUGE_VAL, shared = HUGE_VAL;
  for (int turn = 0; turn < 200; ++turn) {
    executable = std::min(executable, seconds_of(calls, in_executable));
    shared = std::min(shared, seconds_of(calls, in_library));
  }
  std::printf("%g %g\n", executable, shared);
}
