// The command that starts ranks on this machine.
#pragma once

#include <string>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::test {

/// Over shared memory and loopback only, as any user, on any number of cores, and for a minute at most.
inline std::string mpirun(int ranks) {
  return detail::concat(
      "timeout 60 mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 ",
      "--mca btl self,vader --mca osc sm --mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0 -n ", ranks);
}

}  // namespace stan_math_like::test
