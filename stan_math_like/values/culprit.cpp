#include "stan_math_like/values/culprit.hpp"

#include <algorithm>
#include <cmath>

#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::lang {

culprit_search::culprit_search(std::span<const char* const> locations) : locations_(locations) {
  this_thread.culprit = this;
}
culprit_search::~culprit_search() { this_thread.culprit = nullptr; }

void culprit_search::look_at_rows(const array& terms) {
  if (priors != nullptr || row_ != 0 || !finding_.empty() || terms.is_scalar()) return;
  const std::span<const double> rows(values(terms), terms.size());
  const auto found = std::ranges::find_if(rows, [](double term) { return !std::isfinite(term); });
  if (found == rows.end()) return;
  row_ = found - rows.begin() + 1;
  row_location_ = this_thread.location;
}

void culprit_search::look_after_statement(double target, statement_site site, std::span<const loop_counter> counters) {
  if (std::isfinite(target)) row_ = 0;
  if (std::isfinite(target) || is_complete_ || (site == in_function && !finding_.empty())) return;
  const bool is_first = finding_.empty();
  finding_ += concat(is_first ? "The first term that is not finite is added in " : ", called from ",
                     locations_[this_thread.location]);
  for (const loop_counter& counter : counters) finding_ += concat(", ", counter.label, ' ', counter.value);
  if (is_first && row_ != 0) {
    finding_ += concat(", row ", row_);
    if (row_location_ != this_thread.location) finding_ += concat(" of the sum in ", locations_[row_location_]);
  }
  is_complete_ = site == in_block;
}

void culprit_search::look_after_parameter(double target, const char* name) {
  if (std::isfinite(target) || is_complete_) return;
  finding_ = concat("The first term that is not finite is the Jacobian of '", name, "', whose value is at a bound");
  is_complete_ = true;
}

}  // namespace stan_math_like::detail::lang
