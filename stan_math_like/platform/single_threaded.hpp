// Lets hot code skip atomic operations until the process starts a second thread.
#pragma once

#include <sys/single_threaded.h>

namespace stan_math_like::detail {

inline bool is_single_threaded() { return __libc_single_threaded != 0; }

}  // namespace stan_math_like::detail
