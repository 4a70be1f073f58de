// Writes the borders of sections, and notes where each lies in the source.
//
// Whether a loop is fused is known only once it has been written, so the borders are put into the finished text.
#include <algorithm>
#include <span>

#include "tools/compiler/emitter.hpp"

namespace stan_math_like::detail::compiler {

void emitter::emit_profile(const statement& s) {
  note_section(s.name, s.at, last_line_of(s, s.at.file), concat(quoted(s.name), ", a profile block"));
  open("");
  frame_.profiles.push_back(concat("section", ++temporaries_));
  // A function may be called with little data and with much, and the scheduler chooses for each size.
  std::string size;
  for (const variable& v :
       frame_.called_as ? std::span(frame_.called_as->callee->arguments) : std::span<const variable>()) {
    if (!v.of.is_scalar() && v.of.base != base_type::tuple)
      size += concat(size.empty() ? ", " : " + ", cpp_name(v), ".size()");
  }
  line(concat("section_scope ", frame_.profiles.back(), '(', quoted(s.name), size, ");"));
  emit(s.body);
  line(frame_.profiles.back() + ".end();");
  frame_.profiles.pop_back();
  close();
}

void emitter::note_section(const std::string& name, location start, int last_line, std::string note) {
  // A function is written once for each way in which it is called, and a loop once more behind its lifted form.
  if (!section_starts_.emplace(start.file, start.offset, name).second) return;
  sections_.push_back({name, program_.files[start.file].name, start.line, last_line});
  notes_.add_section(start, last_line, std::move(note));
}

void emitter::emit_steps(const std::vector<statement>& block) {
  for (const statement& s : block) {
    const std::size_t start = frame_.text.size();
    const int lifted_before = loops_lifted_;
    emit(s);
    steps_.push_back({&s, loops_lifted_ != lifted_before});
    step_texts_.push_back({start, frame_.text.size(), frame_.indent});
  }
}

void emitter::insert_sections() {
  const std::string whole = std::move(frame_.text);
  const int indent = frame_.indent;
  std::size_t copied = 0;
  frame_.text.clear();
  const auto insert = [&](std::size_t position, int depth, const std::string& code) {
    frame_.text.append(whole, copied, position - copied);
    copied = position;
    frame_.indent = depth;
    line(code);
  };
  for (const auto& [first, last, seed] : place_sections(program_, steps_)) {
    const location start = steps_[first].source->at;
    int last_line = start.line;
    for (std::size_t step = first; step <= last; ++step) {
      last_line = std::max(last_line, last_line_of(*steps_[step].source, start.file));
    }
    const std::string name =
        concat(last_line == start.line ? concat("(line ", start.line) : concat("(lines ", start.line, '-', last_line),
               start.file == 0 ? "" : concat(" of '", program_.files[start.file].name, '\''), ')');
    const obstacle origin{seed->at, seed->symbol.empty() ? seed->name : concat('\'', seed->symbol, '\'')};
    note_section(name, start, last_line, concat(name, ", grown from ", describe(origin, start)));

    insert(step_texts_[first].start, step_texts_[first].indent, concat("section.start(", quoted(name), ");"));
    insert(step_texts_[last].end, step_texts_[last].indent, "section.end();");
    has_placed_sections_ = true;
  }
  frame_.text.append(whole, copied);
  frame_.indent = indent;
}

}  // namespace stan_math_like::detail::compiler
