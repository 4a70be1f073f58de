// The schedule that a context was given: by `load_schedule` or `pin_schedule`, or else in its settings.
#pragma once

#include <optional>
#include <string>

namespace stan_math_like::detail {

struct given_choice {
  bool is_pinned = false;
  /// A device's label, or empty for the host. Absent if no schedule names the section.
  std::optional<std::string> label;
};

/// The first call reads the file that the settings name, and throws if it cannot.
given_choice given_choice_for(const std::string& section, int size_class);

/// For tests: as if none had been given.
void forget_schedule();

}  // namespace stan_math_like::detail
