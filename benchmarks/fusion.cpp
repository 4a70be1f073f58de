// Times a tree of ten element-wise operations with its gradient, over a million variables: fused, with every operation
// stored, and as a hand-written kernel. It fails if fusion misses its targets.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

#include "stan_math_like/fun/reductions.hpp"
#include "stan_math_like/rev/extension.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/support/rng.hpp"

namespace {

namespace sml = stan_math_like;
using sml::matrix_cl;
using sml::var;

constexpr int size = 1000000;
constexpr int chunk = 4000;
constexpr double least_gain = 5;
constexpr double most_loss = 1.3;

/// `keep` is applied to the result of each operation.
var tree(const matrix_cl<var>& x, const matrix_cl<double>& y, auto keep) {
  const auto shifted = keep(keep(x * 0.7) + y);
  const auto bell = keep(exp(keep(-keep(square(shifted)))));
  const auto root = keep(sqrt(keep(keep(square(x)) + 1.0)));
  return sum(keep(keep(elt_divide(bell, root)) - y));
}

/// One work-item for each chunk leaves the partials, and after them the chunks' sums.
var by_hand(const matrix_cl<var>& x, const matrix_cl<double>& y) {
  static const sml::kernel_cl kernel("tree", R"(
    __kernel void tree(__global double* out, __global const double* xs, __global const double* ys, int size, int chunk) {
      const int first = get_global_id(0) * chunk;
      double8 total = 0.0;
      for (int i = first; i < first + chunk; i += 8) {
        const double8 x = vload8(0, xs + i), y = vload8(0, ys + i);
        const double8 shifted = 0.7 * x + y, inverse = 1.0 / sqrt(x * x + 1.0);
        const double8 ratio = exp(-shifted * shifted) * inverse;
        total += ratio - y;
        vstore8(ratio * (-1.4 * shifted - x * inverse * inverse), 0, out + i);
      }
      out[size + get_global_id(0)] = dot(total.lo + total.hi, (double4)1.0);
    })");
  const matrix_cl<double> out = kernel.over(size / chunk, 1)(size + size / chunk, 1, x, y, size, chunk);
  const double* const values = sml::detail::values(out.graph());
  double total = 0;
  for (int k = 0; k < size / chunk; ++k) total += values[size + k];
  return sml::make_callback_var(total, [x, out, values](var) { sml::detail::add_adjoints(x.graph(), values); });
}

struct timing {
  double seconds;
  double check;
};

timing measure(const matrix_cl<var>& x, const std::function<var()>& density) {
  std::vector<double> times;
  double check = 0;
  for (int run = 0; run < 41; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const sml::tape_scope tape;
    sml::set_zero_all_adjoints();
    const var total = density();
    total.grad();
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    check = total.val() + 1000 * sml::detail::element(x.graph(), size / 3).adj();
  }
  std::sort(times.begin(), times.end());
  return {times[times.size() / 2], check};
}

bool compare() {
  sml::rng source(1);
  const auto draw = [&] {
    std::vector<double> values(size);
    std::generate(values.begin(), values.end(), [&] { return source.uniform(); });
    return sml::to_matrix_cl(values);
  };
  const matrix_cl<var> x = draw();
  const matrix_cl<double> y = draw();
  const timing hand = measure(x, [&] { return by_hand(x, y); });
  std::printf("| side | fused, ms | unfused, ms | by hand on OpenCL, ms |\n| --- | --- | --- | --- |\n");
  bool met = true;
  for (const auto side : {sml::detail::side::host, sml::detail::side::device}) {
    const sml::detail::side_scope where(side);
    const timing fused = measure(x, [&] { return tree(x, y, [](const auto& lazy) { return lazy; }); });
    const timing unfused = measure(x, [&] { return tree(x, y, [](const auto& lazy) { return lazy.eval(); }); });
    std::printf("| %s | %.2f | %.2f | %.2f |\n", side == sml::detail::side::host ? "host" : "opencl",
                fused.seconds * 1e3, unfused.seconds * 1e3, hand.seconds * 1e3);
    const bool agree = std::fabs(fused.check - hand.check) + std::fabs(unfused.check - hand.check) < 1e-5;
    if (!agree) std::printf("the three forms give different results\n");
    met &= agree && unfused.seconds >= least_gain * fused.seconds && fused.seconds <= most_loss * hand.seconds;
  }
  std::printf(met ? "fusion meets its targets\n"
                  : "missed: fused must be %g times faster, and within %g times of hand-written\n",
              least_gain, most_loss);
  return met;
}

}  // namespace

int main() try { return compare() ? 0 : 1; } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
