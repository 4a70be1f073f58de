// `stanfuse format`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/compiler/format/format.hpp"

namespace stan_math_like::detail::cli {

struct format_request {
  std::vector<std::string> programs;
  std::vector<std::string> include_paths;
  compiler::format_style style;
  bool in_place = false;
  bool checks = false;
};

/// Goes on past a program that fails. Returns the exit status: 1 after a failure, or if a check finds a change.
int format_programs(const format_request& request);

/// Replaces a user's file, or the one that it links to, so that a crash or a full disk leaves the old text or the new.
void replace_source(const std::string& path, std::string_view text);

}  // namespace stan_math_like::detail::cli
