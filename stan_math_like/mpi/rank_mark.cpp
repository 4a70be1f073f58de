#include "stan_math_like/mpi/rank_mark.hpp"

#include <chrono>
#include <filesystem>
#include <fstream>

#include "stan_math_like/mpi/launcher.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

using file_clock = std::filesystem::file_time_type::clock;

/// Where a launch has no name, a file that was written this long before the process began is taken for one of its own.
constexpr std::chrono::seconds spread_of_starts{60};
const auto process_began = file_clock::now();

std::string launch_part(const lone_rank& own) {
  return concat(" of ", own.count, own.launch.empty() ? "" : " in ", own.launch);
}

}  // namespace

std::string rank_mark() {
  const std::optional<lone_rank> own = find_lone_rank();
  return own ? concat("launched_as = rank ", own->rank, launch_part(*own), '\n') : "";
}

bool is_another_ranks_file(const std::string& path) {
  const std::optional<lone_rank> own = find_lone_rank();
  if (!own) return false;
  std::error_code ignored;
  const bool is_recent = std::filesystem::last_write_time(path, ignored) > process_began - spread_of_starts;
  if (own->launch.empty() && !is_recent) return false;
  std::ifstream file(path);
  for (std::string line; file.peek() == '#' && std::getline(file, line);) {
    if (line.starts_with("# launched_as = "))
      return line.ends_with(launch_part(*own)) && line + '\n' != "# " + rank_mark();
  }
  return false;
}

std::string lone_rank_warning() {
  const std::optional<lone_rank> own = find_lone_rank();
  if (!own || !own->has_company || environment("STANFUSE_MPI") == "0") return "";
  return concat("Warning: This is rank ", own->rank, " of ", own->count,
                " under a launcher other than Open MPI's mpirun, such as srun or MPICH. Each rank runs alone, and "
                "needs its own id and output files. Set STANFUSE_MPI=0 if that is meant.");
}

}  // namespace stan_math_like::detail
