// The profile as a JSON file.
#pragma once

#include <string>
#include <vector>

#include "stan_math_like/schedule/profile.hpp"

namespace stan_math_like::detail {

/// Reads back the names, threads, parents, places and choices that `profile_json` wrote. Throws
/// std::invalid_argument if the file is not a profile.
std::vector<section_profile> read_profile(const std::string& path);

/// Adds the counts and times of `part`.
void add_costs(place_profile& total, const place_profile& part);

}  // namespace stan_math_like::detail
