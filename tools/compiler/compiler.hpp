// Turns a Stan program into C++. This is all that the command knows of the compiler.
//
// The passes, in order: lexer.hpp, parser.hpp, checker.hpp, emitter.hpp (which calls lift.hpp for each loop).
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace stan_math_like::detail::compiler {

struct options {
  /// What the model calls itself. Empty: the file's stem, then `_model`.
  std::string model_name;
  /// Where `#include` looks, after the folder of the including file.
  std::vector<std::string> include_paths;
  /// The program's name in messages. Empty: its path.
  std::string name_in_messages;
  /// Whether loops with independent iterations become array expressions.
  bool lift = true;
  /// Whether the model makes up data that meets its declarations, and reads none.
  bool stand_in_data = false;
};

/// Where a section lies: a `profile` block, or one that the compiler placed. The name is the one in its profile.
struct section_source {
  std::string name;
  std::string file;
  int first_line;
  int last_line;
};

struct translation {
  /// Includes only "stan_math_like/generated.hpp", and defines `make_model`.
  std::string cpp;
  /// Finished messages, each starting with "Warning".
  std::vector<std::string> warnings;
  /// The source with its sections, its fused loops, and the reason for each loop left scalar.
  std::string explanation;
  std::vector<section_source> sections = {};
};

/// A fault in the program. `what()` is the finished message: the place, the cause, the source line and a caret.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws `error` if the program is wrong, or needs something that is not supported.
translation translate(const std::string& path, const options& settings);

/// Parses and type-checks only, and returns the warnings. Throws `error` if the program is wrong.
std::vector<std::string> check(const std::string& path, const options& settings);

/// The program's variables, functions and included files, as the JSON that `stanc --info` prints.
std::string describe(const std::string& path, const options& settings);

}  // namespace stan_math_like::detail::compiler
