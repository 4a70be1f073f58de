#include "stan_math_like/support/near_name.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// Levenshtein's distance, blind to case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (std::tolower(letter) != std::tolower(b[j - 1]));
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string suggest_name(std::string_view name, const std::vector<std::string>& known) {
  constexpr std::size_t longest_compared = 64;
  std::size_t best = std::min<std::size_t>(3, (name.size() + 1) / 3) + 1;
  std::string hint;
  for (const std::string& candidate : known) {
    if (std::max(name.size(), candidate.size()) > longest_compared) continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < best) {
      best = distance;
      hint = concat("Did you mean '", candidate, "'?");
    }
  }
  return hint;
}

}  // namespace stan_math_like::detail
