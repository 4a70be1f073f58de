// Launchers whose ranks do not work together, such as `srun` and MPICH's `mpiexec`. Each rank is a run of its own.
#pragma once

#include <optional>
#include <string>

namespace stan_math_like::detail {

struct lone_rank {
  std::string rank;
  std::string count;
  /// The same for the ranks of one launch, and for no other. Empty if the launcher gives no such name.
  std::string launch;
  /// False where a batch script's only process looks the same.
  bool has_company = true;
};

/// Empty unless the environment says that this process may be one of several such ranks.
std::optional<lone_rank> find_lone_rank();

}  // namespace stan_math_like::detail
