// Prints the calls of functions that the user's C++ defines. stan_math_like/user_header.hpp converts their values.
#include <algorithm>
#include <cctype>
#include <set>

#include "tools/compiler/cpp/printer.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// By Stan's rules, under which such an argument arrives as doubles.
bool is_data_to_stan(const expr& e) {
  return !any_part(e, [](const expr& part) {
    const bool is_variable = part.kind == expr_kind::variable && !part.var->data_only && part.of.holds_reals();
    return is_variable || part.kind == expr_kind::target || part.has(trait::adds_to_target);
  });
}

}  // namespace

std::string printer::call_user(const function& callee, std::vector<std::string> arguments, const expr* call) const {
  const bool on_numbers = frame_.on_numbers || (frame_.owner && frame_.owner->has(trait::draws));
  std::vector<std::string> types{stan_math_type(callee.result, "var")};
  for (std::size_t i = 0; i < callee.arguments.size(); ++i) {
    const bool is_data = callee.arguments[i].data_only || (call && (on_numbers || is_data_to_stan(call->args[i])));
    types.push_back(stan_math_type(callee.arguments[i].of, is_data ? "double" : "var"));
  }
  std::string function = concat("::user_calls::", callee.name, "_fn");
  if (callee.has(trait::draws)) function = call_of("std::bind_front", {function, "std::ref(*c.random)"});
  arguments.insert(arguments.begin(), function);
  return call_of(concat("call_user<", join(types), '>'), arguments);
}

// Names are looked up as from stanc's code: in the model's namespace, in Stan Math's, and outside any.
std::string printer::user_calls(std::string model_name) const {
  std::set<std::string> names;
  std::string calls;
  for (const function* f : program_.called) {
    if (f->defined || !names.insert(f->name).second) continue;
    const bool draws = f->has(trait::draws);
    calls +=
        concat("constexpr auto ", f->name, "_fn = [](", draws ? "stan::rng_t& random__, " : "",
               "std::ostream* stream__, const auto&... x__) {\n  return ", f->name,
               f->has(trait::density) ? "<false>" : "", "(x__..., ", draws ? "random__, " : "", "stream__);\n};\n");
  }
  if (calls.empty()) return "";
  std::ranges::replace_if(
      model_name, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
  const std::string space = concat(std::isdigit(model_name[0]) != 0 ? "_" : "", model_name, "_namespace");
  return concat("#include \"stan_math_like/user_header.hpp\"\n\nnamespace ", space,
                "::calls__ {\nusing namespace stan::math;\n", calls, "}\nnamespace user_calls = ", space,
                "::calls__;\n");
}

}  // namespace stan_math_like::detail::compiler
