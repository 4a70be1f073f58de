// What the sections have cost so far. Call these while no other thread is inside a section.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace stan_math_like {

struct side_profile {
  std::size_t runs = 0;
  std::size_t reverse_runs = 0;
  /// These include the sections inside, and leave out `start_up_seconds`.
  double forward_seconds = 0;
  double reverse_seconds = 0;
};

/// One section in one thread.
struct section_profile {
  std::string name;
  std::size_t thread = 0;  // Counted from 0, in the order of their first sections.
  side_profile host;
  side_profile device;
  /// Opening the device, building kernels and uploading data.
  double start_up_seconds = 0;
  std::size_t launches = 0;
  std::size_t bytes_moved = 0;
  /// Over all runs.
  std::size_t tape_entries = 0;
};

std::vector<section_profile> section_profiles();

/// A line for each section and side, over all threads.
std::string profile_table();

namespace detail {

/// A new entry of `section_profiles`, for the calling thread to keep up to date. It lasts as long as the process.
section_profile& new_profile(std::string name);

}  // namespace detail
}  // namespace stan_math_like
