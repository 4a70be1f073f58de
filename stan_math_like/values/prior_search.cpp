#include "stan_math_like/values/prior_search.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/values/culprit.hpp"

namespace stan_math_like::detail::lang {
namespace {

struct location_scale_row {
  std::string_view name;
  /// The scale is the next argument.
  std::size_t location = 1;
  bool is_logged = false;
};

constexpr location_scale_row location_scale_rows[] = {
    {"normal_lpdf"}, {"student_t_lpdf", 2},       {"cauchy_lpdf"},      {"logistic_lpdf"},
    {"gumbel_lpdf"}, {"double_exponential_lpdf"}, {"skew_normal_lpdf"}, {"lognormal_lpdf", 1, true}};

/// Null unless a search for priors is on.
const location_scale_row* sought_row(const primitive& row) {
  if (culprit_search::current()->priors == nullptr) return nullptr;
  const auto* found = std::ranges::find(location_scale_rows, row.name, &location_scale_row::name);
  return found == std::end(location_scale_rows) ? nullptr : found;
}

}  // namespace

prior_search::prior_search(std::span<const double> point, listener found) : found_(std::move(found)) {
  for (std::size_t i = 0; i < point.size(); ++i) sorted_.emplace_back(point[i], i);
  std::ranges::sort(sorted_);
}

std::optional<std::size_t> prior_search::coordinate_of(double variate, bool is_logged) const {
  const double value = is_logged ? std::log(variate) : variate;
  // What `exp` and then `log` may lose.
  const double slack = 1e-15 * (1 + std::fabs(value));
  const auto found = std::ranges::lower_bound(sorted_, std::pair(value - slack, std::size_t{0}));
  if (found == sorted_.end() || !(found->first <= value + slack)) return std::nullopt;
  return found->second;
}

void prior_search::look_at(const primitive& row, std::span<const var> operands) {
  const location_scale_row* form = sought_row(row);
  if (form == nullptr) return;
  const prior_search& search = *culprit_search::current()->priors;
  if (const auto coordinate = search.coordinate_of(operands[0].val(), form->is_logged)) {
    search.found_(*coordinate, operands[form->location].val(), operands[form->location + 1].val());
  }
}

void prior_search::look_at(const primitive& row, std::span<const array> operands) {
  const location_scale_row* form = sought_row(row);
  const std::size_t count = operands[0].size();
  if (form == nullptr || count == 0) return;
  const prior_search& search = *culprit_search::current()->priors;
  const auto element = [&](std::size_t operand, std::size_t i) {
    return values(operands[operand])[i % operands[operand].size()];
  };
  const auto coordinate_at = [&](std::size_t i) { return search.coordinate_of(element(0, i), form->is_logged); };
  // A likelihood's rows are not worth a look each.
  if (!coordinate_at(0) && !coordinate_at(count - 1)) return;
  for (std::size_t i = 0; i < count; ++i) {
    if (const auto coordinate = coordinate_at(i)) {
      search.found_(*coordinate, element(form->location, i), element(form->location + 1, i));
    }
  }
}

}  // namespace stan_math_like::detail::lang
