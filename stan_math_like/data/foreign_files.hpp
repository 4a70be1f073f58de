// Names the files that people give as data, but that are neither JSON nor an R dump.
#pragma once

#include <string>
#include <string_view>

namespace stan_math_like::detail {

/// What follows "the file is ", with the remedy; empty if it is of no known kind. Ask only once reading has failed, so
/// that a wrong guess never refuses a sound file.
std::string describe_foreign_file(const std::string& path, std::string_view opening);

}  // namespace stan_math_like::detail
