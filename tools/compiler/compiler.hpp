// Turns a Stan program into C++. This is all that the command knows of the compiler.
//
// front/ reads and checks the text, which gives the program form of form/; passes/ improve it; cpp/ prints it.
#pragma once

#include <string>
#include <vector>

#include "tools/compiler/form/explanation.hpp"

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
  /// A C++ file that defines the functions which the program only declares.
  std::string user_header = {};
  /// Whether such functions pass the checks even without one.
  bool allow_undefined = false;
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

/// Throws `error` if the program is wrong, or needs something that is not supported.
translation translate(const std::string& path, const options& settings);

/// The program form after the last pass, as text. Throws as `translate` does.
std::string list_form(const std::string& path, const options& settings);

/// Parses and type-checks only, and returns the warnings. Throws `error` if the program is wrong.
std::vector<std::string> check(const std::string& path, const options& settings);

/// The program's variables, functions and included files, as the JSON that `stanc --info` prints.
std::string describe(const std::string& path, const options& settings);

}  // namespace stan_math_like::detail::compiler
