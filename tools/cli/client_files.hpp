// Leaves a run's folder as CmdStanPy 2 expects one: beside each CSV file, settings that name that file alone.
#pragma once

#include <string>
#include <vector>

namespace stan_math_like::detail::cli {

/// `output_file` is the name that the model was given, and `results` are the files that it made of that.
void arrange_client_files(const std::string& output_file, const std::vector<std::string>& results);

}  // namespace stan_math_like::detail::cli
