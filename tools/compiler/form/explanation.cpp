// Lays out the explanation.
#include "tools/compiler/form/explanation.hpp"

#include <algorithm>

namespace stan_math_like::detail::compiler {

void explanation::add(location at, note_kind kind, std::string text) {
  auto& here = notes_[{at.file, at.line}];
  std::pair note(kind, std::move(text));
  if (kind == note_kind::run || std::find(here.begin(), here.end(), note) == here.end())
    here.push_back(std::move(note));
}

void explanation::add_section(location start, int last_line, std::string text) {
  int& end = section_ends_[{start.file, start.line}];
  end = std::max(end, last_line);
  add(start, note_kind::section, std::move(text));
}

void explanation::forget_forecasts() {
  for (auto& [place, here] : notes_)
    std::erase_if(here,
                  [](const auto& note) { return note.first == note_kind::fused || note.first == note_kind::sliced; });
}

std::string explanation::render(const sources& files) const {
  constexpr std::string_view labels[] = {"section: ", "fused: ", "scalar: ", "scalar: ", ""};
  constexpr std::size_t margin = 5;
  std::string text =
      "Lines marked # are in a section, which runs on the host or on the OpenCL device, whichever has measured "
      "faster.\n"
      "Its array expressions and fused loops run together when it ends.\n";
  for (int file = 0; file < files.size(); ++file) {
    text += concat('\n', files[file].name, ":\n");
    std::string_view rest = files[file].text;
    int marked_until = 0;
    for (int line = 1; !rest.empty(); ++line) {
      std::string_view content = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), content.size() + 1));
      if (content.ends_with('\r')) content.remove_suffix(1);
      if (const auto end = section_ends_.find({file, line}); end != section_ends_.end()) {
        marked_until = std::max(marked_until, end->second);
      }
      const char* const rule = line <= marked_until ? " # " : " | ";
      const std::string number = std::to_string(line);
      text += concat(std::string(margin - std::min(margin, number.size()), ' '), number, rule, content, '\n');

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
