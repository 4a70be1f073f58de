// How a recording ends early.
#pragma once

namespace stan_math_like::detail {

/// Thrown where work on a traced variable could not be replayed. It is no std::exception, so that it passes the
/// handlers of errors; only those who record may catch it.
struct cannot_record {
  const char* reason;
  /// A check fails at this point, and another point may do.
  bool is_about_the_point = false;
};

/// Thrown by a function that is being recorded, and has learnt how to do better.
struct record_again {};

}  // namespace stan_math_like::detail
