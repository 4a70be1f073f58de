// The compiler and the run time must agree on the library: what the one accepts, the other declares.
#include <algorithm>
#include <cstdio>

#include "test/programs/built_model.hpp"
#include "tools/compiler/front_end.hpp"
#include "tools/compiler/form/registry.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// The data variable that stands for the first type of a pattern in the table of signatures.
std::string variable_for(std::string_view pattern) {
  const std::string_view code = pattern.substr(0, pattern.find('/'));
  const char base = "irvwmrivrr"[std::string_view("irvwmRIVEx").find(code[0])];
  return concat(base, std::count(code.begin(), code.end(), '['));
}

std::string call_with(const std::string& name, const signature& types) {
  std::string call = name + '(';
  for (std::size_t i = 0; i < types.arguments.size(); ++i) {
    call += concat(i == 0 ? "" : i == 1 && is_conditional(name) ? " | " : ", ", variable_for(types.arguments[i]));
  }
  return call + ')';
}

TEST(Library, EachFunctionThatTypeChecksAlsoCompiles) {
  std::string data = "data {";
  for (const char* type : {"int", "real", "vector[2]", "row_vector[2]", "matrix[2, 2]"}) {
    const char letter = type[1] == 'o' ? 'w' : type[0];
    data += concat(type, ' ', letter, "0; array[2] ", type, ' ', letter, "1; array[2, 2] ", type, ' ', letter, "2;");
  }
  std::string calls, draws;
  for (const auto& [name, signatures] : library_signatures()) {
    for (const signature& types : signatures) {
      (name.ends_with("_rng") ? draws : calls) += concat("print(", call_with(name, types), ");\n");
    }
  }
  const std::string text = concat(data, "} transformed parameters {", calls, "} generated quantities {", draws, '}');
  const std::string cpp = translate(source_file{"", "", text}, {}).cpp;

  std::FILE* compiler = popen("g++ -std=c++20 -I. -fsyntax-only -fmax-errors=9 -x c++ -", "w");
  ASSERT_NE(compiler, nullptr);
  std::fputs(cpp.c_str(), compiler);
  EXPECT_EQ(pclose(compiler), 0);
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
