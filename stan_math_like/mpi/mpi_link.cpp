#include "stan_math_like/mpi/mpi_link.hpp"

#include <chrono>
#include <limits>
#include <stdexcept>
#include <thread>

#include "stan_math_like/platform/shared_library.hpp"
#include "stan_math_like/support/text.hpp"

#ifdef STANFUSE_HAS_MPI

#define OMPI_SKIP_MPICXX
#include <mpi.h>

namespace stan_math_like::detail::mpi {
namespace {

void* mpi_symbol(const char* name) {
  // Global, since Open MPI's plug-ins look for its symbols. Versions 3.0 to 5.0 all have this name.
  static const shared_library library("libmpi.so.40", true);
  if (void* const symbol = library.find(name)) return symbol;
  throw std::runtime_error(
      concat("mpirun started this model, but Open MPI cannot be loaded: ", shared_library::last_error()));
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare.
#define STANFUSE_MPI_FUNCTION(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(mpi_symbol(#name))

struct mpi_entries {
  STANFUSE_MPI_FUNCTION(MPI_Init_thread);
  STANFUSE_MPI_FUNCTION(MPI_Finalize);
  STANFUSE_MPI_FUNCTION(MPI_Comm_rank);
  STANFUSE_MPI_FUNCTION(MPI_Comm_size);
  STANFUSE_MPI_FUNCTION(MPI_Send);
  STANFUSE_MPI_FUNCTION(MPI_Recv);
  STANFUSE_MPI_FUNCTION(MPI_Iprobe);
  STANFUSE_MPI_FUNCTION(MPI_Get_count);
  // What MPI_COMM_WORLD and MPI_DOUBLE expand to.
  MPI_Comm world = static_cast<MPI_Comm>(mpi_symbol("ompi_mpi_comm_world"));
  MPI_Datatype doubles = static_cast<MPI_Datatype>(mpi_symbol("ompi_mpi_double"));
};

const mpi_entries& library() {
  static const mpi_entries entries;
  return entries;
}

/// MPI's own wait spins for as long as it lasts. A nap of a hundredth of the wait so far delays little.
MPI_Status next_message(int from) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  MPI_Status status{};
  for (int found = 0; library().MPI_Iprobe(from, MPI_ANY_TAG, library().world, &found, &status), found == 0;) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > 10ms) {
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 100, 10ms));
    } else if (waited > 500us) {
      std::this_thread::yield();
    }
  }
  return status;
}

}  // namespace

place start() {
  int granted = 0;
  library().MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
  if (granted < MPI_THREAD_SERIALIZED) throw std::runtime_error("this Open MPI was built without support for threads");
  place here;
  library().MPI_Comm_rank(library().world, &here.rank);
  library().MPI_Comm_size(library().world, &here.count);
  return here;
}

void finish() { library().MPI_Finalize(); }

void send(int to, int tag, std::span<const double> words) {
  if (words.size() > std::numeric_limits<int>::max())
    throw std::length_error("a message between ranks holds at most 2^31 - 1 numbers");
  library().MPI_Send(words.data(), static_cast<int>(words.size()), library().doubles, to, tag, library().world);
}

int receive(int from, std::vector<double>& words) {
  MPI_Status status = next_message(from);
  int count = 0;
  library().MPI_Get_count(&status, library().doubles, &count);
  words.resize(count);
  library().MPI_Recv(words.data(), count, library().doubles, from, status.MPI_TAG, library().world, &status);
  return status.MPI_TAG;
}

}  // namespace stan_math_like::detail::mpi

#else

namespace stan_math_like::detail::mpi {

place start() {
  throw std::runtime_error(
      "mpirun started this model, but stanfuse was built without MPI: install Open MPI's headers (libopenmpi-dev), run "
      "make again, and rebuild the model");
}

// With no start, there is never another rank.
void finish() {}
void send(int /*to*/, int /*tag*/, std::span<const double> /*words*/) {}
int receive(int /*from*/, std::vector<double>& /*words*/) { return 0; }

}  // namespace stan_math_like::detail::mpi

#endif
