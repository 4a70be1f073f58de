// The chains of one run, read from their files and summarised.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "stan_math_like/infer/diagnostics.hpp"
#include "stan_math_like/infer/draw_reader.hpp"

namespace stan_math_like::detail::cli {

inline constexpr std::array summary_probabilities{0.05, 0.5, 0.95};

struct summary_row {
  /// As Stan code spells it: `beta[1,2]`.
  std::string name;
  variable_summary figures;
};

struct fit {
  std::vector<chain_draws> chains;
  /// The length of the shortest chain, to which the others are cut.
  std::size_t length = 0;
  std::vector<summary_row> rows;
};

/// Summarises `lp__` and the model's variables, or only those named. Throws if the files do not belong together.
fit summarise_fit(const std::vector<std::string>& paths, const std::vector<std::string>& variables);

/// A paragraph on divergences, and one for each other problem that the diagnostics show.
std::vector<std::string> advise(const fit& run);

}  // namespace stan_math_like::detail::cli
