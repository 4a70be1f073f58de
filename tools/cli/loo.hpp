// `stanfuse loo`: leave-one-out cross-validation of runs, from the draws of their parameters.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "tools/cli/stored_run.hpp"

namespace stan_math_like::detail::cli {

struct loo_request : later_request {
  std::vector<std::string> runs;
  /// Empty for `log_lik`, or else the likelihood's own terms.
  std::string variable;
};

struct loo_result {
  std::string run;
  std::size_t draws = 0;
  /// Where the terms come from: a variable, or else these lines of the model block.
  std::string variable{};
  std::vector<std::string> lines{};
  /// An entry for each row.
  std::vector<double> elpd{}, p_loo{}, pareto_k{};
};

void run_loo(const loo_request& request, std::ostream& out);

/// Each run's figures, and how they compare. All have the same number of rows.
void print_loo(const std::vector<loo_result>& results, std::ostream& out);
std::string loo_json(const std::vector<loo_result>& results);

}  // namespace stan_math_like::detail::cli
