// Times a gradient, a Hessian-vector product and a whole Hessian of one program, in turns, by CPU time.
//
//   cost MODEL.stan DATA.json
//
// Prints the dimension; the three times in seconds; the Hessian's entries and products; the product's distance from
// differences of gradients, and from the Hessian times its vector; and why it is not exact, if it is not.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <string>
#include <vector>

#include "stan_math_like/model/hessian.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/runner.hpp"

namespace {

namespace sml = stan_math_like;
using doubles = std::vector<double>;

double seconds_of(int calls, const auto& work) {
  const std::clock_t start = std::clock();
  for (int i = 0; i < calls; ++i) work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / calls;
}

/// As a share of the largest element.
double distance_between(const doubles& a, const doubles& b) {
  double gap = 0, size = 1e-300;
  for (std::size_t i = 0; i < a.size(); ++i) {
    gap = std::max(gap, std::fabs(a[i] - b[i]));
    size = std::max(size, std::fabs(b[i]));
  }
  return gap / size;
}

doubles by_differences(const sml::model& target, const doubles& point, const doubles& direction) {
  constexpr double step = 1e-5;
  doubles moved(point.size()), gradient(point.size()), total(point.size());
  for (const double sign : {-1, 1}) {
    for (std::size_t i = 0; i < point.size(); ++i) moved[i] = point[i] + sign * step * direction[i];
    target.log_density(moved, gradient, {});
    for (std::size_t i = 0; i < point.size(); ++i) total[i] += sign * gradient[i] / (2 * step);
  }
  return total;
}

doubles times(const sml::sparse_hessian& matrix, const doubles& x) {
  doubles total(x.size());
  for (int j = 0; j < std::ssize(x); ++j) {
    for (int k = matrix.starts[j]; k < matrix.starts[j + 1]; ++k) {
      total[matrix.rows[k]] += matrix.values[k] * x[j];
      if (matrix.rows[k] != j) total[j] += matrix.values[k] * x[matrix.rows[k]];
    }
  }
  return total;
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return std::fputs("usage: cost MODEL.stan DATA.json\n", stderr), 2;
  namespace compiler = sml::detail::compiler;
  auto data = sml::data_source::from_file(words[2]);
  const auto form = compiler::form_of({{words[1], words[1], compiler::read_source(words[1])}}, {});
  const auto target = sml::detail::runner::start_model(form, {}, data, 1);

  doubles point(target->dimension()), direction = point, gradient = point, product = point;
  for (std::size_t i = 0; i < point.size(); ++i) {
    point[i] = 0.1 * std::sin(0.7 * static_cast<double>(i + 1));
    direction[i] = std::cos(1.3 * static_cast<double>(i));
  }
  std::string reason;
  const auto once = [&] { target->log_density(point, gradient, {}); };
  const auto twice = [&] { reason = sml::hessian_times(*target, point, direction, product).inexact_because; };
  once();
  twice();
  int calls = 1;
  while (calls * seconds_of(calls, once) < 0.001) calls *= 2;
  double for_gradient = HUGE_VAL, for_product = HUGE_VAL, spent = 0;
  for (int turn = 0; turn < 3 || (turn < 30 && spent < 1); ++turn, spent += calls * for_product) {
    for_gradient = std::min(for_gradient, seconds_of(calls, once));
    for_product = std::min(for_product, seconds_of(calls, twice));
  }

  sml::sparse_hessian whole;
  double for_whole = NAN, whole_distance = NAN;
  if (reason.empty()) {
    const auto all = [&] { whole = sml::hessian(*target, point); };
    for_whole = seconds_of(1, all);
    if (for_whole < 1) for_whole = seconds_of(1 + static_cast<int>(0.002 / for_whole), all);
    whole_distance = distance_between(times(whole, direction), product);
  }
  std::printf("%zu %g %g %g %zu %zu %.1e %.1e %s\n", point.size(), for_gradient, for_product, for_whole,
              whole.values.size(), whole.products, distance_between(by_differences(*target, point, direction), product),
              whole_distance, reason.c_str());
}
