// Checks of arrays that have not run yet. They ride in the next fused pass, and the earliest failure is thrown then.
#pragma once

#include <exception>
#include <memory>
#include <span>
#include <string_view>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/plan/request.hpp"
#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like::detail {

/// How a failure reads: "<function>: <argument>[i] is <value>, but must be <must_be>". Each empty part comes from the
/// row. The texts must outlive the check.
struct check_wording {
  std::string_view function;
  std::string_view argument;
  std::string_view must_be;
};

/// Checks the operands of `applied`, an `apply` node, against its row's rules. A failure is a std::domain_error.
void defer_check(const array& applied, check_wording wording = {});
void defer_check(const primitive& row, std::span<const array> operands, check_wording wording = {});

/// Checks that each index lies in [1, size]. A failure is a std::out_of_range that names `variable`.
void defer_index_check(const array& indices, std::size_t size, std::string_view variable);

/// Runs all pending checks now.
void settle_checks();
/// Forgets them.
void discard_checks() noexcept;

/// For an error found at a call: an earlier failure that is still pending is thrown in its place.
[[noreturn]] void throw_after_pending(const auto& error) {
  settle_checks();
  throw error;
}

/// For a plan to take along. After it has run, call `finish_checks` with whether its count of failures was non-zero.
std::span<const check_request> pending_checks();
void finish_checks(bool some_may_have_failed);

/// How many checks this thread has ever deferred, and a way to forget those from that point on.
std::size_t checks_deferred();
void discard_checks_from(std::size_t count) noexcept;
/// For destructors: prints the first failure from that point on, unless an exception is under way.
void warn_of_failed_check(std::size_t count) noexcept;

/// While one lives, the checks and the mask from before it are out of sight.
class checks_set_aside {
 public:
  checks_set_aside();
  ~checks_set_aside();
  checks_set_aside(const checks_set_aside&) = delete;
  checks_set_aside& operator=(const checks_set_aside&) = delete;

 private:
  std::unique_ptr<check_list> outer_;
  scoped_value<std::size_t> pending_{this_thread.checks_pending, 0};
  scoped_value<std::size_t> ever_{this_thread.checks_ever_deferred, this_thread.checks_ever_deferred};
  scoped_value<int> speculation_{this_thread.speculation_depth, 0};
};

/// While one lives, deferred checks apply only to the elements where `condition` is non-zero. Scopes nest. The checked
/// arrays must have the condition's size, or be scalars.
class mask_scope {
 public:
  explicit mask_scope(const array& condition);
  ~mask_scope();
  mask_scope(const mask_scope&) = delete;
  mask_scope& operator=(const mask_scope&) = delete;

  /// The conditions of all live scopes together; no array if there is none.
  static const array& current();

 private:
  array outer_;
};

/// Thrown in place of the failure of a check that was deferred inside a `speculation_scope`.
struct speculation_failed : std::exception {
  const char* what() const noexcept override { return "a check failed in a lifted loop"; }
};

/// Marks code that stands in for a scalar loop. It cannot tell which failure the loop would have met first, so the
/// caller answers `speculation_failed` by running the loop itself. No check throws at the call inside it.
class speculation_scope {
 public:
  speculation_scope();
  ~speculation_scope();
  speculation_scope(const speculation_scope&) = delete;
  speculation_scope& operator=(const speculation_scope&) = delete;

  static bool active();
};

}  // namespace stan_math_like::detail
