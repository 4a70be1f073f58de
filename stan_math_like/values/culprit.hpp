// Finds the statement, and the row in it, that first makes the log density infinite or NaN.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/rev/accumulator.hpp"

namespace stan_math_like::detail::lang {

class prior_search;

/// The variable of a loop, as in "n =", and its value.
struct loop_counter {
  const char* label;
  int value;
};

enum statement_site : bool { in_block, in_function };

/// While one lives, the thread's sums of rows report to it.
class culprit_search {
 public:
  explicit culprit_search(std::span<const char* const> locations);
  ~culprit_search();
  culprit_search(const culprit_search&) = delete;
  culprit_search& operator=(const culprit_search&) = delete;

  static culprit_search* current() { return this_thread.culprit; }

  void look_at_rows(const array& terms);
  void look_after_statement(double target, statement_site site, std::span<const loop_counter> counters);
  void look_after_parameter(double target, const char* name);

  /// A sentence, or nothing if the target stayed finite.
  std::string finding() const { return finding_.empty() ? finding_ : finding_ + '.'; }

  /// If set, the run looks for these instead.
  const prior_search* priors = nullptr;

 private:
  std::span<const char* const> locations_;
  std::string finding_;
  /// The first row that was not finite since the last statement, from 1, and where it was computed.
  std::size_t row_ = 0;
  int row_location_ = 0;
  bool is_complete_ = false;
};

}  // namespace stan_math_like::detail::lang
