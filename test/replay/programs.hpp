// Stan programs on the runner, in this process.
#pragma once

#include "stan_math_like/program/program.hpp"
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

}  // namespace stan_math_like::test
