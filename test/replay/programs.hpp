// Stan programs on the runner, in this process.
#pragma once

#include "stan_math_like/program/program.hpp"
#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "test/common/arrays.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/runner/runner.hpp"

namespace stan_math_like::test {

inline std::unique_ptr<model> model_of_text(const std::string& text) {
  data_source data;
  return detail::runner::start_model(detail::compiler::form_of({{"m.stan", "m.stan", text}}, {}), {}, data, 1);
}

inline std::unique_ptr<model> model_of(const std::string& body, const std::string& functions = "") {
  const std::string text = "functions {" + functions + R"(}
    transformed data {
      int N = 1500;
      vector[N] y;
      array[N] int k;
      for (n in 1:N) { y[n] = sin(n * n); k[n] = 1 + n * n % 7 % 3; }
    }
    parameters { real a; real b; real<lower=0> s; vector[3] v; vector[40] z; }
    model {
)" + body + "}";
  return model_of_text(text);
}

inline replay_report report_of(const model& target) {
  return dynamic_cast<const detail::lang::program&>(target).how_it_runs();
}

/// The value, then the gradient.
inline doubles density_at(const model& target, const doubles& point) {
  doubles all(point.size() + 1);
  all[0] = target.log_density(point, std::span(all).subspan(1), {});
  return all;
}

inline doubles times(const sparse_hessian& matrix, const doubles& x) {
  doubles total(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < x.size(); ++j) total[i] += matrix(i, j) * x[j];
  }
  return total;
}

/// Whether the program has an exact Hessian. If so, it is held to differences of gradients.
inline bool has_right_hessian(const model& target) {
  const context_scope entered(evaluation_context({.device = device_setting::host}));
  rng source(4);
  const doubles point = uniforms(source, target.dimension()), along = uniforms(source, point.size());
  sparse_hessian whole;
  hessian_query asked{.point = point, .whole = &whole};
  if (!target.differentiate_twice(asked, {})) return false;
  constexpr double step = 1e-7;
  doubles differences(point.size()), moved(point.size());
  for (const double sign : {-1, 1}) {
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i] = point[i] + sign * step * along[i];
    const doubles all = density_at(target, moved);
    for (std::size_t i = 0; i < moved.size(); ++i) differences[i] += sign * all[i + 1] / (2 * step);
  }
  expect_close(times(whole, along), differences, 1e-6);
  return true;
}

}  // namespace stan_math_like::test
