// Answers many queries of one recorded function: in a batch where its recording holds, and else one by one.
#pragma once

#include <optional>
#include <span>

#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/replay/batch_gain.hpp"
#include "stan_math_like/replay/replayer.hpp"

namespace stan_math_like::detail::lang {

/// `as_replayed` gives nothing for a query that only `run_alone` can word the error of.
template <typename Query>
void run_in_batch(const replayer& function, std::span<Query> queries, const auto& as_replayed, const auto& run_alone) {
  for (Query& next : queries) next.error = nullptr;
  // The query that makes the recording is in the batch too, since a device rounds differently there.
  const bool is_allowed = current_settings().batch != switch_setting::off;
  while (!queries.empty() && (!is_allowed || function.first_path() == nullptr)) {
    run_alone(queries[0]);
    const replay* const made = is_allowed && !queries[0].error ? function.first_path() : nullptr;
    if (made == nullptr || gain_of_batches(*made).shared_work == 0) queries = queries.subspan(1);
  }
  pooled_vector<replayed_point> points;
  points.reserve(queries.size());
  for (Query& next : queries) {
    if (const std::optional<replayed_point> point = as_replayed(next)) points.push_back(*point);
  }
  if (points.size() == queries.size()) function.run_batch(points);
  for (std::size_t k = 0; k < queries.size(); ++k) {
    if (k >= points.size() || !points[k].is_done) run_alone(queries[k]);
  }
}

}  // namespace stan_math_like::detail::lang
