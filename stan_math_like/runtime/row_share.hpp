// Restates a request so that each rank sweeps its own rows, and the ranks' results add up to the whole.
//
// It works on the array graph, before any plan is made. So what a rank owes depends on the request alone, and each is
// free to merge its rows, derive data from them and choose a side in its own way.
#pragma once

#include <map>
#include <utility>

#include "stan_math_like/plan/request.hpp"
#include "stan_math_like/platform/pool.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"

namespace stan_math_like::detail {

class row_share {
 public:
  /// Of a request with terms and checks.
  explicit row_share(const request& whole);

  /// Whether this thread is in step with other ranks, and some long sum or check reads data. All ranks agree on it.
  bool is_divided() const { return splits_data_; }
  /// It has the variables of the whole request, in one order on every rank.
  request own_part() const { return splits_data_ ? request{.terms = terms_, .checks = checks_} : whole_; }

  struct total {
    double value;
    bool some_check_may_have_failed;
    pooled_vector<tape_id> variables;
    /// By each of those. They hold until the next call.
    const double* partials;
  };
  /// Adds up the ranks' runs of their own parts, in one reduction.
  total combine(const finished_run& own) const;

 private:
  array share_of_term(node* term);
  check_request share_of_check(const check_request& check);
  array own_rows(node* n, std::size_t rows);
  array make_own_rows(node* n, std::size_t rows);
  array own_rows_of_view(node* n, std::size_t rows);
  array window_on(node* source, std::size_t rows, std::size_t cols, strides steps);

  request whole_;
  pooled_vector<array> terms_;
  pooled_vector<check_request> checks_;
  std::map<std::pair<node*, std::size_t>, array> parts_;  // For scalars, under 0 rows.
  std::size_t elements_ = 0;
  bool splits_data_ = false;
};

/// Whether this thread is in step with other ranks, and the request reads more data than each should plan for.
bool should_divide_rows(const request& whole);

/// Runs checks by themselves, divided among the ranks if they are long.
bool some_check_may_fail(std::span<const check_request> checks);

}  // namespace stan_math_like::detail
