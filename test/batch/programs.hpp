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

}  // namespace stan_math_like::test
