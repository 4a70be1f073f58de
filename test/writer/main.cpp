// Prints the C++ of one of the two programs that test/library links and runs.
#include <iostream>

#include "test/library/calls.hpp"
#include "test/library/loop_generator.hpp"
#include "tools/compiler/front_end.hpp"

int main(int /*count*/, char** words) {
  namespace compiler = stan_math_like::detail::compiler;
  const std::string name = words[1];
  const std::string text = name == "loops" ? compiler::loops_program() : compiler::library_program();
  std::cout << compiler::translate(compiler::source_file{name, name, text}, {}).cpp;
}
