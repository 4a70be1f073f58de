// Compiled kernels on disk. A cache that is damaged, full or cannot be written costs time and nothing else.
#pragma once

#include <string>
#include <vector>

#include "stan_math_like/platform/crash_mark.hpp"

namespace stan_math_like::detail {

/// Empty unless a binary was saved under exactly this key, and is whole.
std::vector<unsigned char> load_kernel_binary(const std::string& key);
void save_kernel_binary(const std::string& key, const std::vector<unsigned char>& binary);

/// The folder for POCL's own cache. The whole kernel cache is emptied first if it has outgrown its bound, or if a
/// process died inside a `first_launch_guard`.
std::string prepare_pocl_cache();

/// POCL makes machine code at a kernel's first launch, and aborts the process if its cache is damaged. This leaves a
/// mark for the next run to find.
struct first_launch_guard : crash_mark {
  first_launch_guard();
};

}  // namespace stan_math_like::detail
