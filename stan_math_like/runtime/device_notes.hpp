// What the runs of one section have found out about one device. The threads that share a run all write here.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "stan_math_like/opencl/kernel_source.hpp"

namespace stan_math_like::detail {

struct device_notes {
  bool is_pinned = false;  // A failure is then an error.
  std::atomic<bool> failed{false};

  std::mutex lock;  // For the rest.
  std::string cause;
  std::vector<kernel_text> kernels;  // That rehearsals have listed.
};

}  // namespace stan_math_like::detail
