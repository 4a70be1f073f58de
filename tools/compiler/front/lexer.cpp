// The lexer. `<-` is left as two tokens, since only the parser can tell the old assignment from `x < -1`.
#include "tools/compiler/front/lexer.hpp"

#include <algorithm>
#include <filesystem>

#include "tools/compiler/front/refusals.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Longest first, so that the first match is the right one.
constexpr std::string_view symbols[] = {"%/%", ".*=", "./=", ".*", "./", ".^", "+=", "-=", "*=", "/=",
                                        "==",  "!=",  "<=",  ">=", "&&", "||", "{",  "}",  "(",  ")",
                                        "[",   "]",   "<",   ">",  ",",  ";",  "|",  "?",  ":",  "!",
                                        "-",   "+",   "^",   "'",  "*",  "/",  "%",  "\\", "=",  "~"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// What the scanners of a program's files share.
struct token_stream {
  sources& files;
  const std::vector<std::string>& include_paths;
  const std::vector<source_file>& included;
  std::vector<aside>* asides;
  std::vector<token> tokens;
  std::size_t bytes = 0;
};

class scanner {
 public:
  scanner(token_stream& stream, int file, int depth)
      : stream_(stream), files_(stream.files), text_(files_[file].text), at_{file}, depth_(depth) {}

  /// Returns where the file ends.
  location run() {
    // A floor on each file's cost keeps a tree of tiny includes from running long.
    constexpr std::size_t least_charge = 4096;
    stream_.bytes += std::max(text_.size(), least_charge);
    if (stream_.bytes > max_source_bytes) {
      files_.fail(at_, concat("the program with its includes is over the limit of ", max_source_bytes >> 20, " MiB"));
    }
    while (at_.offset < text_.size()) {
      if (!skip_blank()) scan_token();
    }
    return at_;
  }

 private:
  std::string_view rest() const { return text_.substr(at_.offset); }
  char ahead(std::size_t n) const { return n < rest().size() ? rest()[n] : '\0'; }
  std::size_t rest_of_line() const { return std::min(rest().find_first_of("\r\n"), rest().size()); }

  void advance(std::size_t n) {
    at_.line += static_cast<int>(std::count(rest().begin(), rest().begin() + n, '\n'));
    at_.offset += n;
  }

  void emit(token_kind kind, std::size_t length) {
    stream_.tokens.push_back({kind, rest().substr(0, length), at_});
    advance(length);
  }

  void set_aside(location from, bool includes) {
    if (!stream_.asides) return;
    const std::string_view text = text_.substr(from.offset, at_.offset - from.offset);
    stream_.asides->push_back({text, from, stream_.tokens.size(), includes});
  }

  void skip_comment(std::size_t length) {
    const location from = at_;
    advance(length);
    set_aside(from, false);
  }

  bool skip_blank() {
    if (std::string_view(" \t\r\n\f").find(ahead(0)) != std::string_view::npos) {
      advance(1);
    } else if (rest().starts_with("//")) {
      skip_comment(rest_of_line());
    } else if (rest().starts_with("/*")) {
      const std::size_t close = rest().find("*/", 2);
      if (close == std::string_view::npos) files_.fail(at_, "this comment is never closed");
      skip_comment(close + 2);
    } else if (rest().starts_with("#include") && !is_letter(ahead(8))) {
      include();
    } else if (ahead(0) == '#') {
      warn_of_refusal(files_, at_, "a comment that starts with '#' is old syntax; write '//'");
      skip_comment(rest_of_line());
    } else {
      return false;
    }
    return true;
  }

  std::size_t skip_digits(std::size_t n) const {
    while (is_digit(ahead(n)) || (n > 0 && ahead(n) == '_' && is_digit(ahead(n - 1)) && is_digit(ahead(n + 1)))) ++n;
    return n;
  }

  void scan_number() {
    const std::size_t whole = skip_digits(0);
    std::size_t n = ahead(whole) == '.' ? skip_digits(whole + 1) : whole;
    if (ahead(n) == 'e' || ahead(n) == 'E') {
      const std::size_t exponent = n + (ahead(n + 1) == '+' || ahead(n + 1) == '-' ? 2 : 1);
      if (is_digit(ahead(exponent))) n = skip_digits(exponent);
    }
    if (ahead(n) == 'i' && !is_letter(ahead(n + 1))) ++n;  // An imaginary number is a token of the kind `real`.
    emit(n == whole ? token_kind::integer : token_kind::real, n);
  }

  void scan_token() {
    if (is_letter(ahead(0))) {
      std::size_t n = 1;
      while (is_letter(ahead(n)) || is_digit(ahead(n)) || ahead(n) == '_') ++n;
      return emit(token_kind::word, n);
    }
    if (is_digit(ahead(0)) || (ahead(0) == '.' && is_digit(ahead(1)))) return scan_number();
    if (ahead(0) == '"') {
      const std::size_t close = rest().find_first_of("\"\r\n", 1);
      if (ahead(close) != '"') files_.fail(at_, "this string is not closed on its line");
      return emit(token_kind::string, close + 1);
    }
    for (const std::string_view symbol : symbols) {
      if (rest().starts_with(symbol)) return emit(token_kind::symbol, symbol.size());
    }
    files_.fail(at_, "this character is allowed only in comments and strings");
  }

  std::string included_name() {
    advance(std::string_view("#include").size());
    while (ahead(0) == ' ' || ahead(0) == '\t') advance(1);
    const std::string_view line = rest().substr(0, rest_of_line());
    const bool quoted = ahead(0) == '"' || ahead(0) == '<';
    const std::size_t end = quoted ? line.find(ahead(0) == '<' ? '>' : '"', 1)  //
                                   : std::min(line.find_first_of(" \t"), line.size());
    if (end == std::string_view::npos || end == std::size_t{quoted}) files_.fail(at_, "#include needs a file's name");
    advance(end + quoted);
    return std::string(line.substr(quoted, end - quoted));
  }

  void include() {
    const location directive = at_;
    const std::string name = included_name();
    set_aside(directive, true);
    if (depth_ == max_include_depth) {
      files_.fail(directive, concat("includes are nested over ", max_include_depth, " deep"),
                  "Does a file include itself?");
    }
    const auto number = static_cast<std::size_t>(files_.size()) - 1;
    source_file file = stream_.included.empty() ? read_included(name, directive) : stream_.included.at(number);
    scanner(stream_, files_.add(std::move(file)), depth_ + 1).run();
  }

  source_file read_included(const std::string& name, location directive) const {
    const std::string& including = files_[at_.file].path;
    std::vector<std::string> candidates{including.substr(0, including.rfind('/') + 1) + name};
    for (const std::string& folder : stream_.include_paths) candidates.push_back(concat(folder, '/', name));
    if (name.starts_with('/')) candidates.push_back(name);

    std::error_code ignored;
    const auto found = std::find_if(candidates.begin(), candidates.end(),
                                    [&](const std::string& path) { return std::filesystem::exists(path, ignored); });
    if (found == candidates.end()) {
      files_.fail(directive, concat("cannot find the included file '", name, "'"), "Tried: " + join(candidates));
    }
    try {
      return {*found, *found, read_source(*found)};
    } catch (const error& unreadable) {
      files_.fail(directive, unreadable.what());
    }
  }

  token_stream& stream_;
  sources& files_;
  std::string_view text_;
  location at_;
  int depth_;
};

}  // namespace

std::vector<token> tokenize(sources& files, const std::vector<std::string>& include_paths,
                            const std::vector<source_file>& included, std::vector<aside>* asides) {
  token_stream stream{files, include_paths, included, asides, {}};
  const location end = scanner(stream, 0, 0).run();
  stream.tokens.push_back({token_kind::end, {}, end});
  return std::move(stream.tokens);
}

}  // namespace stan_math_like::detail::compiler
