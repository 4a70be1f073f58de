// The chains of one run, read from their files and summarised.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/diagnostics/diagnostics.hpp"
#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/model/column_values.hpp"

namespace stan_math_like::detail::cli {

inline constexpr std::array summary_probabilities{0.05, 0.5, 0.95};

struct summary_row {
  /// As Stan code spells it: `beta[1,2]`.
  std::string name;
  variable_summary figures;
};

struct fit {
  /// One for each chain.
  std::vector<std::string> files;
  std::vector<chain_draws> chains;
  /// The length of the shortest chain, to which the others are cut.
  std::size_t length = 0;
  std::vector<summary_row> rows;
};

/// The paths, with the files of its chains in place of each folder.
std::vector<std::string> chain_files_in(const std::vector<std::string>& paths);

/// `a.1.2:3.4` is `a[1,2].3[4]`.
std::string stan_spelling(std::string_view column);

/// As "a, b and c". A long list ends with a count of the rest.
std::string listed_in_words(std::vector<std::string> parts);

/// Empty if the sampler did not write that column.
std::span<const double> sampler_column(const chain_draws& chain, std::string_view name);

/// The columns of the variables named; if none is, `lp__` and the model's variables.
std::vector<std::size_t> chosen_columns(const std::vector<std::string>& names,
                                        const std::vector<std::string>& variables);

/// The chains alone, as `read_draws` gives them, with no rows. Throws if the files do not belong together.
fit read_fit(const std::vector<std::string>& paths, std::size_t most_columns = 0,
             const std::vector<std::string>& variables = {});

/// Summarises `lp__` and the model's variables, or only those named. Throws if the files do not belong together.
fit summarise_fit(const std::vector<std::string>& paths, const std::vector<std::string>& variables,
                  std::size_t most_columns = 0);

/// A paragraph on divergences, one for each other problem that the diagnostics show, and those on the warm-up.
std::vector<std::string> advise(const fit& run);

}  // namespace stan_math_like::detail::cli
