#include "stan_math_like/mpi/launcher.hpp"

#include "stan_math_like/mpi/ranks.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

struct launcher_variables {
  const char* rank;
  const char* count;
};

/// Innermost first: the ranks of an `mpiexec` inherit Slurm's variables from the daemon that starts them.
constexpr launcher_variables launchers[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                            {"PMI_RANK", "PMI_SIZE"},
                                            {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                            {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

std::string name_of_launch() {
  if (const std::string_view name = environment("PMIX_NAMESPACE"); !name.empty()) return std::string(name);
  const std::string_view step = environment("SLURM_STEP_ID");
  return step.empty() ? "" : concat(environment("SLURM_JOB_ID"), '.', step);
}

}  // namespace

std::optional<lone_rank> find_lone_rank() {
  if (launched_as_a_rank()) return std::nullopt;
  for (const launcher_variables& names : launchers) {
    const std::string count(environment(names.count));
    if (count == "1") return std::nullopt;
    if (!count.empty()) return lone_rank{std::string(environment(names.rank)), count, name_of_launch()};
  }
  // PMIx gives no count, and `sbatch` gives that of its allocation, with rank 0.
  const std::string count(environment("SLURM_NTASKS"));
  for (const char* name : {"PMIX_RANK", "SLURM_PROCID"}) {
    const std::string rank(environment(name));
    if (!rank.empty() && count != "1")
      return lone_rank{rank, count.empty() ? "several" : count, name_of_launch(), rank != "0"};
  }
  return std::nullopt;
}

}  // namespace stan_math_like::detail
