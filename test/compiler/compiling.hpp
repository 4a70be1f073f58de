// Runs the compiler on programs that a test holds as text.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "tools/compiler/front_end.hpp"

namespace stan_math_like::detail::compiler {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The warnings, one to a line, or the error.
inline std::string messages_for(const std::string& text, const options& settings = {}) {
  try {
    program checked;
    analyze(checked, {"m.stan", "m.stan", text}, settings);
    return join(checked.files.warnings(), "\n");
  } catch (const error& fault) {
    return fault.what();
  }
}

/// Also verifies the form after each pass.
inline translation translated(const std::string& text, const options& settings = {}) {
  program form;
  analyze(form, {"m.stan", "m.stan", text}, settings);
  run_verified_passes(form);
  return translate(source_file{"m.stan", "m.stan", text}, settings);
}

inline std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace stan_math_like::detail::compiler
