// `stanfuse profile`: a short run that tries each section everywhere, and what it found.
#pragma once

#include <iosfwd>
#include <string>

#include "tools/cli/builder.hpp"

namespace stan_math_like::detail::cli {

struct profile_request {
  program_source source;
  std::string data;
  /// The folder for the files; empty for PROGRAM-profile.
  std::string output;
  std::string init = "2";
  /// Empty for all devices; else "host", or what STANFUSE_OPENCL_DEVICE takes.
  std::string device;
  int iterations = 30;
  int threads = 0;
};

void run_profile(const profile_request& request, std::ostream& out);

}  // namespace stan_math_like::detail::cli
