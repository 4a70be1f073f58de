// Lays out the explanation.
#include "tools/compiler/explanation.hpp"

#include <algorithm>

namespace stan_math_like::detail::compiler {

void explanation::add(location at, note_kind kind, std::string text) {
  auto& here = notes_[{at.file, at.line}];
  std::pair note(kind, std::move(text));
  if (std::find(here.begin(), here.end(), note) == here.end()) here.push_back(std::move(note));
}

std::string explanation::render(const sources& files) const {
  constexpr std::string_view labels[] = {"section: ", "fused: ", "scalar: "};
  constexpr std::size_t margin = 5;
  std::string text =
      "The log density is one section, and each profile block another. A section runs on the host or on the OpenCL\n"
      "device, whichever has measured faster. Its array expressions and fused loops run together when it ends.\n";
  for (int file = 0; file < files.size(); ++file) {
    text += concat('\n', files[file].name, ":\n");
    std::string_view rest = files[file].text;
    for (int line = 1; !rest.empty(); ++line) {
      std::string_view content = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), content.size() + 1));
      if (content.ends_with('\r')) content.remove_suffix(1);
      const std::string number = std::to_string(line);
      text += concat(std::string(margin - std::min(margin, number.size()), ' '), number, " | ", content, '\n');

      const auto found = notes_.find({file, line});
      if (found == notes_.end()) continue;
      const std::string_view indent = content.substr(0, content.find_first_not_of(" \t"));
      for (const auto& [kind, note] : found->second) {
        text += concat(std::string(margin, ' '), " > ", indent, labels[static_cast<int>(kind)], note, '\n');
      }
    }
  }
  return text;
}

}  // namespace stan_math_like::detail::compiler
