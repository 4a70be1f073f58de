// Evaluation contexts, which let the models of one process have their own devices, threads, schedules and profiles.
// doc/contexts.md shows how to use them.
#pragma once

#include <cstddef>
#include <memory>

#include "stan_math_like/platform/settings.hpp"
#include "stan_math_like/platform/thread_state.hpp"

namespace stan_math_like {

/// Any number of threads may be in one at once. Its copies are the same context, which ends with the last of them.
class evaluation_context {
 public:
  /// Throws std::invalid_argument if `threads` is negative. Devices and files are looked for at their first use.
  explicit evaluation_context(evaluation_settings settings = {});
  // With no move, none is ever empty.
  evaluation_context(const evaluation_context&) = default;
  evaluation_context& operator=(const evaluation_context&) = default;

  const evaluation_settings& settings() const;

 private:
  friend class context_scope;
  struct owner;
  std::shared_ptr<owner> owner_;
};

/// While one lives, what this thread evaluates runs in the context, and so do the threads that the library starts for
/// it. Scopes nest. The tape stays the thread's, so variables and arrays may pass from one context to another.
class context_scope {
 public:
  explicit context_scope(const evaluation_context& context);
  /// Drops the sections that were started in the scope and not ended.
  ~context_scope();

 private:
  evaluation_context context_;
  detail::context_switch entered_;
  std::size_t depth_;
};

}  // namespace stan_math_like
