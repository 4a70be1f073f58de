// Messages between the processes that `mpirun` started. Open MPI's library is opened only by such a process, so a model
// starts on a machine without it.
//
// One thread at a time may call these. An error in MPI ends all the processes.
#pragma once

#include <span>
#include <vector>

namespace stan_math_like::detail::mpi {

struct place {
  int rank = 0;
  int count = 1;
};

/// Throws std::runtime_error if this build or this machine has no Open MPI.
place start();
void finish();

void send(int to, int tag, std::span<const double> words);
/// Waits for the next message from a rank, and returns its tag. A long wait sleeps.
int receive(int from, std::vector<double>& words);

}  // namespace stan_math_like::detail::mpi
