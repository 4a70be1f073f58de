// One chain's profile, as both the terminal and the page show it.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "stan_math_like/schedule/profile.hpp"
#include "tools/compiler/compiler.hpp"

namespace stan_math_like::detail::cli {

/// A section at one size class.
struct profile_row {
  std::string label;
  std::string section;
  std::size_t depth = 0;
  std::vector<compiler::section_source> sources{};
  /// The place is empty for a section that makes no choice.
  choice_profile choice{};
  /// Of all the time, had each section run in its chosen place throughout; without the sections inside.
  double share = 0;

  std::optional<double> seconds_on(const std::string& place) const;
};

struct profile_report {
  std::string program;
  /// Over all threads, each before the sections inside it.
  std::vector<section_profile> sections;
  std::vector<profile_row> rows;
  /// The host first. Only their names are set.
  std::vector<place_profile> places;
  std::size_t gradients = 0;
  double seconds_per_gradient = 0;
};

profile_report make_profile_report(const std::string& program, const std::vector<section_profile>& by_thread,
                                   const std::vector<compiler::section_source>& sources);

/// With three digits and a unit.
std::string duration_text(double seconds);
std::string share_text(double share);

struct report_table {
  std::vector<std::vector<std::string>> cells;
  std::string alignment;  // As for `html_table`.
};

/// Sentences on the gradient and the devices.
std::vector<std::string> profile_overview(const profile_report& report);
/// A row for each section: its lines, its time in each place, the choice and why.
report_table choices_table(const profile_report& report);
/// A row for each section and place.
report_table costs_table(const profile_report& report);

extern const char* const choices_caption;
extern const char* const costs_caption;

void print_profile_report(const profile_report& report, std::ostream& out);

}  // namespace stan_math_like::detail::cli
