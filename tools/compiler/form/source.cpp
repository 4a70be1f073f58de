// Reads source files and words the messages about them.
#include "tools/compiler/form/source.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <numeric>

#include "stan_math_like/support/near_name.hpp"

namespace stan_math_like::detail::compiler {
namespace {

constexpr std::size_t max_warnings = 100;
constexpr std::size_t shown_each_side = 100;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

std::size_t line_start(std::string_view text, std::size_t offset) {
  return offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
}

/// The line around `offset`, and under it a caret.
std::string excerpt(std::string_view text, location at) {
  std::size_t first = std::max(line_start(text, at.offset), at.offset - std::min(at.offset, shown_each_side));
  std::size_t last = std::min({text.find_first_of("\r\n", at.offset), text.size(), at.offset + shown_each_side});
  while (first < at.offset && continues_character(text[first])) ++first;
  while (last > at.offset && last < text.size() && continues_character(text[last])) --last;

  std::string shown, margin;
  for (std::size_t i = first; i < last; ++i) {
    shown += text[i] != '\t' && std::iscntrl(static_cast<unsigned char>(text[i])) ? '?' : text[i];
    if (i < at.offset && !continues_character(text[i])) margin += text[i] == '\t' ? '\t' : ' ';
  }
  const std::string number = std::to_string(at.line);
  return concat("  ", number, " | ", shown, "\n  ", std::string(number.size(), ' '), " | ", margin, '^');
}

}  // namespace

int sources::add(source_file file) {
  if (file.text.starts_with("\xef\xbb\xbf")) file.text.erase(0, 3);
  files_.push_back(std::move(file));
  return size() - 1;
}

std::string sources::place(location at) const {
  const std::string& text = files_[at.file].text;
  const auto column = std::count_if(text.begin() + line_start(text, at.offset), text.begin() + at.offset,
                                    [](char byte) { return !continues_character(byte); });
  return concat(files_[at.file].name, ':', at.line, ':', column + 1);
}

void sources::fail(location at, std::string_view cause, std::string_view hint) const {
  throw error(
      concat(place(at), ": error: ", cause, '\n', excerpt(files_[at.file].text, at), hint.empty() ? "" : "\n", hint));
}

void sources::warn(location at, std::string_view cause) {
  if (warnings_.size() == max_warnings) warnings_.emplace_back("Warning: further warnings are not shown.");
  if (warnings_.size() > max_warnings) return;
  std::string message = concat("Warning: ", place(at), ": ", cause);
  if (std::find(warnings_.begin(), warnings_.end(), message) == warnings_.end()) {
    warnings_.push_back(std::move(message));
  }
}

std::string read_source(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string text;
  char chunk[4096];
  while (file && text.size() <= max_source_bytes && !std::feof(file.get()) && !std::ferror(file.get())) {
    text.append(chunk, std::fread(chunk, 1, sizeof chunk, file.get()));
  }
  if (!file || std::ferror(file.get())) throw error(concat("cannot read '", path, "': ", std::strerror(errno)));
  return text;
}

std::string suggestion(std::string_view name, const std::vector<std::string>& known) {
  return suggest_name(name, known);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t first = 0; first < text.size();) {
    const std::size_t last = std::min(text.find(separator, first), text.size());
    if (last > first) pieces.push_back(text.substr(first, last - first));
    first = last + 1;
  }
  return pieces;
}

bool is_one_of(std::string_view word, std::string_view words) {
  if (word.empty()) return false;
  for (std::size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

}  // namespace stan_math_like::detail::compiler
