// What the current context's sections have cost so far, and where they run. doc/profiling.md has the formats.
//
// Call these while no other thread is inside one of its sections.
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

/// A section's runs on the host, or on one device.
struct place_profile : side_profile {
  /// "host", or the device as `stanfuse devices` lists it, such as "0:1".
  std::string place;
  std::string device_name;
  /// Forward and reverse, without the sections inside.
  double own_seconds = 0;
  /// The part of forward and reverse that moved whole arrays.
  double transfer_seconds = 0;
  /// What the thread waited for once: opening the device, building kernels and uploading data.
  double start_up_seconds = 0;
  /// The same work, where another thread did it meanwhile.
  double background_seconds = 0;
  /// The part of those two in the kernel compiler.
  double compile_seconds = 0;
  std::size_t launches = 0;
  std::size_t bytes_moved = 0;
  std::size_t tape_entries = 0;
};

/// What the scheduler has made of a section at one size class.
struct choice_profile {
  struct timing {
    std::string place;
    double seconds;  // The median of the latest runs there.
  };

  /// The least of the class, or 0 if the section states no size.
  std::size_t size = 0;
  std::size_t runs = 0;
  std::string place;
  std::string reason;
  std::vector<timing> timings;
};

/// One section in one thread.
struct section_profile {
  std::string name;
  std::size_t thread = 0;  // Counted from 0, in the order of their first sections.
  side_profile host;
  side_profile device;  // All devices together.
  /// Opening the device, building kernels and uploading data.
  double start_up_seconds = 0;
  std::size_t launches = 0;
  std::size_t bytes_moved = 0;
  /// Over all runs.
  std::size_t tape_entries = 0;
  /// The section inside which it first ran, if any.
  std::string parent{};
  std::vector<place_profile> places{};
  /// Empty for a `profile`, which runs where its surroundings do.
  std::vector<choice_profile> choices{};
};

std::vector<section_profile> section_profiles();

/// A line for each section and side, over all threads.
std::string profile_table();

/// CmdStan's profile.csv: a row for each section and thread, but for the sections that `stanfuse` adds to a Stan
/// program. Empty if there is no row.
std::string profile_csv();

/// All of `section_profiles`, as JSON.
std::string profile_json();

/// From now on each pass of each section is recorded, up to a million of them.
void start_trace();
/// Those passes, as a Chrome trace, which Perfetto opens.
std::string chrome_trace();

/// Writes where each section runs now. Throws std::runtime_error if the file cannot be written.
void save_schedule(const std::string& path);
/// The sections that a thread first meets after this call start from the saved choices, and may leave them. Throws
/// std::invalid_argument if the file is not a schedule.
void load_schedule(const std::string& path);
/// The same, but they stay, and a section that the file does not name runs on the host.
void pin_schedule(const std::string& path);

}  // namespace stan_math_like
