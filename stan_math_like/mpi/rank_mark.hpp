// Keeps lone ranks from replacing one another's results. No rank can see the others' arguments, so each marks its CSV
// files, and leaves alone those that bear the mark of another.
#pragma once

#include <string>

namespace stan_math_like::detail {

/// The line for a file's opening comment, with its end; empty unless this process is a lone rank.
std::string rank_mark();

/// Whether another rank of this launch has written the file.
bool is_another_ranks_file(const std::string& path);

/// For a rank that may have been meant to work with the others; else empty.
std::string lone_rank_warning();

}  // namespace stan_math_like::detail
