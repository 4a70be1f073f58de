// The libFuzzer target of `make fuzz`: any bytes must be translated or refused with a message.
#include <cstdint>

#include "tools/compiler/cpp/printer.hpp"
#include "tools/compiler/front_end.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  namespace compiler = stan_math_like::detail::compiler;
  const std::string text(bytes, bytes + size);
  // An include would have the fuzzer open whatever file it happens to name.
  if (text.find("#include") != std::string::npos) return 0;
  try {
    compiler::program form;
    compiler::analyze(form, {"fuzz.stan", "fuzz.stan", text}, {});
    compiler::run_verified_passes(form);
    compiler::print_cpp(form, "", false);
  } catch (const compiler::error&) {
    return 0;
  }
  return 0;
}
