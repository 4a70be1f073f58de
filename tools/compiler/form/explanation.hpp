// The text of `stanfuse explain`: the source, with notes under the lines that they concern.
#pragma once

#include <map>
#include <utility>

#include "tools/compiler/form/source.hpp"

namespace stan_math_like::detail::compiler {

/// Where a section lies: a `profile` block, or one that the compiler placed. The name is the one in its profile.
struct section_source {
  std::string name;
  std::string file;
  int first_line;
  int last_line;
};

/// `fused` and `sliced` are forecasts. A note from a `run` brings its own label.
enum class note_kind { section, fused, scalar, sliced, run };

class explanation {
 public:
  /// A function may be copied several times, so a pass's note that is there already is dropped.
  void add(location at, note_kind kind, std::string text);
  /// Also marks the lines from `start` to `last_line`.
  void add_section(location start, int last_line, std::string text);
  /// Makes way for what a run has shown.
  void forget_forecasts();
  std::string render(const sources& files) const;

 private:
  /// By file and line.
  std::map<std::pair<int, int>, std::vector<std::pair<note_kind, std::string>>> notes_;
  /// By file and first line: the last line of the longest section that starts there.
  std::map<std::pair<int, int>, int> section_ends_;
};

}  // namespace stan_math_like::detail::compiler
