// Stan programs with long sweeps of each kind that a batch shares.
#pragma once

#include "test/replay/programs.hpp"

namespace stan_math_like::test {

/// 1,237 rows end in a part of a block, and 27 columns in a part of a piece.
inline std::unique_ptr<model> regression_with(const std::string& body, const std::string& generated = "") {
  return model_of_text(R"(
    transformed data {
      int N = 1237;
      matrix[N, 27] X;
      matrix[N, 27] Counts;
      vector[N] y;
      array[N] int hit;
      array[N] int group;
      for (n in 1:N) {
        for (k in 1:27) { X[n, k] = sin(n * k + k * k); Counts[n, k] = (n * k + n * n) % 5; }
        y[n] = cos(n * n) + X[n, 2];
        hit[n] = y[n] > 0;
        group[n] = 1 + n * n % 31 % 6;
      }
    }
    parameters { real a; real s; vector[27] b; vector[6] u; }
    model {)" + body + "} generated quantities {" +
                       generated + "}");
}

inline const std::string logistic_body =
    "a ~ normal(0, 2); s ~ normal(0, 1); u ~ normal(0, 1); b ~ normal(0, 1);"
    "hit ~ bernoulli_logit(a + X * b);";

struct batch {
  batch(const model& target, std::size_t count, std::uint64_t seed = 3) {
    rng source(seed);
    for (std::size_t k = 0; k < count; ++k) points.push_back(uniforms(source, target.dimension(), -0.3, 0.3));
    gradients = points;
  }

  void run(const model& target) {
    queries.clear();
    for (std::size_t k = 0; k < points.size(); ++k) queries.push_back({points[k], gradients[k]});
    target.log_densities(queries, {});
  }

  /// As `density_at`.
  doubles result(std::size_t k) const {
    if (queries[k].error) std::rethrow_exception(queries[k].error);
    doubles all = gradients[k];
    all.insert(all.begin(), queries[k].log_density);
    return all;
  }

  std::vector<doubles> points, gradients;
  std::vector<density_query> queries;
};

inline doubles on_the_tape(const model& target, const doubles& point) {
  const context_scope entered(evaluation_context({.device = device_setting::host, .replay = false}));
  return density_at(target, point);
}

}  // namespace stan_math_like::test
